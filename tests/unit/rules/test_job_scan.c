#include "test.h"

#include "rules/job_scan.h"

static void add_jobs(struct sx_job_scan *scan, enum sx_job_scan_class class, uint32_t uid,
                     int count)
{
    for (int i = 0; i < count; i++)
        sx_job_scan_add(scan, &(struct sx_job_scan_item){.class = class, .uid = uid});
}

TEST(the_users_with_the_most_pipeline_jobs_are_left_out_first)
{
    struct sx_job_scan scan = {0};

    assert_true(sx_job_scan_begin(&scan, 9000));
    add_jobs(&scan, SX_JOB_SCAN_PIPELINE, 1, 1400);
    add_jobs(&scan, SX_JOB_SCAN_PIPELINE, 2, 4000);
    add_jobs(&scan, SX_JOB_SCAN_PIPELINE, 3, 1700);
    add_jobs(&scan, SX_JOB_SCAN_ACTIVE, 2, 5);
    sx_job_scan_end(&scan);
    assert_int_equal(scan.count, 1405);
    assert_false(sx_job_scan_omits(&scan, 1));
    assert_true(sx_job_scan_omits(&scan, 2) && sx_job_scan_omits(&scan, 3));
    assert_true(scan.partial);
    sx_job_scan_clear(&scan);
}

TEST(a_scan_keeps_to_its_limits)
{
    static const struct {
        enum sx_job_scan_class class;
        int added, listed;
        bool partial, failed, allows_tests;
    } cases[] = {
        {SX_JOB_SCAN_INDEPENDENT, 500, 500, false, false, true},
        {SX_JOB_SCAN_INDEPENDENT, 501, 500, true, false, false},
        {SX_JOB_SCAN_PIPELINE, 3000, 3000, false, false, true},
        {SX_JOB_SCAN_PIPELINE, 3001, 0, true, false, false},
        {SX_JOB_SCAN_ACTIVE, 1000, 1000, false, false, true},
        {SX_JOB_SCAN_ACTIVE, 8000, 8000, false, false, false},
        {SX_JOB_SCAN_ACTIVE, 8001, 0, false, true, false},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_job_scan scan = {0};

        assert_true(sx_job_scan_begin(&scan, cases[i].added));
        add_jobs(&scan, cases[i].class, 1, cases[i].added);
        sx_job_scan_end(&scan);
        assert_int_equal(scan.count, cases[i].listed);
        assert_int_equal(scan.partial, cases[i].partial);
        assert_int_equal(scan.failed, cases[i].failed);
        assert_int_equal(sx_job_scan_allows_tests(&scan), cases[i].allows_tests);
        sx_job_scan_clear(&scan);
    }
}

static void add_loop(struct sx_job_scan *scan, uint32_t uid, int count)
{
    for (int i = 0; i < count; i++)
        add_jobs(scan,
                 sx_job_scan_takes_grouped(scan, uid) ? SX_JOB_SCAN_GROUPED
                                                      : SX_JOB_SCAN_INDEPENDENT,
                 uid, 1);
}

TEST(thousands_of_plain_jobs_are_listed_as_ever_and_leave_room_for_other_loops)
{
    struct sx_job_scan scan = {0};

    assert_true(sx_job_scan_begin(&scan, 9000));
    add_loop(&scan, 1, 5000);
    add_loop(&scan, 2, 20);
    sx_job_scan_end(&scan);
    assert_int_equal(scan.count, 520);
    for (int i = 0; i < scan.count; i++)
        assert_int_equal(scan.items[i].class == SX_JOB_SCAN_GROUPED, scan.items[i].uid == 2);
    assert_true(sx_job_scan_omits_grouped(&scan, 1) && scan.partial);
    assert_false(sx_job_scan_omits_grouped(&scan, 2) || sx_job_scan_omits(&scan, 1));
    sx_job_scan_clear(&scan);
}

TEST(of_too_many_loops_the_largest_are_left_out)
{
    struct sx_job_scan scan = {0};

    assert_true(sx_job_scan_begin(&scan, 9000));
    add_loop(&scan, 1, 400);
    add_loop(&scan, 2, 450);
    add_loop(&scan, 3, 300);
    sx_job_scan_end(&scan);
    assert_int_equal(scan.grouped_count, 700);
    assert_true(sx_job_scan_omits_grouped(&scan, 2));
    sx_job_scan_clear(&scan);
}
