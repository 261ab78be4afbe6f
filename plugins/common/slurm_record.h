#ifndef SEXTANT_PLUGINS_COMMON_SLURM_RECORD_H
#define SEXTANT_PLUGINS_COMMON_SLURM_RECORD_H

#include "job/node_type.h"
#include "job/resources.h"
#include "plugins/common/compat.h"

/* Slurm's records in Sextant's terms. None of this walks a Slurm list, so it is safe wherever a
 * job may end. */

/* Writes the id of the node's type, before any refinement. */
void sx_slurm_type_id(const node_record_t *node, char id[SX_MAX_TYPE_ID]);

/* What the job asked for. */
struct sx_resources sx_slurm_resources(const job_record_t *job);

/* The partition that it runs in, or else its first. */
static inline const char *sx_slurm_partition(const job_record_t *job)
{
    return job->part_ptr && job->part_ptr->name ? job->part_ptr->name : "";
}

static inline int64_t sx_slurm_job_id(const job_record_t *job)
{
    return job->array_job_id ? job->array_job_id : job->job_id;
}

static inline int sx_slurm_task_id(const job_record_t *job)
{
    return job->array_task_id == NO_VAL ? -1 : (int)job->array_task_id;
}

/* Whether this one record stands for an array's many pending tasks. */
static inline bool sx_slurm_is_meta_record(const job_record_t *job)
{
    return job->array_task_id == NO_VAL && job->array_recs && job->array_recs->task_id_bitmap;
}

/* The time limit in seconds, with the partition's default; or 0 for none. */
static inline int64_t sx_slurm_time_limit_s(const job_record_t *job)
{
    uint32_t minutes = job->time_limit;

    if (minutes == NO_VAL && job->part_ptr)
        minutes = job->part_ptr->default_time != NO_VAL ? job->part_ptr->default_time
                                                        : job->part_ptr->max_time;
    return minutes >= NO_VAL ? 0 : 60 * (int64_t)minutes;
}

/* Slurm's queue is sorted by the partition's tier, and then by priority. 0 for a held job. */
static inline int64_t sx_slurm_priority(const job_record_t *job)
{
    int64_t tier = job->priority && job->part_ptr ? job->part_ptr->priority_tier : 0;

    return tier << 32 | job->priority;
}

/* What people have done to the job's priority: by --nice, scontrol top, or setting it. */
static inline int64_t sx_slurm_manual_priority(const job_record_t *job)
{
    return job->direct_set_prio ? (int64_t)1 << 32 | job->priority
                                : (int64_t)NICE_OFFSET - job->details->nice;
}

/* Whether, when Slurm last looked, nothing but nodes and the queue kept the job pending. */
static inline bool sx_slurm_waits_for_nodes(const job_record_t *job)
{
    return job->state_reason == WAIT_NO_REASON || job->state_reason == WAIT_RESOURCES ||
           job->state_reason == WAIT_PRIORITY || job->state_reason == WAIT_NODE_NOT_AVAIL;
}

/* The node at an index of a bitmap, or NULL. */
static inline node_record_t *sx_slurm_node(int index)
{
    return index >= 0 && index < node_record_count ? node_record_table_ptr[index] : NULL;
}

#endif
