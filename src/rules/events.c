#include "common/array.h"
#include "rules/backoff.h"
#include "rules/cycle_timer.h"
#include "rules/starts.h"

/* What happens to jobs between passes. This runs inside the controller's own work, so it does
 * little, and uses only the controller's brief functions. */

/* A pipeline's jobs are submitted one after another. The cycle waits this long for the rest. */
#define SUBMISSION_GAP_SECONDS 0.15

/* Whether a job has been given a first lease that no plan or release has dealt with. Counts it as
 * dealt with. */
static bool take_first_leases(struct sx_cycle_timer *timer)
{
    bool any = timer->leases > timer->leases_handled;

    timer->leases_handled = timer->leases;
    return any;
}

int64_t sx_rules_job_submitted(const struct sx_rules *rules, struct sx_cycle_timer *timer,
                               struct sx_rules_time now, const struct sx_rules_new_job *job)
{
    bool grouped = !job->in_pipeline && job->next_job_s > 0 && !timer->throttled &&
                   !sx_job_scan_omits_grouped(&rules->scan, job->uid);
    bool scanned = grouped || (job->in_pipeline && !sx_job_scan_omits(&rules->scan, job->uid));
    bool needs_plan = job->planned && job->eligible;

    /* Whether the job will preempt is not known yet, and one that will must not be held at all. */
    if (needs_plan && scanned && !job->may_preempt && rules->plan && !timer->throttled) {
        timer->leases++;
        if (grouped)
            sx_cycle_timer_await_group(timer, now.steady, job->next_job_s);
        else
            sx_cycle_timer_request_cycle(timer, now.steady, SUBMISSION_GAP_SECONDS);
        return now.wall + SX_FIRST_LEASE_SECONDS;
    }
    /* It could take the idle nodes beside which tasks are held. */
    if (job->eligible && (take_first_leases(timer) || job->uses_watched_nodes))
        timer->release_requested = true;
    if (scanned && (!grouped || rules->plan))
        sx_cycle_timer_request_cycle(timer, now.steady,
                                     needs_plan && !grouped ? 0 : SUBMISSION_GAP_SECONDS);
    return 0;
}

void sx_rules_job_modified(struct sx_rules *rules, struct sx_cycle_timer *timer,
                           struct sx_rules_time now, void *job, bool holds)
{
    struct sx_controller_job facts = SX_CONTROL(rules, job, job);

    rules->now = now;
    /* A job that is released from a hold, say, is as good as new. */
    if (facts.pending && !holds && rules->watching && !sx_tracked_job_find(rules, facts.job_id))
        timer->release_requested = true;

    struct sx_tracked_job *tracked = sx_tracked_job_track_lease(rules, job);

    if (!tracked && rules->plan && facts.pending)
        tracked = sx_tracked_job_get(rules, &facts);
    if (!tracked)
        return;
    sx_tracked_job_restore(rules, tracked, job);
    tracked->modified_seq = SX_MAX(rules->snapshot_seq, 1);
    tracked->arrival_seq = 0;
    sx_cycle_timer_request_cycle(timer, now.steady, 0);
}

/* scontrol top calls no plugin, so the plan may not know of it yet. */
static void back_off_if_reordered(struct sx_rules *rules)
{
    bool reordered = false;

    for (const struct sx_tracked_job *tracked = rules->tracked; tracked;
         tracked = tracked->hh.next) {
        struct sx_controller_job job;

        if (tracked->pass_seq == rules->pass_seq && sx_rules_managed_job(rules, tracked, &job) &&
            tracked->precedence != job.precedence) {
            sx_backoff_add(&rules->backoffs, tracked->id, rules->now.wall);
            reordered = true;
        }
    }
    if (reordered)
        sx_rules_release_tracked(rules);
}

/* If a job's end frees more CPUs than the standby tasks can use, the stage is not held: other users
 * would take the CPUs. Slurm then picks its tasks in index order. */
static bool exceeds_standby(const struct sx_rules *rules, const struct sx_active_plan_stage *stage,
                            int freed_cpus)
{
    return stage->given.standby_overflow && sx_rules_is_unheld(rules, stage) &&
           freed_cpus > SX_MAX_STANDBYS_PER_TYPE * stage->cpus;
}

static bool is_standby_for(const struct sx_active_plan *plan,
                           const struct sx_active_plan_placement *placement, int node)
{
    const struct sx_node *nodes = plan->snapshot.nodes;

    return placement->given.action >= SX_PLACEMENT_STANDBY &&
           placement->stage->node_mask[node] == SX_ELIGIBLE_NOW &&
           !strcmp(nodes[placement->given.node].type_id, nodes[node].type_id);
}

/* Lets each pipeline's next tasks compete for the node's freed CPUs. */
static void take_standbys(struct sx_rules *rules, int node, const struct sx_rules_ended_job *ended)
{
    int64_t pipeline = 0;
    int cpus_left = 0;

    for (int i = 0; i < rules->plan->placement_count; i++) {
        struct sx_active_plan_placement *placement = &rules->plan->placements[i];
        bool early = placement->given.action == SX_PLACEMENT_STANDBY_EARLY;

        if (placement->stage->given.pipeline != pipeline) {
            pipeline = placement->stage->given.pipeline;
            cpus_left = ended->cpus / ended->node_count;
        }
        if ((cpus_left <= 0 && !early) || !is_standby_for(rules->plan, placement, node) ||
            exceeds_standby(rules, placement->stage, ended->cpus))
            continue;

        struct sx_tracked_job *tracked = sx_tracked_job_find(rules, placement->job_id);
        struct sx_controller_job facts;
        void *job =
            tracked && !tracked->starting ? sx_rules_managed_job(rules, tracked, &facts) : NULL;

        if (!job)
            continue;
        cpus_left -= early ? 0 : facts.cpus;
        placement->given.action = SX_PLACEMENT_START;
        placement->given.node = node;
        placement->taken_seq = rules->snapshot_seq;
        placement->stage->starting = true;
        sx_tracked_job_restore(rules, tracked, job);
        sx_starts_pin(rules, tracked, job, placement);
    }
}

/* Keeps from Slurm the tasks that the next plan is to place. Any job of the same user may have been
 * the parent of a task that is not ready. */
static void hold_for_next_plan(struct sx_rules *rules, uint32_t uid)
{
    for (struct sx_tracked_job *tracked = rules->tracked; tracked; tracked = tracked->hh.next) {
        const struct sx_controller_override *override = &tracked->override;
        const struct sx_active_plan_stage *stage = sx_active_plan_stage(rules->plan, tracked->id);

        if (!stage || tracked->starting)
            continue;

        bool hold = override->ready ? !override->leased && !sx_rules_is_unheld(rules, stage) &&
                                          (!override->pinned || stage->starting)
                                    : tracked->uid == uid &&
                                          (!rules->plan->snapshot.throttled || stage->starting);
        struct sx_controller_job facts;
        void *job = hold ? sx_rules_managed_job(rules, tracked, &facts) : NULL;

        if (job && !override->ready)
            tracked->parent_end = rules->now.steady;
        if (job && !override->leased) {
            sx_tracked_job_restore(rules, tracked, job);
            sx_tracked_job_lease(rules, tracked, job, facts.begin_time);
        }
    }
}

static void use_freed_nodes(struct sx_rules *rules, const struct sx_rules_ended_job *ended)
{
    struct sx_active_plan *plan = rules->plan;

    back_off_if_reordered(rules);
    for (int i = 0, used = 0; i < ended->node_count; i++) {
        int node = ended->nodes[i];

        if (node >= plan->snapshot.node_count || !sx_rules_is_same_node(rules, node))
            continue;
        while (rules->freed_count <= node)
            if (!SX_PUSH(rules->freed_seq, rules->freed_count))
                return;
        rules->freed_seq[node] = rules->snapshot_seq;
        if (used++ < SX_MAX_STANDBYS_PER_TYPE)
            take_standbys(rules, node, ended);
    }
    for (int s = 0; s < plan->stage_count; s++)
        if (!exceeds_standby(rules, &plan->stages[s], ended->cpus))
            sx_rules_check_freed_nodes(rules, &plan->stages[s]);
    hold_for_next_plan(rules, ended->uid);
}

void sx_rules_job_ended(struct sx_rules *rules, struct sx_cycle_timer *timer,
                        struct sx_rules_time now, const struct sx_rules_ended_job *job)
{
    /* A refresh ends a job whose dependency can never be met. */
    if (!rules->in_pass && rules->plan && job->node_count > 0) {
        rules->now = now;
        use_freed_nodes(rules, job);
    }
    if (rules->tracked)
        sx_cycle_timer_request_cycle(timer, now.steady, 0);
}
