#include "pipeline/node_wait.h"

#include <stdlib.h>

#include "common/array.h"

/* Beyond so many jobs in a cycle, a job's run time on one node type stands for all types. */
enum {
    MAX_DETAILED_JOBS = 200
};

/* Slurm powers a node up for a job that waits. */
static bool serves(const struct sx_snapshot *snapshot, int node_mask, int node)
{
    int eligibility = sx_eligibility_of(snapshot, node_mask, node);

    return !snapshot->nodes[node].unavailable &&
           (eligibility == SX_ELIGIBLE_NOW || eligibility == SX_ELIGIBLE_POWERED_DOWN);
}

static double *slots_by_type(const struct sx_cluster *cluster, int node_mask)
{
    return &cluster->slots[(size_t)(node_mask + 1) * cluster->type_count];
}

static int create_caches(struct sx_cluster *cluster)
{
    const struct sx_snapshot *snapshot = cluster->all->snapshot;

    if ((!cluster->service_s && !SX_NEW(cluster->service_s, snapshot->job_count)) ||
        !SX_NEW(cluster->slots, (size_t)(snapshot->node_masks.count + 1) * cluster->type_count))
        return -1;
    for (int mask = -1; mask < snapshot->node_masks.count; mask++)
        for (int n = 0; n < snapshot->node_count; n++)
            if (serves(snapshot, mask, n))
                slots_by_type(cluster, mask)[cluster->nodes[n].spec.type] +=
                    cluster->nodes[n].spec.slots;
    return 0;
}

/* Seconds for which the job's tasks would keep all nodes busy that they may use. */
static double service_time(struct sx_cluster *cluster, const struct sx_job *job)
{
    double *service_s = &cluster->service_s[job - cluster->all->snapshot->jobs];

    if (*service_s > 0)
        return *service_s;

    struct sx_job_predictor predictor = sx_job_predictor_for(cluster->predictor, job);
    const double *slots = slots_by_type(cluster, job->node_mask);
    bool detailed = cluster->served_count++ < MAX_DETAILED_JOBS;
    int task = SX_MAX(job->task, job->key.first);
    double tasks_per_s = 0, mean_s = 0;

    for (int type = 0; type < cluster->type_count; type++) {
        if (slots[type] == 0)
            continue;
        if (detailed || mean_s == 0)
            mean_s = sx_job_predictor_mean(&predictor,
                                           sx_job_predictor_estimate(&predictor, task, type).log);
        tasks_per_s += slots[type] / SX_MAX(job->cpus, 1) / mean_s;
    }
    return *service_s = tasks_per_s > 0 ? sx_job_task_count(job) / tasks_per_s : 0;
}

/* Notes the reservation of a job that is ahead of the pipeline, and returns whether the pipeline
 * must wait for it. Its tasks are backfilled before a job that starts late enough. */
static bool delays(struct sx_cluster *cluster, const struct sx_job *job,
                   const struct sx_pipeline *own)
{
    const struct sx_snapshot *snapshot = cluster->all->snapshot;
    struct sx_ranges reserved = sx_ranges_begin_sorted(job->sched_nodes, snapshot->node_count - 1);
    double start_s = (double)job->expected_start - snapshot->now;

    for (int n; sx_ranges_next(&reserved, &n);)
        cluster->nodes[n].reserved_in_s = fmin(cluster->nodes[n].reserved_in_s, start_s);
    return start_s < own->max_limit_s && job->expected_start < SX_EXPECTED_NEVER;
}

int sx_node_wait_update(struct sx_cluster *cluster, int pipeline)
{
    const struct sx_pipelines *all = cluster->all;
    const struct sx_snapshot *snapshot = all->snapshot;
    bool is_new = pipeline == SX_NEW_JOB;
    const struct sx_pipeline *own = is_new ? NULL : &all->items[pipeline];
    double *ahead_s; /* by node mask, plus 1 */

    for (int n = 0; n < snapshot->node_count; n++) {
        cluster->nodes[n].queue_wait_s = 0;
        cluster->nodes[n].reserved_in_s = INFINITY;
    }
    if (!is_new && (own->priority <= 0 || !own->contested))
        return 0;
    if ((!cluster->slots && create_caches(cluster) < 0) ||
        !SX_NEW(ahead_s, snapshot->node_masks.count + 1))
        return -1;
    for (int p = 0; p < all->count; p++) {
        for (int j = 0; p != pipeline && j < all->items[p].job_count; j++) {
            const struct sx_job *job = all->items[p].jobs[j];

            if (job->state == SX_JOB_READY &&
                (is_new || (sx_pipeline_is_behind(own, job) && delays(cluster, job, own))))
                ahead_s[job->node_mask + 1] += service_time(cluster, job);
        }
    }
    for (int mask = -1; mask < snapshot->node_masks.count; mask++)
        for (int n = 0; ahead_s[mask + 1] > 0 && n < snapshot->node_count; n++)
            cluster->nodes[n].queue_wait_s += serves(snapshot, mask, n) ? ahead_s[mask + 1] : 0;
    free(ahead_s);
    return 0;
}

struct sx_node_wait sx_node_wait_of(struct sx_cluster *cluster, int node)
{
    const struct sx_cluster_node *state = &cluster->nodes[node];
    struct sx_node_wait wait = {.next_free_s = state->alloc_count > 0 ? INFINITY : 0,
                                .queue_wait_s = state->queue_wait_s};

    for (int i = state->first_alloc; i >= 0; i = cluster->allocs[i].next) {
        double remaining_s = sx_cluster_predict_alloc(cluster, i, node)->remaining_s;

        wait.next_free_s = fmin(wait.next_free_s, remaining_s);
        wait.next_idle_s = fmax(wait.next_idle_s, remaining_s);
    }
    return wait;
}
