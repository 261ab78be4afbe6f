#include "fixture.h"

TEST(reruns_that_find_their_results_are_left_out)
{
    for (int seed = 0; seed < 48; seed++) {
        const double *slowdowns = seed % 2 ? like_speeds : unlike_speeds;
        int reruns = 1 + seed / 2 % 3, used = 1 + seed / 6 % 4, variant = 1 + seed / 24;
        double work = variant == 1 && seed % 5 == 0 ? 100 : 26, seconds = work > 26 ? 4 : 0.05;

        reset_model(seed);
        for (int i = 0; i < 12; i++)
            observe_rounded(variant_of(1, 1, i, NAN), i % NODES, work * slowdowns[i % TYPES]);
        for (int run = 2; run < 2 + (variant == 1 ? reruns : 1); run++)
            for (int i = 0; i < 12; i++)
                observe_rounded(variant_of(variant, run, i, NAN), i % used, seconds);
        for (int type = 0; type < TYPES; type++)
            assert_near(median(variant_of(variant, 9, 50, NAN), type) / slowdowns[type], work,
                        0.1 * work);
        assert_speeds(slowdowns, 0.15);
        assert_false(sx_model_can_compare_nodes(
            model, &(struct sx_features){.uid = 1, .kind = 1, .array_id = 2}, 2, 2));
        assert_true(sx_model_can_compare_nodes(
            model, &(struct sx_features){.uid = 1, .kind = 1, .array_id = 1}, 26, 2));
    }
}

TEST(a_rerun_on_a_new_type_does_not_make_it_fast)
{
    reset_model(1);
    for (int i = 0; i < 16; i++)
        observe_rounded(variant_of(1, 1 + i / 8, i % 8, NAN), i < 8 ? FAST : MID,
                        i < 8 ? 26 : 0.05);
    assert_true(isnan(sx_model_type_slowdown(model, MID)));
    assert_near(median(variant_of(1, 3, 50, NAN), MID), 26, 2);
}

TEST(tasks_that_were_done_before_the_first_run_are_left_out)
{
    reset_model(1);
    for (int i = 0; i < 24; i++)
        observe_rounded(variant_of(1, 1, i, NAN), i < 12 ? FAST : i % NODES, i < 12 ? 0.05 : 26);
    assert_near(median(variant_of(1, 2, 50, NAN), FAST), 26, 2);
    assert_speeds(like_speeds, 0.1);
}

TEST(a_job_that_never_does_anything_does_not_compare_types)
{
    reset_model(1);
    for (int i = 0; i < TASKS; i++)
        observe_rounded(variant_of(1, 1, i, NAN), i % NODES, 0.05);
    assert_true(isnan(sx_model_type_slowdown(model, MID)));
    assert_nodes_usual();
}

TEST(quick_tasks_and_quick_types_are_kept)
{
    reset_model(1);
    for (int i = 0; i < TASKS; i++) {
        observe_rounded(task_of(1, 1, i, NAN), FAST, i == 5 ? 60 : 1);
        observe_rounded(task_of(2, 2 + i / 12, i % 12, NAN), i < 12 ? SLOW : FAST,
                        i < 12 ? 108 : 9);
    }
    assert_near(median(task_of(1, 4, 0, NAN), FAST), 1, 0.5);
    assert_near(median(task_of(2, 5, 0, NAN), FAST), 9, 1.5);
}

TEST(a_job_that_stays_far_quicker_is_followed)
{
    for (int c = 0; c < 4; c++) {
        int tasks = c % 2 ? 6 : 1;
        double seconds = c / 2 ? 20 : 0.05;

        reset_model(c);
        for (int run = 1; run <= 14; run++) {
            for (int i = 0; i < tasks; i++)
                observe_rounded(variant_of(1, c % 2 * run, i, NAN), FAST,
                                run <= 10 ? 600 : seconds);
            assert_near(median(variant_of(1, c % 2 * 99, 0, NAN), FAST), run < 14 ? 600 : seconds,
                        run < 14 ? 60 : 1.5);
        }
        assert_nodes_usual();
    }
}
