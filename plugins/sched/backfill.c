#include "plugins/sched/backfill.h"

#include <stdlib.h>

#include "common/array.h"
#include "job/snapshot.h"

static struct {
    int interval_s, resolution_s, window_s;
} params;

static int param(const char *name, int otherwise)
{
    const char *found = xstrcasestr(slurm_conf.sched_params, name);

    return found ? (int)SX_MIN(strtol(found + strlen(name), NULL, 10), 1000000) : otherwise;
}

void sx_backfill_read_params(void)
{
    params.interval_s = param("bf_interval=", 30);
    params.resolution_s = SX_MAX(param("bf_resolution=", 60), 1);
    params.window_s = 60 * SX_MAX(param("bf_window=", 1440), 1);
}

int sx_backfill_interval_s(void)
{
    return params.interval_s;
}

static struct sx_backfill_estimate estimate_of(time_t start, char *nodes)
{
    struct sx_backfill_estimate estimate = {start / params.resolution_s * params.resolution_s};

    if (start > time(NULL) + params.window_s)
        estimate.start = SX_EXPECTED_NEVER;
    else if (start > 0 && nodes)
        sx_compat_parse_nodes(nodes, &estimate.nodes);
    return estimate;
}

struct sx_backfill_estimate sx_backfill_recorded(job_record_t *job)
{
    return estimate_of(job->start_time, job->sched_nodes);
}

/* Slurm's test takes the first partition that fits, the full time limit and the preferred features,
 * where backfill looks for the earliest start. It also divides by the partition's CPUs. */
static bool is_testable(const job_record_t *job)
{
    return !job->part_ptr_list && !job->time_min && !job->details->prefer && job->part_ptr &&
           job->part_ptr->node_bitmap && job->part_ptr->total_cpus > 0;
}

struct sx_backfill_estimate sx_backfill_will_run(job_record_t *job)
{
    struct sx_backfill_estimate estimate = {0};

    if (!is_testable(job))
        return estimate;
    if (job->details->min_nodes >
        (uint32_t)bit_overlap(job->part_ptr->node_bitmap, avail_node_bitmap))
        return (struct sx_backfill_estimate){SX_EXPECTED_NEVER};

    will_run_response_msg_t *answer = NULL;
    time_t recorded = job->start_time;
    uint32_t priority = job->priority;

    /* Otherwise Slurm adds a guess for the jobs ahead, and never answers less than last time. */
    job->priority = NO_VAL - 1;
    job->start_time = 0;
    if (job_start_data(job, &answer) == SLURM_SUCCESS && answer) {
        /* A job that could start now holds no reservation, only its place in the queue. */
        estimate = answer->start_time > time(NULL)
                       ? estimate_of(answer->start_time, answer->node_list)
                       : (struct sx_backfill_estimate){answer->start_time};
    }
    job->priority = priority;
    job->start_time = recorded;
    slurm_free_will_run_response_msg(answer);
    return estimate;
}
