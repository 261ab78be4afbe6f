#include "pipeline/queue.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"

static bool is_ahead(const struct sx_job *job, const struct sx_pipeline *own)
{
    return job->priority != own->priority ? job->priority > own->priority : job->id < own->id;
}

/* A job whose access is unknown may use any host. */
static bool may_use(const struct sx_snapshot *snapshot, int access, int host)
{
    return access < 0 || snapshot->node_masks.text[access][host] == SX_ELIGIBLE_NOW;
}

/* Steps through the hosts that backfill keeps for a job. */
static bool next_claimed(struct sx_indexes *walk, const struct sx_snapshot *snapshot)
{
    return sx_indexes_next(walk) && walk->index < snapshot->node_count;
}

double sx_queue_longest_limit(const struct sx_pipelines *all, int pipeline)
{
    double longest = 0;

    for (int s = all->items[pipeline].first_stage; s >= 0; s = all->stages[s].next)
        for (int j = 0; j < all->stages[s].job_count; j++)
            if (all->stages[s].jobs[j]->state != SX_JOB_RUNNING)
                longest = fmax(longest, sx_job_limit(all->stages[s].jobs[j]));
    return longest;
}

/* In CPU seconds, by its run time on the first host that it may use. */
static double estimate_work(const struct sx_cluster *cluster, const struct sx_job *job)
{
    const struct sx_snapshot *snapshot = cluster->all->snapshot;
    int host = 0;

    while (host < snapshot->node_count && !may_use(snapshot, job->node_mask, host))
        host++;
    if (host == snapshot->node_count)
        return 0;

    struct sx_job_predictor estimator = sx_job_predictor_for(cluster->predictor, job);
    struct sx_estimate estimate = sx_job_predictor_estimate(
        &estimator, SX_MAX(job->task, job->key.first), cluster->nodes[host].spec.type);

    return sx_job_predictor_mean(&estimator, estimate.log) * job->cpus * sx_job_task_count(job);
}

/* Each pipeline asks about all that are ahead of it. */
static double work_of(struct sx_cluster *cluster, const struct sx_job *job)
{
    double *work = &cluster->work[job - cluster->all->snapshot->jobs];

    return *work > 0 ? *work : (*work = estimate_work(cluster, job));
}

static void spread_work(struct sx_cluster *cluster, int access, double work)
{
    const struct sx_snapshot *snapshot = cluster->all->snapshot;
    double slots = 0;

    for (int h = 0; h < snapshot->node_count; h++)
        slots += may_use(snapshot, access, h) ? cluster->nodes[h].spec.slots : 0;
    for (int h = 0; h < snapshot->node_count; h++)
        cluster->nodes[h].queue_wait_s += may_use(snapshot, access, h) ? work / slots : 0;
}

int sx_queue_consider(struct sx_cluster *cluster, int pipeline)
{
    const struct sx_pipelines *all = cluster->all;
    const struct sx_snapshot *snapshot = all->snapshot;
    const struct sx_pipeline *own = &all->items[pipeline];
    double limit = sx_queue_longest_limit(all, pipeline);
    double *work = SX_NEW(work, snapshot->node_masks.count + 1); /* by row of access, plus 1 */

    if (!work)
        return -1;
    sx_cluster_turn_to(cluster, own->uid);
    for (int s = 0; own->priority > 0 && s < all->stage_count; s++) {
        for (int j = 0; all->stages[s].pipeline != pipeline && j < all->stages[s].job_count; j++) {
            const struct sx_job *job = all->stages[s].jobs[j];
            double start = (double)job->expected_start - snapshot->now;

            if (job->state != SX_JOB_READY || !is_ahead(job, own))
                continue;
            for (struct sx_indexes walk = sx_indexes_of_list(job->sched_nodes);
                 next_claimed(&walk, snapshot);)
                cluster->nodes[walk.index].reserved_in_s =
                    fmin(cluster->nodes[walk.index].reserved_in_s, start);
            /* The pipeline's tasks are backfilled before a job that starts late enough. */
            if (start < limit && job->expected_start < SX_EXPECTED_NEVER)
                work[job->node_mask + 1] += work_of(cluster, job);
        }
    }
    for (int access = -1; access < snapshot->node_masks.count; access++)
        if (work[access + 1] > 0)
            spread_work(cluster, access, work[access + 1]);
    free(work);
    return 0;
}

static bool wants_any(const struct sx_snapshot *snapshot, const struct sx_job *job,
                      const bool *hosts, bool by_claim)
{
    for (struct sx_indexes walk = sx_indexes_of_list(job->sched_nodes);
         by_claim && next_claimed(&walk, snapshot);)
        if (hosts[walk.index])
            return true;
    for (int h = 0; !by_claim && h < snapshot->node_count; h++)
        if (hosts[h] && may_use(snapshot, job->node_mask, h))
            return true;
    return false;
}

enum sx_competition sx_queue_competition(const struct sx_cluster *cluster, int pipeline,
                                         const bool *hosts, double seconds)
{
    const struct sx_pipelines *all = cluster->all;
    const struct sx_snapshot *snapshot = all->snapshot;
    double limit = sx_queue_longest_limit(all, pipeline);
    enum sx_competition found = SX_COMPETITION_NONE;

    if (snapshot->partial)
        return SX_COMPETITION_AHEAD;
    for (int s = 0; s < all->stage_count; s++) {
        for (int j = 0; all->stages[s].pipeline != pipeline && j < all->stages[s].job_count; j++) {
            const struct sx_job *job = all->stages[s].jobs[j];
            double start = (double)SX_MAX(job->start, job->expected_start) - snapshot->now;
            bool soon = start <= seconds, ahead = is_ahead(job, &all->items[pipeline]);
            bool closes = ahead && job->state == SX_JOB_READY && start <= seconds + limit;

            if ((job->state != SX_JOB_READY && job->state != SX_JOB_WAITING) ||
                job->expected_start >= SX_EXPECTED_NEVER || !(soon || closes) ||
                (found == SX_COMPETITION_BEHIND && !ahead) ||
                !wants_any(snapshot, job, hosts, !soon && *job->sched_nodes && !*job->tasks))
                continue;
            if (ahead)
                return SX_COMPETITION_AHEAD;
            found = SX_COMPETITION_BEHIND;
        }
    }
    return found;
}

bool sx_queue_is_contested(const struct sx_pipelines *all, int pipeline)
{
    for (int p = 0; p < all->count; p++)
        if (p != pipeline && all->items[p].priority > 0)
            return true;
    return false;
}
