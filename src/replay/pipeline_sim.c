#include "replay/pipeline_sim.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/units.h"
#include "engine/engine.h"
#include "job/input_sizes.h"
#include "sim/sim.h"

#define SPEED_STEP 0.1      /* between two node types, in log slowdown */
#define CYCLE_GAP_SHARE 0.1 /* of the mean task */
#define BYTES_PER_S 1e6     /* any scale does */

enum {
    MAX_TASKS = 100, /* a larger pipeline is thinned out, and its room with it */
    MAX_HISTORY = 100,
    MAX_LOOKBACK = 100000, /* jobs */
    MAX_STEPS = 12,        /* from the usual speed */
    TYPE_COUNT = 2 * MAX_STEPS + 1,
    ANY_TYPE = -1,
    PAST_INPUTS = 1,
    PRESENT_INPUTS = 2,
};

struct task_list {
    int jobs[SX_MAX(MAX_TASKS, MAX_HISTORY)];
    int count;
};

struct model {
    const struct sx_job_log *log;
    const struct sx_node_families *families;
    const struct sx_logged_pipeline *pipeline;
    struct task_list tasks, history;
    double scale;              /* simulated tasks for each real one */
    double submit, start, end; /* of the real pipeline */

    /* For each type, a node for the slots that it used, and one for those that stayed idle. */
    struct sx_sim_node nodes[2 * TYPE_COUNT];
    struct sx_shortstr names[2 * TYPE_COUNT], type_ids[TYPE_COUNT];
    int node_count, slots;
};

static int type_of(const struct model *model, int job)
{
    double steps = model->families->items[model->families->of_job[job]].log_slowdown / SPEED_STEP;

    return MAX_STEPS + (int)fmin(fmax(round(steps), -MAX_STEPS), MAX_STEPS);
}

static double slowdown_of(int type)
{
    return exp(SPEED_STEP * (type - MAX_STEPS));
}

static double work_of(const struct model *model, int job)
{
    return model->log->jobs[job].seconds / slowdown_of(type_of(model, job));
}

static void choose_tasks(struct model *model)
{
    const struct sx_logged_pipeline *pipeline = model->pipeline;

    model->tasks.count = SX_MIN(pipeline->count, MAX_TASKS);
    model->scale = (double)model->tasks.count / pipeline->count;
    for (int t = 0; t < model->tasks.count; t++)
        model->tasks.jobs[t] = pipeline->jobs[(int64_t)t * pipeline->count / model->tasks.count];
    model->submit = model->log->jobs[pipeline->jobs[0]].submit;
    model->start = model->end = NAN;
    for (int t = 0; t < pipeline->count; t++) {
        model->start = fmin(model->start, model->log->jobs[pipeline->jobs[t]].start);
        model->end = fmax(model->end, model->log->jobs[pipeline->jobs[t]].end);
    }
}

/* The latest first. */
static void find_history(struct model *model)
{
    int first = model->pipeline->jobs[0];
    const struct sx_logged_job *own = &model->log->jobs[first];

    for (int i = first - 1; i >= SX_MAX(first - MAX_LOOKBACK, 0); i--) {
        const struct sx_logged_job *job = &model->log->jobs[i];

        if (job->cluster != own->cluster || model->history.count == MAX_HISTORY)
            break;
        if (job->uid == own->uid && job->name_hash == own->name_hash &&
            job->request.cpus == own->request.cpus && job->state == SX_STATE_COMPLETED &&
            job->seconds > 0 && job->end < own->submit)
            model->history.jobs[model->history.count++] = i;
    }
}

/* The most tasks that ran at once on nodes of a type, and when the first of them started. */
static double peak_tasks(const struct model *model, int type, struct sx_cpu_use *changes,
                         double *first_start)
{
    int count = 0;

    for (int t = 0; t < model->pipeline->count; t++) {
        const struct sx_logged_job *job = &model->log->jobs[model->pipeline->jobs[t]];

        if (type == ANY_TYPE || type_of(model, model->pipeline->jobs[t]) == type) {
            changes[count++] = (struct sx_cpu_use){.time = job->start, .cpus = 1};
            changes[count++] = (struct sx_cpu_use){.time = job->end, .cpus = -1};
        }
    }

    double peak = sx_cpu_use_accumulate(changes, count);

    *first_start = count > 0 ? changes[0].time : NAN;
    return peak;
}

static void add_node(struct model *model, int type, double slots, int weight)
{
    struct sx_shortstr *name = &model->names[model->node_count];

    if (slots < 1)
        return;
    snprintf(name->text, sizeof(name->text), "n%d", model->node_count);
    model->nodes[model->node_count++] = (struct sx_sim_node){.name = name->text,
                                                             .type_id = model->type_ids[type].text,
                                                             .type = type,
                                                             .cpus = (int)slots,
                                                             .weight = weight};
}

/* Stock Slurm fills the types in the order in which it really did. Returns 0, or -1 (ENOMEM). */
static int add_used_nodes(struct model *model)
{
    double peaks[TYPE_COUNT], starts[TYPE_COUNT], total = 0, sum = 0;
    struct sx_cpu_use *changes;

    if (!SX_NEW(changes, 2 * (size_t)model->pipeline->count))
        return -1;
    model->slots = (int)fmax(round(model->scale * peak_tasks(model, ANY_TYPE, changes, starts)), 1);
    for (int type = 0; type < TYPE_COUNT; type++)
        total += peaks[type] = peak_tasks(model, type, changes, &starts[type]);
    for (int type = 0; type < TYPE_COUNT; type++) {
        double before = round(model->slots * sum / total);
        int weight = 0;

        for (int other = 0; other < TYPE_COUNT; other++)
            weight += starts[other] < starts[type];
        sum += peaks[type];
        add_node(model, type, round(model->slots * sum / total) - before, weight);
    }
    free(changes);
    return 0;
}

/* Only where the kind has run in the same partition, so that it is known to be allowed there. */
static int add_idle_nodes(struct model *model)
{
    const struct sx_logged_job *own = &model->log->jobs[model->pipeline->jobs[0]];
    double slots[TYPE_COUNT] = {0};
    bool *seen;

    if (!SX_NEW(seen, model->families->count))
        return -1;
    for (int i = 0; i < model->tasks.count + model->history.count; i++) {
        int job = i < model->tasks.count ? model->tasks.jobs[i]
                                         : model->history.jobs[i - model->tasks.count];
        int family = model->families->of_job[job];

        if (seen[family] || model->log->jobs[job].partition != own->partition)
            continue;
        seen[family] = true;
        slots[type_of(model, job)] +=
            sx_node_family_idle_cpus(&model->families->items[family], model->start, model->end) /
            fmax(own->cpus, 1);
    }
    for (int type = 0; type < TYPE_COUNT; type++)
        add_node(model, type, fmin(model->scale * slots[type], model->slots), TYPE_COUNT);
    free(seen);
    return 0;
}

static int teach_sizes(const struct model *model, struct sx_engine *engine, int64_t inputs,
                       const struct task_list *tasks)
{
    struct sx_input_size items[SX_COUNT(tasks->jobs)];

    if (tasks->count == 0)
        return 0;
    for (int t = 0; t < tasks->count; t++)
        items[t] = (struct sx_input_size){.index = t,
                                          .bytes = BYTES_PER_S * work_of(model, tasks->jobs[t])};

    char *text =
        sx_input_sizes_encode(&(struct sx_input_sizes){.items = items, .count = tasks->count});
    int rc = text ? sx_engine_add_input_sizes(engine, 0, inputs, text, SX_SIM_EPOCH, NULL) : -1;

    free(text);
    return rc;
}

static int teach(const struct model *model, struct sx_engine *engine, const struct sx_sim_job *job)
{
    if (job->key.inputs && (teach_sizes(model, engine, PAST_INPUTS, &model->history) < 0 ||
                            teach_sizes(model, engine, PRESENT_INPUTS, &model->tasks) < 0))
        return -1;
    for (int t = model->history.count - 1, id = INT32_MAX; t >= 0; t--) {
        const struct sx_logged_job *past = &model->log->jobs[model->history.jobs[t]];
        double shift_s = SX_SIM_EPOCH - model->submit;
        struct sx_run run = {.id = id,
                             .task = t,
                             .name = "",
                             .key = job->key,
                             .node = "",
                             .type = model->type_ids[type_of(model, model->history.jobs[t])].text,
                             .nodes = 1,
                             .cpus = job->cpus,
                             .request = sx_sim_request(job),
                             .state = SX_STATE_COMPLETED,
                             .submit = past->submit + shift_s,
                             .start = past->start + shift_s,
                             .end = past->end + shift_s,
                             .seconds = past->seconds,
                             .peak_bytes = NAN};

        run.key.inputs = job->key.inputs ? PAST_INPUTS : 0;
        if (sx_engine_observe(engine, &run, 1, run.end, NULL) < 0)
            return -1;
        id -= t > 0 && model->log->jobs[model->history.jobs[t - 1]].submit != past->submit;
    }
    return 0;
}

static double runtime_of(void *context, const struct sx_sim_event *start)
{
    const struct model *model = context;

    return work_of(model, model->tasks.jobs[start->task]) *
           slowdown_of(model->nodes[start->nodes[0]].type);
}

/* From the submission to the last task's end, or NaN (ENOMEM). */
static double simulate(struct model *model, enum sx_pipeline_sim_arm arm, uint64_t seed)
{
    struct sx_sim_job job = {.array_size = model->tasks.count,
                             .throttle = model->slots < model->tasks.count ? model->slots : 0,
                             .cpus = 1,
                             .limit_s = model->log->jobs[model->tasks.jobs[0]].request.time_limit_s,
                             .key = {.kind = 1,
                                     .name_hash = 1,
                                     .inputs = arm == SX_PIPELINE_BY_SIZES ? PRESENT_INPUTS : 0}};
    struct sx_sim_input input = {.config = sx_sim_config_default(),
                                 .nodes = model->nodes,
                                 .node_count = model->node_count,
                                 .jobs = &job,
                                 .job_count = 1,
                                 .user_count = 1,
                                 .seed = seed,
                                 .runtime = runtime_of,
                                 .context = model};
    struct sx_sim *sim = NULL;
    double end = NAN;

    for (int t = 0; t < model->tasks.count; t++) {
        double work = work_of(model, model->tasks.jobs[t]);

        input.cycle_gap_s += CYCLE_GAP_SHARE * work / model->tasks.count;
        /* A task that timed out on a slower node would seem to have ended sooner. */
        for (int n = 0; n < model->node_count; n++)
            job.limit_s = fmax(job.limit_s, work * slowdown_of(model->nodes[n].type) + 1);
    }
    if (arm == SX_PIPELINE_STOCK ||
        ((input.engine = sx_engine_create(&(struct sx_engine_options){.seed = seed})) &&
         teach(model, input.engine, &job) == 0))
        sim = sx_sim_play(&input, NULL);
    for (int t = 0; sim && t < model->tasks.count; t++)
        end = fmax(end, sx_sim_result(sim, 0, t).end);
    sx_sim_destroy(sim);
    sx_engine_destroy(input.engine);
    /* The wait for its first start is the same in all arms. */
    return model->start - model->submit + end;
}

int sx_pipeline_sim_run(const struct sx_job_log *log, const struct sx_node_families *families,
                        const struct sx_logged_pipeline *pipeline, uint64_t seed,
                        double makespan_s[SX_PIPELINE_ARM_COUNT])
{
    struct model model = {.log = log, .families = families, .pipeline = pipeline};

    for (int type = 0; type < TYPE_COUNT; type++)
        snprintf(model.type_ids[type].text, sizeof(model.type_ids[type].text), "%d", type);
    choose_tasks(&model);
    find_history(&model);
    if (add_used_nodes(&model) < 0 || add_idle_nodes(&model) < 0)
        return -1;
    for (int arm = 0; arm < SX_PIPELINE_ARM_COUNT; arm++)
        if (isnan(makespan_s[arm] = simulate(&model, arm, seed)))
            return -1;
    return 0;
}
