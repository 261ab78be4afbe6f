#include "store/runs.h"

#include "fixture.h"

static int keep_run(struct sx_run *run, void *last)
{
    assert_string_equal(run->node, "n1");
    *(struct sx_run *)last = *run;
    return 0;
}

/* Of a table that has so many. Its text is no longer valid. */
static struct sx_run last_run(struct sx_store *store, int count)
{
    struct sx_run run = {0};

    assert_int_equal(sx_store_each_run(store, keep_run, &run, NULL), count);
    assert_int_equal(sx_store_run_count(store), count);
    return run;
}

static void add(struct sx_store *store, struct sx_run run, int added, bool is_new)
{
    assert_int_equal(sx_store_add_run(store, &run, NULL), added);
    assert_int_equal(run.is_new, is_new);
}

STORE_TEST(a_run_comes_back_with_what_the_model_added)
{
    struct sx_run run = store_run(7, 3, 1000);

    run.state = SX_STATE_TIMEOUT;
    run.input_bytes = 5e9;
    add(*state, run, 1, true);
    assert_true(isnan(last_run(*state, 1).imputed_s));
    run.node_effect = 0.25;
    run.imputed_s = 90;
    require(sx_store_update_run(*state, &run, NULL) == 1);

    struct sx_run read = last_run(*state, 1);

    assert_true(read.id == 7 && read.task == 3 && read.uid == 1000 && read.nodes == 1);
    assert_memory_equal(&read.key, &run.key, sizeof(run.key));
    assert_int_equal(read.state, SX_STATE_TIMEOUT);
    assert_true(read.start == 1000 && read.end == 1060 && read.seconds == 60 && read.seen == 1060);
    assert_true(read.input_bytes == 5e9 && read.node_effect == 0.25 && read.imputed_s == 90);
}

STORE_TEST(a_run_has_one_row_for_each_start)
{
    add(*state, store_run(7, 0, 1000), 1, true);
    add(*state, store_run(7, 0, 1000), 0, false);
    add(*state, store_run(7, 0, 2000), 1, true);
    assert_near(last_run(*state, 2).start, 2000, 0);
}

STORE_TEST(a_restart_within_a_second_replaces_the_requeued_run)
{
    struct sx_run requeued = store_run(7, 0, 1000);

    requeued.state = SX_STATE_REQUEUED;
    requeued.end = 1000.4;
    add(*state, requeued, 1, true);
    add(*state, store_run(7, 0, 1000), 0, true);
    add(*state, requeued, 0, false);
    assert_int_equal(last_run(*state, 1).state, SX_STATE_COMPLETED);
}

STORE_TEST(a_late_report_corrects_the_kind_of_a_recovered_run)
{
    struct sx_run recovered = store_run(7, 0, 1000);

    recovered.source = SX_RUN_RECOVERED;
    recovered.key = (struct sx_job_key){.kind = 13, .name_hash = 13};
    add(*state, recovered, 1, true);
    add(*state, store_run(7, 0, 1000), 0, true);
    add(*state, recovered, 0, false);
    assert_int_equal(last_run(*state, 1).key.kind, 11);
}

STORE_TEST(a_late_run_ages_no_later_than_its_kinds_next)
{
    struct sx_run late = store_run(6, 0, 500);

    late.seen = 9000;
    add(*state, store_run(7, 0, 1000), 1, true);
    add(*state, late, 1, true);
    assert_near(last_run(*state, 2).seen, 1060, 0);
}

STORE_TEST(a_rollback_takes_back_its_runs)
{
    add(*state, store_run(7, 0, 1000), 1, true);
    require(sx_store_begin(*state, NULL) == 0);
    add(*state, store_run(8, 0, 1000), 1, true);
    assert_int_equal(sx_store_end(*state, -1, NULL), -1);
    assert_int_equal(last_run(*state, 1).id, 7);
}

STORE_TEST(a_read_only_store_refuses_runs_and_says_so)
{
    struct sx_run run = store_run(7, 0, 1000);

    sx_store_set_read_only(*state, true);
    assert_int_equal(sx_store_add_run(*state, &run, NULL), -1);
    assert_non_null(sx_store_fault(*state));
    sx_store_set_read_only(*state, false);
    add(*state, run, 1, true);
}

STORE_TEST(the_last_run_of_a_task_is_found_unless_it_was_cancelled)
{
    struct sx_run cancelled = store_run(7, 0, 3000), found = {0};
    struct sx_run wanted = {.id = 7, .uid = 1000};

    cancelled.state = SX_STATE_CANCELLED;
    add(*state, store_run(7, 0, 2000), 1, true);
    add(*state, store_run(7, 0, 1000), 1, true);
    add(*state, cancelled, 1, true);
    assert_int_equal(sx_store_find_run(*state, &wanted, keep_run, &found, NULL), 1);
    assert_near(found.end, 2060, 0);
    wanted.end = 2060;
    assert_int_equal(sx_store_find_run(*state, &wanted, keep_run, &found, NULL), 0);
}

STORE_TEST(a_purge_goes_in_steps_and_tells_how_many_runs_still_count)
{
    int left = -1;

    for (int i = 0; i < 160; i++) {
        struct sx_run run = store_run(i, 0, i);

        run.state = i % 2 ? SX_STATE_FAILED : SX_STATE_TIMEOUT;
        add(*state, run, 1, true);
    }
    assert_int_equal(sx_store_purge(*state, 60 + 150, store_note_left, &left, NULL), 100);
    assert_int_equal(sx_store_purge(*state, 60 + 150, store_note_left, &left, NULL), 50);
    assert_int_equal(left, 5);
    assert_int_equal(last_run(*state, 10).id, 159);
}
