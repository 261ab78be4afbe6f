#include "pipeline/competition.h"

#include "common/array.h"

static bool has_reserved_any(const struct sx_snapshot *snapshot, const struct sx_job *job,
                             const bool *nodes)
{
    struct sx_ranges reserved = sx_ranges_begin_sorted(job->sched_nodes, snapshot->node_count - 1);

    for (int n; sx_ranges_next(&reserved, &n);)
        if (nodes[n])
            return true;
    return false;
}

static bool may_use_any(const struct sx_snapshot *snapshot, const struct sx_job *job,
                        const bool *nodes)
{
    for (int n = 0; n < snapshot->node_count; n++)
        if (nodes[n] && sx_eligibility_of(snapshot, job->node_mask, n) == SX_ELIGIBLE_NOW)
            return true;
    return false;
}

enum sx_competition sx_competition_find(const struct sx_pipelines *all, int pipeline,
                                        const bool *nodes, double within_s)
{
    const struct sx_snapshot *snapshot = all->snapshot;
    const struct sx_pipeline *own = &all->items[pipeline];
    enum sx_competition found = SX_COMPETITION_NONE;

    if (snapshot->partial)
        return SX_COMPETITION_AHEAD;
    for (int p = 0; p < all->count; p++) {
        for (int j = 0; p != pipeline && j < all->items[p].job_count; j++) {
            const struct sx_job *job = all->items[p].jobs[j];
            double start_s = (double)SX_MAX(job->start, job->expected_start) - snapshot->now;
            bool soon = start_s <= within_s, ahead = sx_pipeline_is_behind(own, job);
            bool blocks =
                ahead && job->state == SX_JOB_READY && start_s <= within_s + own->max_limit_s;
            /* A job that starts later matters only where it has reserved nodes, if those are known.
             */
            bool reservation_only = !soon && *job->sched_nodes && !*job->tasks;

            if ((job->state != SX_JOB_READY && job->state != SX_JOB_WAITING) ||
                job->expected_start >= SX_EXPECTED_NEVER || !(soon || blocks) ||
                (found == SX_COMPETITION_BEHIND && !ahead) ||
                !(reservation_only ? has_reserved_any : may_use_any)(snapshot, job, nodes))
                continue;
            if (ahead)
                return SX_COMPETITION_AHEAD;
            found = SX_COMPETITION_BEHIND;
        }
    }
    return found;
}

bool sx_competition_could_pass(const struct sx_cluster *cluster, int pipeline)
{
    const struct sx_pipelines *all = cluster->all;

    for (int p = 0; p < all->count; p++) {
        for (int j = 0; p != pipeline && j < all->items[p].job_count; j++) {
            const struct sx_job *job = all->items[p].jobs[j];

            if (job->state == SX_JOB_READY && !sx_pipeline_is_behind(&all->items[pipeline], job) &&
                sx_cluster_has_room_anywhere(cluster, job))
                return true;
        }
    }
    return false;
}
