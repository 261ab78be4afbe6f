#include "busy_eta.h"

#include "common/array.h"
#include "common/random.h"
#include "engine/eta.h"
#include "sim/sim.h"

enum {
    MAX_STAGES = 5,
    MAX_JOBS = 700,
    OTHER_KIND = 9,
    HISTORY_RUNS = 24,
};

#define SUBMIT_S 20.0
#define OTHERS_UNTIL_S 400.0
#define TASK_LOG_SD 0.2

static const struct sx_sim_node nodes[] = {
    {.name = "fast1", .type_id = "fast", .type = 0, .cpus = 2, .weight = 1},
    {.name = "fast2", .type_id = "fast", .type = 0, .cpus = 2, .weight = 1},
    {.name = "mid1", .type_id = "mid", .type = 1, .cpus = 2, .weight = 2},
    {.name = "mid2", .type_id = "mid", .type = 1, .cpus = 2, .weight = 2},
    {.name = "slow1", .type_id = "slow", .type = 2, .cpus = 2, .weight = 3},
    {.name = "slow2", .type_id = "slow", .type = 2, .cpus = 2, .weight = 3}};
static const double slowdowns[] = {1, 1 / 0.6, 1 / 0.35};

/* A stage's parents are a range of the earlier ones. */
static const struct busy_stage {
    int tasks;
    double seconds;
    int first_parent, parents;
} workloads[][MAX_STAGES] = {{{16, 8}, {16, 8, 0, 1}, {16, 8, 1, 1}},
                             {{1, 3}, {12, 6, 0, 1}, {12, 9, 0, 1}, {12, 12, 0, 1}, {1, 4, 1, 3}},
                             {{40, 7}, {8, 10, 0, 1}}};

struct busy {
    const struct busy_stage *stages;
    struct sx_sim_job jobs[MAX_JOBS];
    struct sx_sim_dependency parents[MAX_STAGES];
    int job_count, first;
    struct sx_engine *engine;
    uint64_t random;
    struct busy_result result;
};

static double task_s(struct busy *busy, int stage, int node)
{
    return busy->stages[stage].seconds * slowdowns[nodes[node].type] *
           exp(TASK_LOG_SD * sx_random_normal(&busy->random));
}

static double runtime(void *context, const struct sx_sim_event *start)
{
    struct busy *busy = context;

    return busy->jobs[start->job].user ? 4 + 8 * sx_random_unit(&busy->random)
                                       : task_s(busy, start->job - busy->first, start->nodes[0]);
}

static void ask(struct busy *busy)
{
    const struct sx_snapshot *snapshot = sx_engine_snapshot(busy->engine);
    struct sx_pipeline_lookup lookup = {0};
    struct sx_eta eta = {0};
    int j = 0;

    while (j < snapshot->job_count && snapshot->jobs[j].uid != 0)
        j++;
    if (j < snapshot->job_count &&
        sx_pipeline_lookup_find(&lookup, busy->engine, snapshot->jobs[j].id, 0, NULL) == 0 &&
        sx_eta_prepare(&eta, busy->engine, &lookup, NULL) == 0 &&
        sx_eta_forecast(&eta, NULL) == 0) {
        busy->result.p50_s = eta.whole.times.end_p50 - SX_SIM_EPOCH - SUBMIT_S;
        busy->result.p90_s = eta.whole.times.end_p90 - SX_SIM_EPOCH - SUBMIT_S;
    }
    sx_eta_clear(&eta);
    sx_pipeline_lookup_clear(&lookup);
}

static void trace(void *context, const struct sx_sim_event *event)
{
    struct busy *busy = context;

    if (event->type == SX_SIM_PLACED && isnan(busy->result.p50_s))
        ask(busy);
    if (event->type == SX_SIM_ENDED && busy->jobs[event->job].user == 0)
        busy->result.real_s = event->time - SUBMIT_S;
}

static struct sx_job_key key_of(int kind)
{
    return (struct sx_job_key){.kind = kind, .exact_hash = kind};
}

static void add_pipeline(struct busy *busy)
{
    busy->first = busy->job_count;
    for (int s = 0; s < MAX_STAGES && busy->stages[s].tasks; s++) {
        busy->parents[s].job = busy->job_count;
        busy->jobs[busy->job_count++] =
            (struct sx_sim_job){.submit = SUBMIT_S,
                                .limit_s = 600,
                                .array_size = busy->stages[s].tasks,
                                .cpus = 1,
                                .dependencies = &busy->parents[busy->stages[s].first_parent],
                                .dependency_count = busy->stages[s].parents,
                                .key = key_of(s + 1)};
    }
}

static void add_jobs(struct busy *busy, double load)
{
    busy->first = -1;
    for (double at = 0; at < OTHERS_UNTIL_S && busy->job_count < MAX_JOBS - MAX_STAGES;) {
        at -= log(sx_random_unit(&busy->random)) * 8 / (12 * load);
        if (at > SUBMIT_S && busy->first < 0)
            add_pipeline(busy);
        if (at < OTHERS_UNTIL_S)
            busy->jobs[busy->job_count++] = (struct sx_sim_job){
                .submit = at, .limit_s = 60, .user = 1, .cpus = 1, .key = key_of(OTHER_KIND)};
    }
}

static void teach(struct busy *busy)
{
    for (int i = 0; i < MAX_STAGES * HISTORY_RUNS && busy->stages[i / HISTORY_RUNS].tasks; i++) {
        int stage = i / HISTORY_RUNS, node = i % SX_COUNT(nodes);
        struct sx_run run = {.id = 10000 + i,
                             .task = -1,
                             .name = "",
                             .key = key_of(stage + 1),
                             .node = nodes[node].name,
                             .type = nodes[node].type_id,
                             .nodes = 1,
                             .cpus = 1,
                             .state = SX_STATE_COMPLETED,
                             .start = SX_SIM_EPOCH - 1000,
                             .end = SX_SIM_EPOCH - 200 + i,
                             .seconds = task_s(busy, stage, node)};

        (void)sx_engine_observe(busy->engine, &run, 1, run.end, NULL);
    }
}

struct busy_result busy_run(struct busy_case chosen)
{
    struct busy busy = {.stages = workloads[chosen.seed % SX_COUNT(workloads)],
                        .engine = sx_engine_create(&(struct sx_engine_options){.budget_s = 0.0002}),
                        .random = chosen.seed,
                        .result = {NAN, NAN, NAN}};
    /* Under fair share, the pipeline's user has had much more than the other. */
    const struct sx_sim_user users[] = {{.usage = 1e6}, {.usage = 0}};
    struct sx_sim_input input = {.config = sx_sim_config_tuned(),
                                 .nodes = nodes,
                                 .node_count = SX_COUNT(nodes),
                                 .users = users,
                                 .user_count = SX_COUNT(users),
                                 .jobs = busy.jobs,
                                 .seed = chosen.seed,
                                 .engine = busy.engine,
                                 .runtime = runtime,
                                 .trace = trace,
                                 .context = &busy};

    if (!busy.engine)
        return busy.result;
    if (chosen.fair_share)
        input.config.priority_weight_fairshare = 10000;
    add_jobs(&busy, chosen.load);
    input.job_count = busy.job_count;
    teach(&busy);
    sx_sim_destroy(sx_sim_play(&input, NULL));
    sx_engine_destroy(busy.engine);
    return busy.result;
}
