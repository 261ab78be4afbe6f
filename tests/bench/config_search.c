/* Replays a table of measured configurations through the engine, as a job that ends and is
 * submitted again where `sextant advise` says. doc/benchmarks.md describes the method. Usage:
 * config_search TYPES RUNS APPLICATION_FIELD METHOD files|random SEEDS */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/stats.h"
#include "advice/counts.h"
#include "engine/job_advice.h"
#include "formats/bo_csv.h"
#include "store/store.h"

enum {
    MAX_NODES = 4096,
    MAX_CONFIGS = 256,
    SUBMISSIONS = 12
};

/* One workload on one input, with the geometric mean of its runs on each configuration. */
struct workload {
    struct sx_bo_observation runs[MAX_CONFIGS];
    int repeats[MAX_CONFIGS];
    int count;
    int64_t application;
};

static struct sx_bo_csv csv;
static struct workload *workloads;
static int workload_count;
static struct sx_error err;
static double slowest_s;

static void check(bool succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "config_search: %s\n", err.text);
    exit(EXIT_FAILURE);
}

static int64_t application_of(const char *name, int field)
{
    char text[128];

    while (--field > 0 && strchr(name, '_'))
        name = strchr(name, '_') + 1;
    snprintf(text, sizeof(text), "%.*s", (int)strcspn(name, "_"), name);
    return 1000 + (int64_t)(sx_hash_text(SX_HASH_START, text) % 1000000);
}

static int find_config(const struct workload *workload, int type, int nodes)
{
    for (int i = 0; i < workload->count; i++)
        if (workload->runs[i].config.type == type && workload->runs[i].config.nodes == nodes)
            return i;
    return -1;
}

static void add_measurement(const struct sx_bo_observation *run, int field)
{
    struct workload *at = workloads;

    while (at < workloads + workload_count &&
           (at->runs->workload != run->workload || fabs(at->runs->input_gib - run->input_gib) > 0))
        at++;
    if (at == workloads + workload_count)
        check((at = SX_PUSH(workloads, workload_count)));
    at->application = application_of(csv.workloads.text[run->workload], field);

    int i = find_config(at, run->config.type, run->config.nodes);

    if (i >= 0) {
        at->runs[i].runtime_s *=
            pow(run->runtime_s / at->runs[i].runtime_s, 1.0 / ++at->repeats[i]);
    } else if (at->count < MAX_CONFIGS) {
        at->repeats[at->count] = 1;
        at->runs[at->count++] = *run;
    }
}

struct cluster {
    struct sx_store *store;
    struct sx_engine *engine;
    struct sx_strtab strings;
    const char *type_ids[SX_MAX_NODE_GROUPS];
    struct sx_node nodes[MAX_NODES];
    struct sx_snapshot snapshot;
    struct sx_node_groups groups;
    int64_t last_id;
};

/* As many probed nodes as any configuration has. */
static void add_nodes(struct cluster *cluster, int type)
{
    const struct sx_bo_node_spec *spec = &csv.specs[type];
    char text[SX_MAX_TYPE_ID];
    int count = 0;

    sx_node_type_format_id(&(struct sx_node_type){.features = csv.types.text[type],
                                                  .gres = "",
                                                  .partitions = "main",
                                                  .cpus = (int)spec->cpus,
                                                  .memory_mib = (int64_t)(1024 * spec->mem_gib)},
                           text);
    check((cluster->type_ids[type] = sx_strtab_intern(&cluster->strings, text)));
    for (int c = 0; c < csv.problem.candidate_count; c++)
        count = csv.candidates[c].type == type ? SX_MAX(count, csv.candidates[c].nodes) : count;
    while (count-- > 0 && cluster->snapshot.node_count < MAX_NODES) {
        struct sx_node *node = &cluster->nodes[cluster->snapshot.node_count];

        snprintf(text, sizeof(text), "n%d", cluster->snapshot.node_count++);
        *node = (struct sx_node){.name = sx_strtab_intern(&cluster->strings, text),
                                 .type_id = cluster->type_ids[type],
                                 .cpus = (int)spec->cpus,
                                 .threads = 1,
                                 .billing = spec->price_per_hour};

        struct sx_probe probe = {.node = node->name,
                                 .cpu_model = "",
                                 .cpu_speed = spec->cpu_ghz,
                                 .memory_mbps = NAN,
                                 .disk_read_mbps = spec->disk_mbps,
                                 .disk_write_mbps = spec->disk_mbps,
                                 .net_mbps = spec->net_mbps};

        check(node->name &&
              sx_node_registry_set_probe(sx_engine_nodes(cluster->engine), &probe, 0) == 0);
    }
}

static struct cluster *start_cluster(enum sx_bo_method method, uint64_t seed)
{
    struct cluster *cluster = calloc(1, sizeof(*cluster));
    struct sx_placements placements = {0};

    check(cluster && csv.problem.spec_count <= SX_MAX_NODE_GROUPS &&
          (cluster->store = sx_store_open(":memory:", &err)));
    check((cluster->engine =
               sx_engine_create(&(struct sx_engine_options){.method = method,
                                                            .aim = SX_AIM_CHEAPEST,
                                                            .seed = seed,
                                                            .storage = &sx_store_callbacks,
                                                            .store = cluster->store})));
    cluster->snapshot = (struct sx_snapshot){.now = 1e9, .nodes = cluster->nodes};
    for (int type = 0; type < csv.problem.spec_count; type++)
        add_nodes(cluster, type);
    check(sx_engine_cycle(cluster->engine, &cluster->snapshot, &placements, &err) == 0 &&
          sx_node_groups_update(&cluster->groups, cluster->engine, &err) == 0);
    sx_placements_clear(&placements);
    return cluster;
}

static void stop_cluster(struct cluster *cluster)
{
    sx_engine_destroy(cluster->engine);
    sx_store_close(cluster->store);
    sx_strtab_clear(&cluster->strings);
    free(cluster);
}

/* Each application is another user's, and its job is sbatch --exclusive --nodes=N. */
static struct sx_run run_of(const struct workload *workload, int config)
{
    const struct sx_bo_observation *measured = &workload->runs[config];
    int64_t kind = 1 + (workload - workloads);
    int nodes = measured->config.nodes;

    return (struct sx_run){
        .uid = workload->application,
        .task = -1,
        .name = "job",
        .node = "",
        .key = {.kind = kind, .work_hash = kind, .exact_hash = kind * MAX_NODES + nodes},
        .nodes = nodes,
        .cpus = nodes * (int)csv.specs[measured->config.type].cpus,
        .request = {.nodes = nodes,
                    .cpus = nodes,
                    .gpus = NAN,
                    .memory_bytes = NAN,
                    .time_limit_s = NAN,
                    .exclusive = true},
        .state = measured->completed ? SX_STATE_COMPLETED : SX_STATE_FAILED,
        .seconds = fmax(measured->runtime_s, 1)};
}

static void run_job(struct cluster *cluster, const struct workload *workload, int config)
{
    struct sx_run run = run_of(workload, config);

    run.id = ++cluster->last_id;
    run.type = cluster->type_ids[workload->runs[config].config.type];
    run.start = 1e4 * (double)run.id;
    run.end = run.start + run.seconds;
    check(sx_engine_observe(cluster->engine, &run, 1, run.end, &err) == 1);
}

static int config_at(const struct cluster *cluster, const struct workload *workload,
                     const struct sx_scaling_point *point)
{
    int type = 0;

    while (strcmp(cluster->type_ids[type], point->type_id) != 0)
        type++;
    return find_config(workload, type, point->cpus);
}

/* What is worth a try after that run, of what the table has. The same again if nothing is, and -1
 * if Sextant has no advice at all. */
static int advise(struct cluster *cluster, const struct workload *workload, int last,
                  double deadline_s)
{
    static const struct sx_request_log no_log;
    struct sx_run run = run_of(workload, last);
    struct sx_job_advice advice = {
        .key = {.uid = run.uid, .kind = run.key.kind, .exact_hash = run.key.exact_hash},
        .request = sx_job_request_empty()};
    double began = sx_clock_read(CLOCK_THREAD_CPUTIME_ID);

    advice.request.resources = run.request;
    advice.request.task_cpus = 1;
    advice.request.work_hash = run.key.work_hash;
    advice.request.deadline_s = deadline_s;
    check(sx_job_advice_prepare(&advice, cluster->engine, &cluster->groups, &no_log, run.uid,
                                &err) == 0 &&
          sx_profile_builder_fit_memory(advice.builder, &err) == 0);
    sx_profile_builder_add_times(advice.builder);
    check(sx_job_advice_search(&advice, cluster->engine, &err) == 0 &&
          sx_job_advice_rank(&advice, SX_AIM_CHEAPEST, &err) == 0);
    slowest_s = fmax(slowest_s, sx_clock_read(CLOCK_THREAD_CPUTIME_ID) - began);

    struct sx_scaling *scaling = &advice.profile.scaling;

    for (int i = 0; i < scaling->count; i++)
        if (config_at(cluster, workload, &scaling->points[i]) < 0)
            scaling->points[i].priority = NAN;

    struct sx_count_option next = sx_counts_next(&advice.ranking);
    int config = next.candidate       ? config_at(cluster, workload, next.point)
                 : scaling->count > 0 ? last
                                      : -1;

    sx_job_advice_clear(&advice);
    return config;
}

/* The engine has no advice for a job that has never run, but `sextant advise --types` has. */
static int first_from_files(const struct workload *target, enum sx_bo_method method, uint64_t seed,
                            double deadline_s)
{
    struct sx_bo_config candidates[MAX_CONFIGS];
    struct sx_bo_posterior posteriors[MAX_CONFIGS];
    struct sx_bo_observation *others = SX_NEW(others, csv.problem.observation_count);
    struct sx_bo_problem problem = {.specs = csv.specs,
                                    .spec_count = csv.problem.spec_count,
                                    .candidates = candidates,
                                    .candidate_count = target->count,
                                    .observations = others,
                                    .input_gib = target->runs->input_gib,
                                    .deadline_s = deadline_s,
                                    .method = method,
                                    .seed = seed};
    struct sx_bo_suggestion suggestion;

    check(others);
    for (int i = 0; i < target->count; i++)
        candidates[i] = target->runs[i].config;
    for (const struct workload *other = workloads; other < workloads + workload_count; other++)
        for (int i = 0; other->application != target->application && i < other->count; i++)
            others[problem.observation_count++] = other->runs[i];
    check(sx_bo_suggest(&problem, &suggestion, posteriors, &err) == 0);
    free(others);
    return suggestion.next;
}

/* NaN if it misses the deadline. */
static double cost_of(const struct sx_bo_observation *run, double deadline_s)
{
    return run->completed && run->runtime_s <= deadline_s
               ? sx_bo_cost(&csv.problem, run->config, run->runtime_s)
               : NAN;
}

/* Adds the log of the best cost over the least, after each submission. */
static void replay(const struct workload *target, enum sx_bo_method method, bool from_files,
                   uint64_t seed, double *excess)
{
    struct cluster *cluster = start_cluster(method, seed);
    double times[MAX_CONFIGS], least = NAN, best = NAN;
    uint64_t random = sx_random_stream(seed, (uint64_t)(target - workloads));
    int count = 0, config = -1;

    for (const struct workload *other = workloads; other < workloads + workload_count; other++)
        for (int i = 0; other->application != target->application && i < other->count; i++)
            run_job(cluster, other, i);
    for (int i = 0; i < target->count; i++)
        if (target->runs[i].completed)
            times[count++] = target->runs[i].runtime_s;

    double deadline_s = sx_stats_median(times, count);

    for (int i = 0; i < target->count; i++) {
        least = fmin(least, cost_of(&target->runs[i], deadline_s));
        best = fmax(best, cost_of(&target->runs[i], deadline_s));
    }
    for (int turn = 0; turn < SUBMISSIONS; turn++) {
        if (turn > 0)
            config = advise(cluster, target, config, deadline_s);
        else if (from_files)
            config = first_from_files(target, method, seed, deadline_s);
        config = config < 0 ? sx_random_below(&random, target->count) : config;
        run_job(cluster, target, config);
        best = fmin(best, cost_of(&target->runs[config], deadline_s));
        excess[turn] += log(best / least);
    }
    stop_cluster(cluster);
}

static bool has_several_types(const struct workload *workload)
{
    for (int i = 1; i < workload->count; i++)
        if (workload->runs[i].config.type != workload->runs->config.type)
            return true;
    return false;
}

int main(int argc, char **argv)
{
    double excess[SUBMISSIONS] = {0};
    int method = 0, replays = 0;

    snprintf(err.text, sizeof(err.text),
             "needs TYPES RUNS APPLICATION_FIELD METHOD files|random SEEDS");
    check(argc == 7);
    while (sx_bo_method_names[method] && strcmp(sx_bo_method_names[method], argv[4]) != 0)
        method++;
    check(sx_bo_method_names[method]);
    check(sx_bo_csv_read(
              &csv,
              &(struct sx_bo_csv_files){
                  .types = argv[1], .candidates = argv[2], .history = argv[2], .workload = "-"},
              &err) == 0);
    for (int i = 0; i < csv.problem.observation_count; i++)
        add_measurement(&csv.observations[i], (int)strtol(argv[3], NULL, 10));
    for (int w = 0; w < workload_count; w++) {
        for (uint64_t seed = 1;
             has_several_types(&workloads[w]) && seed <= strtoul(argv[6], NULL, 10); seed++) {
            replay(&workloads[w], method, !strcmp(argv[5], "files"), seed, excess);
            replays++;
        }
    }
    for (int runs = 3; runs <= SUBMISSIONS; runs *= 2)
        printf(" %+7.1f%%", 100 * expm1(excess[runs - 1] / replays));
    printf(" %9.0f ms\n", 1000 * slowest_s);
    free(workloads);
    sx_bo_csv_clear(&csv);
    return EXIT_SUCCESS;
}
