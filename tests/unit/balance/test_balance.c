#include "balance/command_template.h"
#include "workers.h"

enum {
    ITEMS = 120,
    WORKERS = 6,
    SEEDS = 20
};

#define IDEAL 10.0

/* Lognormal items that workers of speeds 4, 2, 1, 4, 2, 1 could do in IDEAL. */
struct scene {
    double work[ITEMS];
    float sizes[ITEMS];
    struct hand hands[WORKERS];
    int runs[ITEMS];
    struct crew crew;
};

static void set_scene(struct scene *scene, int policy, uint64_t seed, double error)
{
    double total = 0;

    *scene = (struct scene){
        .crew = {policy, ITEMS, WORKERS, scene->work, scene->sizes, scene->hands, scene->runs}};
    for (int i = 0; i < ITEMS; i++)
        total += scene->work[i] =
            exp(sqrt(-2 * log(1 - sx_random_unit(&seed))) * cos(2 * M_PI * sx_random_unit(&seed)));
    for (int i = 0; i < ITEMS; i++) {
        scene->work[i] *= 14 * IDEAL / total;
        scene->sizes[i] = (float)(scene->work[i] * (1 + error * (2 * sx_random_unit(&seed) - 1)));
    }
    for (int w = 0; w < WORKERS; w++)
        scene->hands[w].speed = 4 >> w % 3;
}

static double mean_end(int policy, double error, void (*trouble)(struct hand *hands))
{
    struct scene scene;
    double sum = 0;

    for (int seed = 1; seed <= SEEDS; seed++) {
        set_scene(&scene, policy, seed, error);
        if (trouble)
            trouble(scene.hands);
        sum += simulate(&scene.crew) / SEEDS;
        for (int i = 0; i < ITEMS; i++)
            assert_int_equal(scene.runs[i], 1);
    }
    return sum;
}

TEST(auto_is_near_the_ideal_and_the_papers_policies_are_in_their_order)
{
    for (int wrong = 0; wrong <= 1; wrong++) {
        double ends[SX_POLICIES];

        for (int policy = 0; policy < SX_POLICIES; policy++) {
            ends[policy] = mean_end(policy, 0.4 * wrong, NULL);
            assert_true(policy == 0 || ends[policy] > ends[policy - 1]);
        }
        assert_true(ends[SX_POLICY_AUTO] < 1.05 * IDEAL);
    }
}

static void one_is_late_and_one_absent(struct hand *hands)
{
    hands[0].arrives = 3;
    hands[1].arrives = INFINITY;
}

static void a_fast_one_slows(struct hand *hands)
{
    hands[0].slows = 4;
}

/* The ideals are 152/12 and 128/11 seconds. */
TEST(auto_copes_with_late_absent_and_slowing_workers)
{
    assert_true(mean_end(SX_POLICY_AUTO, 0, one_is_late_and_one_absent) < 1.05 * 152 / 12);
    assert_true(mean_end(SX_POLICY_AUTO, 0, a_fast_one_slows) < 1.15 * 128 / 11);
}

TEST(every_item_is_finished_once_whoever_dies)
{
    struct scene scene;

    for (uint64_t seed = 1; seed <= 200; seed++) {
        uint64_t random = seed;

        set_scene(&scene, (int)(seed % SX_POLICIES), seed, 0.4);
        scene.hands[0].dies = 12 * sx_random_unit(&random);
        scene.hands[4].dies = 12 * sx_random_unit(&random);
        scene.hands[2].arrives = 20 * sx_random_unit(&random);
        simulate(&scene.crew);
        assert_int_equal(scene.crew.done, ITEMS);
        for (int i = 0; i < ITEMS; i++)
            assert_true(scene.runs[i] >= 1);
    }
}

TEST(no_worker_runs_past_its_time_limit)
{
    struct scene scene;

    for (int seed = 1; seed <= 40; seed++) {
        set_scene(&scene, seed % SX_POLICIES, seed, 0);
        scene.hands[0].limit = scene.hands[3].limit = 7;
        simulate(&scene.crew);
        assert_false(scene.hands[0].overran || scene.hands[3].overran);
        assert_int_equal(scene.crew.done, ITEMS);
    }
}

TEST(a_known_slow_worker_leaves_the_only_item_to_a_fast_one)
{
    struct hand hands[] = {{1, 2}, {4, 0.5, .arrives = 0}};
    int runs[2] = {0};
    struct crew crew = {SX_POLICY_AUTO, 2, 2, (double[]){40, 1}, (float[]){40, 1}, hands, runs};

    assert_true(simulate(&crew) < 10.5);
}

TEST(tiny_items_go_out_in_batches)
{
    enum {
        TINY = 5000
    };
    static double work[TINY];
    static float sizes[TINY];
    static int runs[TINY];
    struct hand hands[] = {{1}, {1}};
    struct crew crew = {SX_POLICY_AUTO, TINY, 2, work, sizes, hands, runs};

    simulate(&crew);
    assert_int_equal(crew.done, TINY);
    assert_true(crew.turns < TINY / 10);
}

TEST(an_item_never_becomes_part_of_a_script)
{
    static const struct {
        char *words[5];
        int at;
        const char *expected;
    } cases[] = {
        {{"cat", "{}"}, 1, "$(x) y"},
        {{"cat"}, 1, "$(x) y"},
        {{"cp", "{}", "{}.bak"}, 2, "$(x) y.bak"},
        {{"sh", "-c", "cat {}"}, 2, "cat \"${SEXTANT_ITEM}\""},
        {{"/bin/bash", "-ec", "cat \"a {}\""}, 2, "cat \"a ${SEXTANT_ITEM}\""},
        {{"nice", "sh", "-c", "cat '{}'"}, 3, "cat ''\"${SEXTANT_ITEM}\"''"},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        char **words = sx_command_template_expand(cases[i].words, "$(x) y");

        require(words);
        assert_string_equal(words[cases[i].at], cases[i].expected);
        sx_command_template_free(words);
    }
}
