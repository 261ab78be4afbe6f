#include "fixture.h"

#include "store/catchup.h"
#include "store/runs_accounting.h"

static int count_tasks(void *row, void *tasks)
{
    *(int *)tasks += ((const struct sx_store_unscored *)row)->tasks;
    return 0;
}

static int unscored_tasks(struct sx_store *store)
{
    int tasks = 0;

    require(sx_store_each_unscored(store, count_tasks, &tasks, NULL) >= 0);
    return tasks;
}

STORE_TEST(a_run_is_scored_once_and_compared_with_other_jobs_of_its_kind)
{
    struct sx_run runs[] = {store_run(1, 0, 100), store_run(1, 1, 100), store_run(2, 0, 200)};
    struct sx_run run = {.id = 2, .task = 0, .start = 200};
    double best_s;

    runs[1].seconds = runs[2].seconds = 5;
    for (int i = 0; i < SX_COUNT(runs); i++) {
        runs[i].unscored = true;
        runs[i].node_effect = 0.25;
        require(sx_store_add_run(*state, &runs[i], NULL) == 1 &&
                sx_store_update_run(*state, &runs[i], NULL) == 1);
    }
    require(sx_store_read_for_score(*state, &run, &best_s, NULL) == 1);
    assert_true(best_s == 60 && run.key.kind == 11 && run.node_effect == 0.25);
    require(sx_store_set_score(*state, &run, &(struct sx_store_score){.score = 1}, NULL) >= 0);
    require(sx_store_read_for_score(*state, &run, &best_s, NULL) == 1);
    assert_true(isnan(run.node_effect));
    assert_int_equal(unscored_tasks(*state), 2);
    require(sx_store_skip_scores(*state, 1, NULL) >= 0);
    assert_int_equal(unscored_tasks(*state), 0);
}

STORE_TEST(a_missed_task_takes_the_key_of_its_array)
{
    struct sx_run reported = store_run(1, 0, 100), resized = store_run(1, 0, 130);
    struct sx_run missed = store_run(1, 1, 100);

    require(sx_store_add_run(*state, &reported, NULL) == 1);
    resized.end = reported.end;
    assert_int_equal(sx_store_identify_missed_run(*state, &resized, NULL), 0);
    missed.key = (struct sx_job_key){.kind = 13, .name_hash = 13};
    assert_int_equal(sx_store_identify_missed_run(*state, &missed, NULL), 1);
    assert_true(missed.key.kind == 11 && missed.key.exact_hash == 15);
}

STORE_TEST(a_mark_that_was_rewound_is_not_moved_on)
{
    double mark;

    require(sx_store_set_mark(*state, 100, 0, NULL) == 0);
    require(sx_store_set_mark(*state, 300, 200, NULL) == 0);
    assert_true(sx_store_read_mark(*state, &mark, NULL) == 0 && mark == 100);
    require(sx_store_set_mark(*state, 300, 100, NULL) == 0);
    assert_true(sx_store_read_mark(*state, &mark, NULL) == 0 && mark == 300);
}
