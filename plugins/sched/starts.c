#include "plugins/sched/starts.h"

#include "common/array.h"
#include "common/clock.h"
#include "plugins/common/slurm_record.h"
#include "plugins/sched/eligibility.h"
#include "plugins/sched/direct_start.h"
#include "plugins/sched/backoff.h"

/* Seconds until an order to start counts as refused: with nothing in its way, and at most. */
#define PATIENCE 3.0
#define MOST_PATIENCE 40.0

/* Seconds that the main scheduler has to start a task, before the plugin tries. */
#define MAIN_SCHEDULER_SECONDS 0.2

/* A pin waits for backfill only if the task runs for so many of its intervals: should backfill
 * refuse the node, the task has lost a cycle. */
#define MIN_INTERVALS 5

static void yield(const job_record_t *job)
{
    debug("sched/sextant: Slurm did not start %pJ as planned, and decides for now", job);
    sx_yields_add(sx_slurm_job_id(job));
}

/* Whether backfill has had its chance at the stage's pins. The stage keeps the time, as each plan
 * may pin other tasks. */
static bool backfill_has_passed(const struct sx_course_stage *stage)
{
    time_t now = time(NULL);

    return stage->stalled && (double)(now - stage->stalled) > PATIENCE &&
           ((slurmctld_diag_stats.bf_when_last_cycle > stage->stalled &&
             !slurmctld_diag_stats.bf_active) ||
            now > stage->stalled + (time_t)3 * sx_backfill_params().interval);
}

void sx_starts_pin(struct sx_job_override *entry, job_record_t *job,
                   const struct sx_course_order *order)
{
    double now = sx_clock_steady();
    int host = order->given.node;
    bool clear = entry->ready && !bit_test(cg_node_bitmap, host);

    if (entry->ordered == 0) {
        entry->ordered = entry->clear = now;
        entry->for_backfill = false;
    }
    if (!clear)
        entry->clear = now;
    if ((clear && backfill_has_passed(order->stage)) ||
        (!entry->for_backfill &&
         (now > entry->clear + PATIENCE || now > entry->ordered + MOST_PATIENCE))) {
        yield(job);
        return;
    }
    /* The node may have been powered down since the snapshot. */
    if (sx_eligibility_is_asleep(host))
        return;
    sx_ledger_pin(entry, job, host);
    entry->starting = true;
}

bool sx_starts_is_overdue(const struct sx_job_override *entry)
{
    return entry->starting && entry->ready && !entry->for_backfill &&
           sx_clock_steady() > SX_MAX(entry->clear, entry->tried) + MAIN_SCHEDULER_SECONDS;
}

/* Orders come by priority, so the pipelines that are ahead go first. */
struct sx_starts_outcome sx_starts_launch(struct sx_course *course, const struct sx_roster *roster)
{
    struct sx_launcher launcher = {.roster = roster, .course = course};
    struct sx_starts_outcome outcome = {0};
    int interval = sx_backfill_params().interval;

    for (struct sx_course_order *order = course->orders;
         order < course->orders + course->order_count; order++) {
        struct sx_job_override *entry = sx_ledger_find(order->job_id, false);
        job_record_t *job = entry && entry->order == order && sx_starts_is_overdue(entry)
                                ? find_job_record(entry->job_id)
                                : NULL;

        if (!job || !IS_JOB_PENDING(job) || sx_yields_has(job))
            continue;

        enum sx_launch_result result = sx_launcher_try(&launcher, job, order->given.node);

        entry->tried = sx_clock_steady();
        if (result == SX_LAUNCH_STARTED) {
            sx_ledger_lift(entry, job);
            order->stage->stalled = 0;
            outcome.started++;
        } else if (result == SX_LAUNCH_UNKNOWN && interval >= 0 &&
                   order->given.seconds >= MIN_INTERVALS * interval) {
            entry->for_backfill = true;
            order->stage->stalled = order->stage->stalled ? order->stage->stalled : time(NULL);
        } else if (result != SX_LAUNCH_AGAIN && interval > PATIENCE) {
            yield(job); /* at once, so that it misses no cycle */
            outcome.yielded = true;
        }
    }
    sx_launcher_clear(&launcher);
    return outcome;
}
