#include "sim/scenario.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"
#include "engine/engine.h"
#include "job/input_sizes.h"

/* doc/benchmarks.md describes these distributions, and its figures change with them. */

#define GIB 0x1p30
#define WARM_UP_TASKS 30 /* the other users begin this many task_s before the first pipeline */
#define Z_99 2.33

enum {
    MAX_NODES = 500,
    MAX_TYPES = 4,
    MAX_STAGES = 5,
    MAX_WIDTH = 32 + MAX_NODES / 5,
    MAX_OTHER_USERS = 8,
    MAX_OTHER_KINDS = 2 * MAX_OTHER_USERS,
    MAX_OTHER_JOBS = 4000,
    MAX_KINDS = SX_SCENARIO_MAX_PIPELINES * MAX_STAGES + MAX_OTHER_KINDS,
    MAX_USERS = SX_SCENARIO_MAX_PIPELINES + MAX_OTHER_USERS
};

/* A stage of a pipeline, or what another user submits again and again. */
struct scenario_kind {
    struct sx_sim_job job;
    int pipeline;           /* or -1 */
    double frequency;       /* of another user's, against the other kinds' */
    double median_s, sigma; /* of the run time, for a typical input on a type of slowdown 1 */
    double size_sigma, size_exponent;
    double slowdown[MAX_TYPES];
    double error[MAX_TYPES]; /* the history's run times over today's */
    bool inverted;
    bool unlike_history; /* today's run times scatter more, and do not follow the sizes */
    int past_runs;
    struct sx_sim_dependency dependencies[MAX_STAGES];
    double sizes[MAX_WIDTH], work_s[MAX_WIDTH]; /* by task of a stage, in this draw */
};

struct scenario_job {
    const struct scenario_kind *kind;
    double work_s; /* of another user's, or of one in a loop; otherwise NaN */
};

struct scenario_state {
    struct sx_scenario scenario;
    uint64_t fixed, drawn; /* random streams: the same in all draws, and this draw's */
    uint64_t history_seed;
    struct sx_sim_node nodes[MAX_NODES];
    double node_slowdown[MAX_NODES], type_slowdown[MAX_TYPES];
    char names[MAX_NODES][8], type_ids[MAX_TYPES][8];
    bool in_maintenance[MAX_NODES];
    struct sx_sim_maintenance maintenance;
    struct sx_sim_user users[MAX_USERS];
    struct scenario_kind kinds[MAX_KINDS];
    struct sx_sim_job *jobs;
    struct scenario_job *details;
    int type_count, kind_count, stage_count, node_cpus, total_cpus;
    bool gpus, loops;
};

static bool chance(uint64_t *random, double probability)
{
    return sx_random_unit(random) < probability;
}

static double uniform(uint64_t *random, double low, double high)
{
    return low + (high - low) * sx_random_unit(random);
}

static double log_uniform(uint64_t *random, double low, double high)
{
    return low * pow(high / low, sx_random_unit(random));
}

/* With a median of 1. */
static double lognormal(uint64_t *random, double sigma)
{
    return exp(sigma * sx_random_normal(random));
}

static double whole_minutes(double seconds)
{
    return 60 * ceil(seconds / 60);
}

/* Most clusters are small, as the cost of a run grows with the nodes. */
static void make_nodes(struct scenario_state *state)
{
    uint64_t *random = &state->fixed;
    struct sx_scenario_traits *traits = &state->scenario.traits;
    int count = traits->nodes =
        (int)lround(3 * pow(MAX_NODES / 3.0, pow(sx_random_unit(random), 2)));
    int types = state->type_count =
        chance(random, 0.25) ? 1 : 2 + sx_random_below(random, SX_MIN(count, MAX_TYPES) - 1);
    int first_type = sx_random_below(random, types), cpus[MAX_TYPES];
    /* Admins put the fast nodes first, or give no weights, or keep the newest for last. */
    int weight_step = chance(random, 0.5) ? 1 : chance(random, 0.6) ? 0 : -1;

    traits->speed_ratio = types == 1 ? 1 : log_uniform(random, 1.1, 4);
    state->node_cpus = 4 << sx_random_below(random, 5);
    state->gpus = chance(random, 0.15);
    for (int t = 0; t < types; t++) {
        state->type_slowdown[t] = pow(traits->speed_ratio, types == 1 ? 0 : t / (types - 1.0));
        cpus[t] = state->node_cpus * (chance(random, 0.25) ? 2 : 1);
        snprintf(state->type_ids[t], sizeof(state->type_ids[t]), "type%d", t % MAX_TYPES);
    }
    for (int n = 0; n < count; n++) {
        int type = (first_type + n * types / count) % types;

        snprintf(state->names[n], sizeof(state->names[n]), "n%d", n % MAX_NODES);
        state->nodes[n] = (struct sx_sim_node){.name = state->names[n],
                                               .type_id = state->type_ids[type],
                                               .type = type,
                                               .cpus = cpus[type],
                                               .gpus = state->gpus && type % 2 == 0 ? 2 : 0,
                                               .weight = 10 + weight_step * type,
                                               .memory = 4 * GIB * cpus[type]};
        state->node_slowdown[n] = lognormal(random, 0.02);
        state->total_cpus += cpus[type];
    }
    state->scenario.input.nodes = state->nodes;
    state->scenario.input.node_count = count;
}

static void make_site(struct scenario_state *state)
{
    uint64_t *random = &state->fixed;
    struct sx_scenario_traits *traits = &state->scenario.traits;
    struct sx_sim_input *input = &state->scenario.input;
    bool all_nodes = chance(random, 0.33);
    double history = sx_random_unit(random);

    input->config = chance(random, 0.3) ? sx_sim_config_tuned() : sx_sim_config_default();
    if ((input->config.epilog = chance(random, 0.5)))
        input->config.cleanup_s = log_uniform(random, 0.1, 2);
    if (chance(random, 0.67)) {
        input->config.priority_weight_age = 10000;
        input->config.priority_weight_fairshare = chance(random, 0.75) ? 10000 : 0;
    }
    input->config.preemption = chance(random, 0.1);
    traits->task_s = log_uniform(random, 20, 3600);
    traits->load = chance(random, 0.15) ? 0 : uniform(random, 0.1, 0.95);
    traits->wide_jobs = chance(random, 0.4) && traits->load > 0;
    traits->user_limits = chance(random, 0.15);
    traits->history = history < 0.35   ? SX_HISTORY_RIGHT
                      : history < 0.6  ? SX_HISTORY_STALE
                      : history < 0.85 ? SX_HISTORY_WRONG
                                       : SX_HISTORY_NONE;
    state->scenario.first_submit = WARM_UP_TASKS * traits->task_s;
    input->maintenance_count = traits->maintenance = chance(random, 0.15);
    input->maintenance = &state->maintenance;
    state->maintenance.start =
        state->scenario.first_submit + uniform(random, 2, 40) * traits->task_s;
    state->maintenance.end = state->maintenance.start + uniform(random, 2, 10) * traits->task_s;
    state->maintenance.nodes = state->in_maintenance;
    for (int n = 0; n < traits->nodes; n++)
        state->in_maintenance[n] = chance(random, 0.33) || all_nodes;
    for (int u = 0; u < MAX_USERS; u++)
        state->users[u].usage = log_uniform(random, 1, 100) * state->total_cpus * traits->task_s;
    for (int u = 0; traits->user_limits && u < MAX_USERS; u++)
        state->users[u].max_jobs =
            u < SX_SCENARIO_MAX_PIPELINES ? (int)log_uniform(random, 2, 32) : 0;
    input->users = state->users;
    input->user_count = MAX_USERS;
}

/* A wrong history is often off by a factor of two, and for one kind in ten by far more. In half of
 * them, the node types' speeds are the other way round. */
static void make_errors(struct scenario_state *state, struct scenario_kind *kind)
{
    uint64_t *random = &state->fixed;
    enum sx_scenario_history history = state->scenario.traits.history;
    bool wrong = history == SX_HISTORY_WRONG;

    kind->inverted = wrong && chance(random, 0.5) && state->type_count > 1;

    double sigma = wrong ? (chance(random, 0.1) ? 2 : 0.8) : history == SX_HISTORY_STALE ? 0.5 : 0;
    double common = lognormal(random, sigma);

    for (int t = 0; t < state->type_count; t++) {
        kind->error[t] = common * lognormal(random, sigma > 0 ? 0.25 : 0);
        if (kind->inverted)
            kind->error[t] *= kind->slowdown[state->type_count - 1 - t] / kind->slowdown[t];
    }
    kind->unlike_history = wrong && chance(random, 0.5);
}

static struct scenario_kind *add_kind(struct scenario_state *state, int user, int cpus)
{
    uint64_t *random = &state->fixed;
    struct scenario_kind *kind = &state->kinds[state->kind_count++];
    /* Kinds differ in how much they gain from a faster node, and each likes some types. */
    double sensitivity = uniform(random, 0.6, 1.2);

    kind->job = (struct sx_sim_job){
        .user = user,
        .cpus = cpus,
        .memory = GIB * fmin(cpus * (1 + sx_random_below(random, 5)), 4 * state->node_cpus),
        .key = {.kind = state->kind_count, .exact_hash = state->kind_count}};
    for (int t = 0; t < state->type_count; t++)
        kind->slowdown[t] = pow(state->type_slowdown[t], sensitivity) *
                            lognormal(random, state->type_count > 1 ? 0.05 : 0);
    make_errors(state, kind);
    return kind;
}

/* parents has a bit for each earlier stage of the pipeline, counted back from the last. */
static void add_stage(struct scenario_state *state, const struct scenario_kind *model, int width,
                      unsigned parents, bool corresponding)
{
    uint64_t *random = &state->fixed;
    int number = state->kind_count, cpus = state->node_cpus >> sx_random_below(random, 4);
    struct scenario_kind *kind = add_kind(state, model->job.user, SX_MAX(cpus, 1));

    kind->pipeline = model->pipeline;
    kind->past_runs = SX_MIN(model->past_runs * width, 40);
    kind->median_s = state->scenario.traits.task_s * lognormal(random, 0.5);
    kind->sigma = uniform(random, 0.04, 0.48);
    kind->size_sigma = model->size_sigma;
    kind->size_exponent = uniform(random, 0.6, 1.1);
    kind->job.submit = model->job.submit;
    kind->job.array_size = width > 1 ? width : 0;
    kind->job.gpus = state->gpus && chance(random, 0.3);
    kind->job.throttle = width > 1 && chance(random, 0.1) ? 1 + sx_random_below(random, width) : 0;
    kind->job.key.inputs = model->job.key.inputs ? number + 1 : 0;
    kind->job.key.hint =
        model->job.key.hint ? (int)ceil(kind->median_s * lognormal(random, 0.8)) : 0;
    kind->job.limit_s = uniform(random, 1.2, 4); /* see draw_stage() */
    kind->job.dependencies = kind->dependencies;
    for (int back = 0; parents >> back; back++)
        if (parents >> back & 1)
            kind->dependencies[kind->job.dependency_count++] = (struct sx_sim_dependency){
                .job = number - 1 - back, .corresponding = corresponding};
    state->scenario.traits.tasks += width;
    state->scenario.traits.inverted |= kind->inverted;
}

static void add_pipeline(struct scenario_state *state, const struct scenario_kind *model)
{
    uint64_t *random = &state->fixed;
    int width = (int)log_uniform(random, 4, 32 + state->scenario.traits.nodes / 5.0);
    int shape = sx_random_below(random, 5), stages = 2 + sx_random_below(random, 2);

    add_stage(state, model, shape == 0 ? 1 : width, 0, false);
    if (shape == 0) { /* fork and join */
        for (int s = 0; s < stages; s++)
            add_stage(state, model, SX_MAX(width / 2, 2), 1U << s, false);
        add_stage(state, model, 1, (1U << stages) - 1, false);
    } else if (shape == 1) { /* map and reduce */
        add_stage(state, model, 1 + sx_random_below(random, width / 4), 1, false);
    } else if (shape <
               4) { /* a chain, by afterok or by aftercorr; the last shape is a lone array */
        for (int s = 1; s < stages; s++)
            add_stage(state, model, width, 1, shape == 3);
    }
}

static void make_pipelines(struct scenario_state *state, double shift_s)
{
    uint64_t *random = &state->fixed;
    struct sx_scenario_traits *traits = &state->scenario.traits;
    struct scenario_kind model = {.job.submit = state->scenario.first_submit + shift_s};

    traits->pipelines = 1 + (int)(SX_SCENARIO_MAX_PIPELINES * pow(sx_random_unit(random), 1.5));
    for (; model.pipeline < traits->pipelines; model.pipeline++) {
        model.job.user =
            model.pipeline > 0 && chance(random, 0.25) ? model.job.user : model.pipeline;
        model.past_runs = traits->history == SX_HISTORY_NONE ? 0 : 1 + sx_random_below(random, 3);
        model.size_sigma = uniform(random, 0.1, 1);
        model.job.key.inputs = chance(random, 0.6);
        model.job.key.hint = chance(random, 0.2);
        add_pipeline(state, &model);
        model.job.submit += chance(random, 0.25) ? 1 : uniform(random, 0, 3) * traits->task_s;
    }
    state->stage_count = state->kind_count;
}

/* The CPU seconds that a job takes, on average. One on several nodes waits for the slowest. */
static double mean_cost(const struct scenario_state *state, const struct scenario_kind *kind)
{
    double speed = 0, slowest = 0;

    for (int n = 0; n < state->scenario.traits.nodes; n++) {
        speed += state->nodes[n].cpus / kind->slowdown[state->nodes[n].type] / state->total_cpus;
        slowest = fmax(slowest, kind->slowdown[state->nodes[n].type]);
    }

    double cpus = kind->job.exclusive ? (double)state->total_cpus / state->scenario.traits.nodes
                                      : kind->job.cpus;

    return kind->job.nodes * cpus * (kind->job.nodes > 1 ? slowest : 1 / speed) * kind->median_s *
           exp(kind->sigma * kind->sigma / 2);
}

/* Jobs grow with the cluster, so that some dozens fill it. The first kind is of the largest size,
 * and the second may be wide. Sets each kind's frequency in jobs a second. */
static void make_other_users(struct scenario_state *state)
{
    uint64_t *random = &state->fixed;
    const struct sx_scenario_traits *traits = &state->scenario.traits;
    int users = 3 + sx_random_below(random, MAX_OTHER_USERS - 2);
    double max_cpus = state->total_cpus / log_uniform(random, 4, 12), cost = 0;
    double wide_share = traits->wide_jobs ? uniform(random, 0.05, 0.25) : 0;

    for (int k = 0; traits->load > 0 && k < 2 * users; k++) {
        int cpus = 1 << (int)fmax(log2(k == 0 ? max_cpus : log_uniform(random, 1, max_cpus)), 0);
        bool wide = k == 1 && traits->wide_jobs;
        struct scenario_kind *kind = add_kind(state, SX_SCENARIO_MAX_PIPELINES + k / 2,
                                              wide ? 1 : SX_MIN(cpus, state->node_cpus));

        kind->pipeline = -1;
        kind->past_runs = traits->history == SX_HISTORY_NONE ? 0 : 5;
        kind->median_s = traits->task_s * log_uniform(random, 0.5, 6);
        kind->sigma = uniform(random, 0.3, 1.2);
        kind->job.exclusive = wide;
        kind->job.nodes = wide ? (int)ceil(traits->nodes * uniform(random, 0.3, 1))
                               : SX_MIN(SX_MAX(cpus / state->node_cpus, 1), traits->nodes);
        kind->job.qos = state->scenario.input.config.preemption && k == 2;
        kind->job.limit_s = whole_minutes(kind->median_s * exp(Z_99 * kind->sigma) *
                                          traits->speed_ratio * uniform(random, 0.5, 2));
        kind->frequency = wide ? 0 : uniform(random, 0.2, 1);
        cost += kind->frequency * mean_cost(state, kind);
    }
    for (struct scenario_kind *kind = state->kinds + state->stage_count;
         kind < state->kinds + state->kind_count; kind++)
        kind->frequency = traits->load * state->total_cpus *
                          (kind->job.exclusive ? wide_share / mean_cost(state, kind)
                                               : (1 - wide_share) * kind->frequency / cost);
}

static double draw_work(const struct scenario_kind *kind, double size, uint64_t *random)
{
    return kind->median_s * pow(size, kind->size_exponent) * lognormal(random, kind->sigma);
}

/* A child by aftercorr has its parent's inputs. The time limit has a margin over the longest task
 * on the slowest node, so that no order of the tasks makes one time out. */
static void draw_stage(struct scenario_state *state, struct scenario_kind *kind, bool reversed)
{
    uint64_t *random = &state->drawn;
    int width = SX_MAX(kind->job.array_size, 1);
    double longest = 0, slowest = 0;

    for (int i = 0; i < width; i++) {
        int t = reversed ? width - 1 - i : i;

        kind->sizes[t] = kind->dependencies[0].corresponding ? kind[-1].sizes[t]
                                                             : lognormal(random, kind->size_sigma);
        kind->work_s[t] = kind->unlike_history ? kind->median_s * lognormal(random, 0.8)
                                               : draw_work(kind, kind->sizes[t], random);
        longest = fmax(longest, kind->work_s[t]);
    }
    for (int n = 0; n < state->scenario.traits.nodes; n++)
        slowest = fmax(slowest, kind->slowdown[state->nodes[n].type] * state->node_slowdown[n]);
    kind->job.limit_s = whole_minutes(kind->job.limit_s * longest * slowest + 1);
}

/* Returns its number. */
static int add_job(struct scenario_state *state, const struct scenario_kind *kind, double submit,
                   double work_s)
{
    int number = state->scenario.input.job_count++;

    state->jobs[number] = kind->job;
    state->jobs[number].submit = submit;
    state->details[number] = (struct scenario_job){.kind = kind, .work_s = work_s};
    state->scenario.pipeline[number] = kind->pipeline;
    return number;
}

/* In a loop, each job has its input's size under a key of its own, above the past runs' keys. */
static int64_t loop_inputs(const struct scenario_kind *kind, int task)
{
    return kind->job.key.inputs ? INT32_MAX + kind->job.key.inputs * MAX_WIDTH + task : 0;
}

static void add_loop(struct scenario_state *state, const struct scenario_kind *kind)
{
    for (int t = 0; t < SX_MAX(kind->job.array_size, 1); t++) {
        struct sx_sim_job *job =
            &state->jobs[add_job(state, kind, kind->job.submit, kind->work_s[t])];

        job->array_size = job->throttle = job->dependency_count = 0;
        job->key.inputs = loop_inputs(kind, t);
        job->key.group = kind->pipeline + 1;
        job->key.grouping = t == 0 ? SX_GROUPING_FIRST : SX_GROUPING_LOOP;
    }
}

/* Merges the stages with the other users' Poisson arrivals. One in ten of those crashes early. */
static void draw_jobs(struct scenario_state *state, double until)
{
    uint64_t *random = &state->drawn;
    int numbers[MAX_KINDS], stage = 0;
    double rate = 0, time = 0;

    for (int k = state->stage_count; k < state->kind_count; k++)
        rate += state->kinds[k].frequency;
    for (int others = 0; time <= until; others++) {
        time = rate > 0 ? time - log(sx_random_unit(random)) / rate : INFINITY;
        state->scenario.truncated = others == MAX_OTHER_JOBS && time <= until;
        time = time > until || state->scenario.truncated ? INFINITY : time;
        for (; stage < state->stage_count && state->kinds[stage].job.submit <= time; stage++) {
            struct scenario_kind *kind = &state->kinds[stage];

            if (state->loops) {
                add_loop(state, kind);
                continue;
            }
            for (int d = 0; d < kind->job.dependency_count; d++)
                kind->dependencies[d].job = numbers[kind->dependencies[d].job];
            numbers[stage] = add_job(state, kind, kind->job.submit, NAN);
        }
        if (isinf(time))
            return;

        const struct scenario_kind *kind = &state->kinds[state->stage_count];

        for (double left = uniform(random, 0, rate);
             (left -= kind->frequency) > 0 && kind + 1 < state->kinds + state->kind_count;)
            kind++;

        double share = chance(random, 0.1) ? 0.02 : 1.1;

        add_job(state, kind, time, share * draw_work(kind, 1, random));
    }
}

static double runtime_of(void *context, const struct sx_sim_event *start)
{
    const struct scenario_state *state = context;
    const struct scenario_job *job = &state->details[start->job];
    double slowdown = 0;

    for (int i = 0; i < SX_MAX(job->kind->job.nodes, 1); i++)
        slowdown = fmax(slowdown, job->kind->slowdown[state->nodes[start->nodes[i]].type] *
                                      state->node_slowdown[start->nodes[i]]);
    return slowdown * (isnan(job->work_s) ? job->kind->work_s[start->task] : job->work_s);
}

struct sx_scenario *sx_scenario_create(uint64_t seed, struct sx_scenario_variant variant)
{
    struct scenario_state *state = calloc(1, sizeof(*state));
    size_t max_jobs = MAX_OTHER_JOBS + MAX_KINDS * (variant.loops ? MAX_WIDTH : 1);

    if (!state)
        return NULL;

    struct sx_scenario *scenario = &state->scenario;

    state->jobs = malloc(max_jobs * sizeof(*state->jobs));
    state->details = malloc(max_jobs * sizeof(*state->details));
    if (!state->jobs || !state->details || !SX_NEW(scenario->pipeline, max_jobs)) {
        sx_scenario_destroy(scenario);
        return NULL;
    }
    state->loops = variant.loops;
    state->fixed = sx_random_stream(seed, 0);
    state->drawn = sx_random_stream(seed, 1 + variant.draw);
    state->history_seed = sx_random_next(&state->drawn);
    scenario->input = (struct sx_sim_input){.jobs = state->jobs,
                                            .seed = sx_random_next(&state->drawn),
                                            .runtime = runtime_of,
                                            .context = state};
    make_nodes(state);
    make_site(state);
    make_pipelines(state, variant.shift_s);
    make_other_users(state);
    for (int s = 0; s < state->stage_count; s++)
        draw_stage(state, &state->kinds[s], variant.reversed);
    draw_jobs(state, scenario->first_submit + variant.span * scenario->traits.task_s);
    return scenario;
}

void sx_scenario_destroy(struct sx_scenario *scenario)
{
    struct scenario_state *state = (struct scenario_state *)scenario;

    if (!state)
        return;
    free(state->jobs);
    free(state->details);
    free(scenario->pipeline);
    free(state);
}

static int teach_sizes(struct sx_engine *engine, const struct sx_sim_job *job, int64_t inputs,
                       const double *sizes, int count)
{
    struct sx_input_size items[MAX_WIDTH];

    for (int t = 0; t < count; t++)
        items[t] = (struct sx_input_size){.index = t, .bytes = GIB * sizes[t]};

    char *text = sx_input_sizes_encode(&(struct sx_input_sizes){.items = items, .count = count});
    int rc =
        text ? sx_engine_add_input_sizes(engine, job->user, inputs, text, SX_SIM_EPOCH, NULL) : -1;

    free(text);
    return rc;
}

static int teach_today(const struct scenario_state *state, const struct scenario_kind *kind,
                       struct sx_engine *engine)
{
    int width = SX_MAX(kind->job.array_size, 1), rc = 0;

    if (!state->loops)
        return teach_sizes(engine, &kind->job, kind->job.key.inputs, kind->sizes, width);
    for (int t = 0; rc == 0 && t < width; t++)
        rc = teach_sizes(engine, &kind->job, loop_inputs(kind, t), &kind->sizes[t], 1);
    return rc;
}

/* The past runs were on random nodes, a day ago; or if the history is stale, a month. */
static int teach_kind(const struct scenario_state *state, const struct scenario_kind *kind,
                      struct sx_engine *engine, uint64_t *random)
{
    int number = (int)(kind - state->kinds), array_size = state->loops ? 0 : kind->job.array_size;
    int width = SX_MAX(array_size, 1);
    double age_s = 86400.0 * (state->scenario.traits.history == SX_HISTORY_STALE ? 30 : 1);
    int64_t inputs = kind->job.key.inputs ? MAX_KINDS + number + 1 : 0;
    double sizes[MAX_WIDTH];

    for (int i = 0; i < kind->past_runs; i++)
        sizes[i] = lognormal(random, kind->size_sigma);
    if (inputs && teach_today(state, kind, engine) < 0)
        return -1;
    for (int i = 0; i < kind->past_runs; i++) {
        int n = sx_random_below(random, state->scenario.traits.nodes), task = i % width;

        while (state->nodes[n].gpus < kind->job.gpus)
            n = sx_random_below(random, state->scenario.traits.nodes);

        const struct sx_sim_node *node = &state->nodes[n];
        struct sx_run run = {.id = INT32_MAX - number * MAX_WIDTH - i / width,
                             .uid = kind->job.user,
                             .task = array_size > 0 ? task : -1,
                             .name = "",
                             .key = kind->job.key,
                             .node = node->name,
                             .type = node->type_id,
                             .nodes = SX_MAX(kind->job.nodes, 1),
                             .cpus = kind->job.cpus,
                             .request = sx_sim_request(&kind->job),
                             .state = SX_STATE_COMPLETED,
                             .end = SX_SIM_EPOCH - age_s + number * MAX_WIDTH + i,
                             .seconds = draw_work(kind, sizes[i], random) *
                                        state->node_slowdown[n] * kind->slowdown[node->type] *
                                        kind->error[node->type]};

        run.start = run.end - run.seconds;
        run.key.inputs = inputs ? inputs + (int64_t)MAX_KINDS * (i / width) : 0;
        if ((inputs && task == 0 &&
             teach_sizes(engine, &kind->job, run.key.inputs, sizes + i,
                         SX_MIN(width, kind->past_runs - i)) < 0) ||
            sx_engine_observe(engine, &run, 1, run.end, NULL) < 0)
            return -1;
    }
    return 0;
}

int sx_scenario_teach(const struct sx_scenario *scenario, struct sx_engine *engine)
{
    const struct scenario_state *state = (const struct scenario_state *)scenario;
    uint64_t random = state->history_seed;

    for (int k = 0; k < state->kind_count; k++)
        if (teach_kind(state, &state->kinds[k], engine, &random) < 0)
            return -1;
    return 0;
}
