#include "fixture.h"

struct cycle_fixture cycle;

static struct sx_fallback fallback_of(void *context, const struct sx_job *job)
{
    (void)context;
    if (job->key.hint > 0)
        return (struct sx_fallback){.value = job->key.hint, .log_sd = 0.35};
    return (struct sx_fallback){.value = job->limit > 0 ? 0.3 * (double)job->limit : 60,
                                .log_sd = 1.2};
}

int set_up_cycle(void **state)
{
    static const char *const masks[MASKS] = {"yyyy", "ry--", "zy--", "y---"};

    (void)state;
    cycle = (struct cycle_fixture){
        .snapshot = {.now = 1000, .nodes = cycle.nodes, .node_count = 2, .jobs = cycle.jobs},
        .predictor = {.model = sx_model_create(), .fallback = fallback_of},
        .nodes = {{.name = "f", .type_id = "fast", .cpus = 2, .available_at = 9000},
                  {.name = "s", .type_id = "slow", .cpus = 2}}};
    require(cycle.predictor.model);
    for (int i = 0; i < MASKS; i++)
        require(sx_strtab_add(&cycle.snapshot.node_masks, masks[i]) == i);
    for (int i = 0; i < 80; i++) {
        struct sx_observation run = {
            .features = {.kind = 1, .exact_hash = 1, .input_bytes = NAN},
            .type = sx_model_type(cycle.predictor.model, i % 2 ? "slow" : "fast"),
            .value = i % 2 ? 400 : 100};

        require(sx_model_observe(cycle.predictor.model, &run) == 0);
    }
    return 0;
}

void add_job(struct sx_job job)
{
    require(cycle.snapshot.job_count < SX_COUNT(cycle.jobs));
    job.name = "";
    job.tasks = job.tasks ? job.tasks : "";
    job.dependency = job.dependency ? job.dependency : "";
    job.sched_nodes = job.sched_nodes ? job.sched_nodes : "";
    job.priority = job.manageable && !job.priority ? 5 : job.priority;
    cycle.jobs[cycle.snapshot.job_count++] = job;
}

void load_cluster(void)
{
    require(sx_pipelines_find(&cycle.all, &cycle.snapshot) == 0);
    if (cycle.graph)
        cycle.all.items[0].graph = cycle.graph;
    require(sx_cluster_init(&cycle.cluster, &cycle.all, &cycle.predictor) == 0);
}

void plan_first(void)
{
    struct sx_plan_options options = {.algorithm = SX_ALGORITHM_HEFT, .threads = 1};
    struct sx_plan_limits limits = {.tasks = 10000, .nodes = 9, .allocs = 99};

    load_cluster();
    require(sx_pipeline_problem_build(&cycle.input, &cycle.cluster, 0, limits, NULL) == 0);
    require(sx_timed_schedule_make(&cycle.timed, cycle.input.problem, &options, NULL) == 0);
    require(sx_dispatch(&cycle.cluster, 0, &cycle.input, &cycle.timed, &cycle.last_waits,
                        &cycle.waits, &cycle.placements) >= 0);
}

void next_cycle(void)
{
    sx_placements_clear(&cycle.placements);
    sx_timed_schedule_clear(&cycle.timed);
    sx_pipeline_problem_clear(&cycle.input);
    sx_cluster_clear(&cycle.cluster);
    sx_pipelines_clear(&cycle.all);
    free(cycle.last_waits.items);
    cycle.last_waits = cycle.waits;
    cycle.waits = (struct sx_idle_waits){0};
    cycle.snapshot.job_count = 0;
}

int tear_down_cycle(void **state)
{
    (void)state;
    next_cycle();
    free(cycle.last_waits.items);
    sx_strtab_clear(&cycle.snapshot.node_masks);
    sx_model_destroy(cycle.predictor.model);
    return 0;
}

int count_placements(enum sx_placement_action action, int node)
{
    int count = 0;

    for (int i = 0; i < cycle.placements.count; i++)
        count += cycle.placements.items[i].action == (int)action &&
                 cycle.placements.items[i].node == node;
    return count;
}
