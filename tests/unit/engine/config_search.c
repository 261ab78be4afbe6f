#include "advice/suggestion.h"
#include "engine/job_advice.h"
#include "fixture.h"

enum {
    NODE_CPUS = 32,
    NEW_KIND = 99
};

/* Storage in memory. A run's id is its number plus 1. */
static struct sx_run runs[64];
static const char *curves[64];
static int run_count;

static struct engine_fixture *fixture;
static struct sx_node_groups groups;
static struct sx_job_advice advice;

static int each_run_of_kind(struct sx_store *store, const struct sx_run *wanted, int limit,
                            sx_sampled_run_visitor *visit, void *context, struct sx_error *err)
{
    (void)store, (void)limit, (void)err;
    for (const struct sx_run *run = runs + run_count; run-- > runs;)
        if (run->uid == wanted->uid && run->key.kind == wanted->key.kind &&
            (!wanted->key.exact_hash || run->key.exact_hash == wanted->key.exact_hash))
            require(visit(run, NAN, context) == 0);
    return 0;
}

static int each_curve(struct sx_store *store, const struct sx_usage *wanted, int limit,
                      sx_step_visitor *visit, void *context, struct sx_error *err)
{
    struct sx_step step = {.usage = {.cpus = runs[wanted->id - 1].cpus, .cpu_seconds = 1},
                           .points = curves[wanted->id - 1]};

    (void)store, (void)limit, (void)err;
    return step.points && visit(&step, context) == 0;
}

/* Four idle nodes of each of the types a and b. */
static void start(enum sx_bo_method method)
{
    static const struct sx_storage storage = {.each_run_of_kind = each_run_of_kind,
                                              .each_curve = each_curve};
    static const char *const names[] = {"a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4"};

    run_count = groups.count = 0;
    groups.cycle = 0;
    fixture = fixture_create(
        (struct sx_engine_options){.storage = &storage, .method = method, .max_explorations = 4});
    for (int i = 0; i < SX_COUNT(names); i++)
        fixture->nodes[i] = (struct sx_node){
            .name = names[i], .type_id = i < 4 ? "a" : "b", .cpus = NODE_CPUS, .billing = NAN};
    fixture->snapshot.node_count = SX_COUNT(names);
    sx_strtab_clear(&fixture->snapshot.node_masks);
}

static int set_up(void **state)
{
    (void)state;
    start(SX_BO_AUTO);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sx_job_advice_clear(&advice);
    advice = (struct sx_job_advice){0};
    fixture_destroy(fixture);
    return 0;
}

#define SEARCH_TEST(name) TEST_WITH(name, set_up, tear_down)

static struct sx_job_key key_of(int kind, int cpus)
{
    return (struct sx_job_key){.kind = kind, .work_hash = kind, .exact_hash = 1000 * kind + cpus};
}

static int nodes_for(int cpus)
{
    return (cpus + NODE_CPUS - 1) / NODE_CPUS;
}

/* Each kind is another user's. */
static struct sx_run *add_run(int kind, const char *type, int cpus, double seconds)
{
    struct sx_run *run = &runs[run_count];

    curves[run_count++] = NULL;
    *run = fixture_run(run_count, kind, type, seconds);
    run->uid = kind;
    run->key = key_of(kind, cpus);
    run->request.cpus = run->cpus = cpus;
    run->request.nodes = run->nodes = nodes_for(cpus);
    run->start = 1e4 * run_count;
    run->end = run->start + seconds;
    require(sx_engine_observe(fixture->engine, run, 1, FIXTURE_NOW, NULL) == 1);
    run->peak_bytes = NAN;
    return run;
}

static const struct sx_ranking *advise(int kind, int cpus)
{
    static const struct sx_request_log no_log;
    int nodes = nodes_for(cpus);

    sx_job_advice_clear(&advice);
    advice = (struct sx_job_advice){
        .key = {.uid = kind, .kind = kind, .exact_hash = key_of(kind, cpus).exact_hash},
        .request = sx_job_request_empty()};
    advice.request.work_hash = kind;
    sx_job_request_set_layout(&advice.request, nodes, nodes, (double)cpus / nodes);
    fixture_cycle(fixture);
    require(sx_node_groups_update(&groups, fixture->engine, NULL) == 0 &&
            sx_job_advice_prepare(&advice, fixture->engine, &groups, &no_log, kind, NULL) == 0 &&
            sx_profile_builder_fit_memory(advice.builder, NULL) == 0);
    sx_profile_builder_add_times(advice.builder);
    require(sx_job_advice_search(&advice, fixture->engine, NULL) == 0 &&
            sx_job_advice_rank(&advice, SX_AIM_SOONEST, NULL) == 0 && advice.ranking.count == 2);
    return &advice.ranking;
}

static double time_on(const struct sx_ranking *ranking, char type)
{
    return ranking->candidates[type - 'a'].estimate.time.p50;
}

static void add_source(int kind, enum sx_job_class class, double a_s, double b_s,
                       const char *points)
{
    add_run(kind, "a", 1, a_s)->class = class;
    add_run(kind, "b", 1, b_s)->class = class;
    curves[run_count - 1] = curves[run_count - 2] = points;
}

SEARCH_TEST(what_a_class_has_shown_counts_for_a_new_job_of_it)
{
    for (int kind = 1; kind <= 6; kind++)
        add_source(kind, SX_JOB_CLASS_CPU, 100, 300, NULL);
    add_source(7, SX_JOB_CLASS_IO, 600, 200, NULL);
    add_run(NEW_KIND, "a", 1, 90)->class = SX_JOB_CLASS_IO;
    assert_true(time_on(advise(NEW_KIND, 1), 'b') < 60);
    assert_string_equal(advice.ranking.best->group->type.id, "b");
    assert_string_equal(sx_suggestion_make(&advice.ranking, true).options, "--prefer=b");
    assert_ptr_equal(sx_ranking_explore(&advice.ranking, NULL, NULL), advice.ranking.best);
    add_run(NEW_KIND + 1, "a", 1, 90)->class = SX_JOB_CLASS_CPU;
    assert_true(time_on(advise(NEW_KIND + 1, 1), 'b') > 180);
    assert_null(sx_ranking_explore(&advice.ranking, NULL, NULL));
}

SEARCH_TEST(within_a_class_the_nearest_curves_count_most)
{
    static const char small[] =
        "[{\"t_s\": 0, \"cpu\": 1, \"mem\": 0.1}, {\"t_s\": 9, \"cpu\": 0.9, \"mem\": 0.1}]";
    static const char large[] =
        "[{\"t_s\": 0, \"cpu\": 0.7, \"mem\": 0.8}, {\"t_s\": 9, \"cpu\": 0.8, \"mem\": 0.9}]";

    add_source(1, SX_JOB_CLASS_CPU, 100, 300, small);
    add_source(2, SX_JOB_CLASS_CPU, 300, 100, large);
    add_run(NEW_KIND, "a", 1, 100)->class = SX_JOB_CLASS_CPU;
    curves[run_count - 1] = small;
    assert_true(time_on(advise(NEW_KIND, 1), 'b') > 125);
    curves[run_count - 1] = large;
    assert_true(time_on(advise(NEW_KIND, 1), 'b') < 80);
}

SEARCH_TEST(with_no_other_job_the_rule_on_the_types_levels_decides)
{
    for (int i = 0; i < fixture->snapshot.node_count; i++) {
        struct sx_probe probe = {.node = fixture->nodes[i].name,
                                 .cpu_model = "",
                                 .cpu_speed = i < 4 ? 130 : 100,
                                 .disk_read_mbps = i < 4 ? 100 : 2000,
                                 .disk_write_mbps = i < 4 ? 100 : 2000,
                                 .net_mbps = NAN};

        require(sx_node_registry_set_probe(sx_engine_nodes(fixture->engine), &probe, 0) == 0);
    }
    add_run(1, "a", 1, 100)->class = SX_JOB_CLASS_IO;
    assert_true(time_on(advise(1, 1), 'b') < 80);
    add_run(2, "a", 1, 100)->class = SX_JOB_CLASS_CPU;
    assert_true(time_on(advise(2, 1), 'b') > 120);
}

SEARCH_TEST(three_counts_predict_the_time_and_the_memory_on_others)
{
    for (int cpus = 4; cpus <= 16; cpus *= 2)
        add_run(1, "a", cpus, 2 + 64.0 / cpus)->peak_bytes = 1e8 * cpus;
    for (int cpus = 4; cpus <= 16; cpus *= 2) /* nothing speaks for the untried type */
        assert_string_equal(advise(1, cpus)->best->group->type.id, "a");
    assert_near(time_on(advise(1, 2), 'a'), 34, 0.15 * 34);
    assert_near(advice.ranking.candidates->estimate.memory.p50, 2e8, 0.4e8);
    assert_near(time_on(advise(1, 12), 'a'), 7.33, 0.1 * 7.33);
    assert_near(advice.ranking.candidates->estimate.memory.p50, 12e8, 2e8);
}

SEARCH_TEST(one_run_that_left_its_cpus_idle_shows_that_fewer_would_do)
{
    add_run(1, "a", 16, 100)->class = SX_JOB_CLASS_CPU;
    curves[0] = "[{\"t_s\": 0, \"cpu\": 0.06}, {\"t_s\": 50, \"cpu\": 0.12}]";

    struct sx_count_advice counts = sx_counts_advise(advise(1, 16));

    assert_int_equal(counts.reason, SX_COUNT_SPARE);
    assert_in_range(counts.option.point->cpus, 2, 4);
}

/* Type b is twice as quick. Past its best count, the job loses more than it gains. */
static double true_time(const char *type, int cpus, double best_cpus)
{
    return (*type == 'a' ? 2 : 1) * 100 * (1 + best_cpus / cpus + cpus / best_cpus / 4);
}

/* Returns the sixth submission's time over the least that the job could take. */
static double follow_advice(int kind, int cpus, double best_cpus)
{
    const char *type = "a";
    double least_s = true_time(
        "b", (int)fmin(2 * best_cpus, cpus > NODE_CPUS ? 4 * NODE_CPUS : NODE_CPUS), best_cpus);

    for (int submission = 1; submission < 6; submission++) {
        add_run(kind, type, cpus, true_time(type, cpus, best_cpus));

        struct sx_count_advice counts = sx_counts_advise(advise(kind, cpus));

        type = (counts.reason ? counts.option.candidate : advice.ranking.best)->group->type.id;
        cpus = counts.reason ? counts.option.point->cpus : cpus;
    }
    return true_time(type, cpus, best_cpus) / least_s;
}

SEARCH_TEST(a_job_that_follows_the_advice_nears_its_best_in_six_submissions)
{
    static const struct {
        int cpus;
        double best_cpus;
    } cases[] = {{2, 2},  {2, 4}, {2, 16}, {4, 64}, {32, 2},
                 {16, 1}, {8, 4}, {4, 8},  {32, 8}, {64, 256}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        tear_down(NULL);
        start(SX_BO_AUTO);
        assert_near(follow_advice(1, cases[i].cpus, cases[i].best_cpus), 1, 0.1);
    }
}

SEARCH_TEST(the_method_orders_the_trials)
{
    for (int method = SX_BO_AUTO; method <= SX_BO_CHERRYPICK; method += SX_BO_CHERRYPICK) {
        tear_down(NULL);
        start(method);
        add_run(1, "a", 4, 100);

        /* CherryPick's second run is at the median of the counts. */
        int cpus = sx_counts_next(advise(1, 4)).point->cpus;

        assert_true(method == SX_BO_AUTO ? cpus >= 16 : cpus == 6 || cpus == 8);
    }
}
