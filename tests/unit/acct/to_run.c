#include "test.h"

#include <stdio.h>
#include <unistd.h>

#include "acct/read.h"
#include "acct/to_run.h"

#define HEADER "JobID|JobIDRaw|UID|State|Start|End|Elapsed|AllocCPUS|NNodes|NodeList|JobName\n"

static struct sx_acct_jobs read_dump(const char *text)
{
    struct sx_acct_jobs jobs = {0};
    struct sx_error err;
    FILE *file = tmpfile();

    require(file && fputs(text, file) >= 0 && fseek(file, 0, SEEK_SET) == 0);

    struct sx_linereader *lines = sx_linereader_adopt(dup(fileno(file)), &err);

    require(lines && sx_acct_read(&jobs, lines, &(struct sx_acct_read_opts){0}, &err) == 0);
    sx_linereader_close(lines);
    fclose(file);
    return jobs;
}

TEST(a_record_becomes_the_run_that_the_plugin_would_have_reported)
{
    struct sx_acct_jobs jobs =
        read_dump(HEADER "7_3|12|1000|TIMEOUT|1700000000|1700000100|00:01:00|8|3|n[07-08],m1|map1\n"
                         "20+1|25|1000|COMPLETED||1700000100|00:01:00|1||n1|map2\n"
                         "JobID|UID|State|Elapsed\n30+2|1000|FAILED|00:00:10\n" HEADER
                         "40|40|0|FAILED|1700000000|1700000000|00:00:00|1|1|n1|crash\n");
    struct sx_run runs[4];
    char nodes[4][SX_ACCT_MAX_NODE_NAME];

    for (int i = 0; i < SX_COUNT(runs); i++)
        require(sx_acct_to_run(&jobs.items[i], &runs[i], nodes[i]) == 0);
    assert_true(runs[0].id == 7 && runs[0].task == 3 && runs[0].state == SX_STATE_TIMEOUT);
    assert_true(runs[0].uid == 1000 && runs[0].nodes == 3 && runs[0].cpus == 8);
    assert_true(runs[0].end == 1700000100 && runs[0].seconds == 60);
    assert_string_equal(runs[0].node, "n07");
    assert_true(runs[1].id == 25 && runs[1].start == 1700000040 && runs[1].nodes == 1);
    assert_true(runs[1].key.kind != 0 && runs[1].key.kind == runs[0].key.kind);
    assert_true(runs[2].id == 32 && runs[2].start == 0 && runs[2].end == 10);
    assert_true(runs[2].key.kind == 0 && !*runs[2].name && !*runs[2].node);
    assert_true(runs[3].seconds == 0 && runs[3].key.kind != runs[0].key.kind);
    sx_acct_jobs_clear(&jobs);
}

TEST(a_record_of_no_finished_run_is_refused)
{
    struct sx_acct_jobs jobs =
        read_dump(HEADER "1|1||COMPLETED|1700000000|1700000060|00:01:00|1|1|n1|no uid\n"
                         "2|2|0|RUNNING|1700000000|Unknown|00:01:00|1|1|n1|running\n"
                         "3|3|0||1700000000|1700000060|00:01:00|1|1|n1|no state\n"
                         "4|4|0|CANCELLED|1700000000|1700000000|00:00:00|0|1|None assigned|x\n");
    char node[SX_ACCT_MAX_NODE_NAME];
    struct sx_run run;

    assert_int_equal(jobs.count, 4);
    for (int i = 0; i < jobs.count; i++)
        assert_true(sx_acct_to_run(&jobs.items[i], &run, node) < 0 &&
                    errno == (i == 0 ? ENOENT : ENODATA));
    sx_acct_jobs_clear(&jobs);
}

/* Before 23.02, numbers are bare, and Slurm's NO_VAL stands for none. */
TEST(the_older_json_gives_a_run_too)
{
    struct sx_acct_jobs jobs =
        read_dump("{\"meta\": {}, \"jobs\": [{\"job_id\": 12, \"name\": \"map\", \"nodes\": \"n1\","
                  " \"array\": {\"job_id\": 7, \"task_id\": 3}, \"het\": {\"job_id\": 0},"
                  " \"state\": {\"current\": \"COMPLETED\"}, \"time\": {\"elapsed\": 60,"
                  " \"start\": 1700000000, \"end\": 1700000060, \"limit\": 4294967294}}]}");
    char node[SX_ACCT_MAX_NODE_NAME];
    struct sx_run run;

    require(jobs.count == 1);
    jobs.items->uid = 1000;
    require(sx_acct_to_run(jobs.items, &run, node) == 0);
    assert_true(run.id == 7 && run.task == 3 && run.seconds == 60 && run.start == 1700000000);
    assert_true(isnan(sx_acct_job_time_efficiency(jobs.items)));
    sx_acct_jobs_clear(&jobs);
}
