#include "sim/schedulers.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "sim/queue.h"
#include "sim/running.h"
#include "sim/select.h"

/* A job that waits for resources keeps later ones off its partition, or off the node that it
 * requires. One that waits for maintenance to end does not. Returns the nodes newly blocked. */
static int block_nodes(struct sx_sim *sim, const struct sx_sim_record *record)
{
    int count = 0;

    if (record->required_node >= 0) {
        count = !sim->nodes[record->required_node].blocked;
        sim->nodes[record->required_node].blocked = true;
    } else if (sx_sim_select_fits_now(sim, record->job, false)) {
        for (int n = 0; n < sim->input.node_count; n++) {
            count += !sim->nodes[n].blocked && sx_sim_in_mask(record->job->partition, n);
            sim->nodes[n].blocked |= sx_sim_in_mask(record->job->partition, n);
        }
    }
    return count;
}

static bool try_start(struct sx_sim *sim, struct sx_sim_record *record)
{
    if (sx_sim_select_fits_now(sim, record->job, true) &&
        sx_sim_select(sim, record, false) == sim->now) {
        sx_sim_running_start(sim, record);
        return true;
    }
    if (sim->input.config.preemption && record->job->qos > 0 &&
        sx_sim_select(sim, record, true) == sim->now)
        sx_sim_running_preempt_for(sim, record);
    return false;
}

void sx_sim_schedule(struct sx_sim *sim, bool full)
{
    const struct sx_sim_job *rejected = NULL; /* one task that fails stands for its array */
    int depth = full ? INT_MAX : sim->input.config.default_queue_depth, blocked = 0;

    sx_sim_queue_update(sim);
    for (int i = 0, count = sim->queue_count; i < count && blocked < sim->input.node_count; i++) {
        struct sx_sim_record *record = sim->queue[i];

        while (!sim->failed && record->job != rejected && sx_sim_queue_is_runnable(sim, record) &&
               depth-- >= 0) {
            if (!try_start(sim, record)) {
                rejected = record->job;
                blocked += block_nodes(sim, record);
            }
        }
    }
    for (int n = 0; blocked > 0 && n < sim->input.node_count; n++)
        sim->nodes[n].blocked = false;
}

/* Backfill reserves whole nodes, and rounds the times down. */
static void reserve(struct sx_sim *sim, const struct sx_sim_job *job, double start)
{
    struct sx_sim_reservation reservation = {.start = sx_sim_bf_round(sim, start),
                                             .end =
                                                 sx_sim_bf_round(sim, start + sx_sim_limit(job))};

    reservation.end = fmax(reservation.end, reservation.start + sim->input.config.bf_resolution_s);
    for (int i = 0; i < sx_sim_node_count(job); i++)
        sx_sim_select_reserve(sim, sim->selected[i], reservation);
}

/* Starts as many of the record's tasks as can start, and reserves nodes for the next ones. Returns
 * false if one could not start within bf_window. */
static bool backfill_record(struct sx_sim *sim, struct sx_sim_record *record, int *tests)
{
    const struct sx_sim_config *config = &sim->input.config;
    const struct sx_sim_job *job = record->job;

    for (int reserved = 0;
         !sim->failed && sx_sim_queue_is_runnable(sim, record) && (*tests)-- > 0;) {
        double start = sx_sim_select(sim, record, false);

        if (start == sim->now) {
            sx_sim_running_start(sim, record);
            continue;
        }
        if (start > sim->now + config->bf_window_s) {
            record->expected = reserved > 0 ? record->expected : INFINITY;
            return false;
        }
        if (reserved++ == 0) {
            record->expected = start;
            memcpy(record->nodes, sim->selected, sx_sim_node_count(job) * sizeof(int));
        }
        reserve(sim, job, start);
        if (record->task >= 0 ||
            reserved >= SX_MIN(record->progress->unsplit, config->bf_max_job_array_resv) ||
            (job->throttle > 0 && record->progress->running + reserved >= job->throttle))
            break;
    }
    return true;
}

/* Cuts a length of the queue down to its last record that could start now, or else to min. */
static int count_candidates(struct sx_sim *sim, int count, int min)
{
    int most_cpus = 0;

    for (int n = 0; n < sim->input.node_count; n++)
        most_cpus = SX_MAX(most_cpus, sim->nodes[n].free.cpus);
    for (; count > min; count--) {
        struct sx_sim_record *record = sim->queue[count - 1];

        if (record->job->cpus <= most_cpus && sx_sim_queue_is_runnable(sim, record) &&
            sx_sim_select_fits_now(sim, record->job, true))
            break;
    }
    return count;
}

/* Notes what each node will have left once the job has started on sim->selected, at that time. */
static void reserve_easy(struct sx_sim *sim, const struct sx_sim_job *job, double start)
{
    for (int n = 0; n < sim->input.node_count; n++) {
        struct sx_sim_node_state *node = &sim->nodes[n];

        node->spare = node->free;
        for (int i = 0; i < node->running_count && node->running[i]->deadline <= start; i++)
            node->spare = sx_sim_resources_add(
                node->spare, sx_sim_select_demand(sim, node->running[i]->job, n), 1);
    }
    for (int i = 0; i < sx_sim_node_count(job); i++) {
        struct sx_sim_resources *spare = &sim->nodes[sim->selected[i]].spare;

        *spare = sx_sim_resources_add(*spare, sx_sim_select_demand(sim, job, sim->selected[i]), -1);
    }
}

/* Takes the job's demand from what is spare on sim->selected, if that covers it. */
static bool take_spare(struct sx_sim *sim, const struct sx_sim_job *job)
{
    const int *last = sim->selected + sx_sim_node_count(job);

    for (const int *n = sim->selected; n < last; n++)
        if (!sx_sim_resources_cover(sim->nodes[*n].spare, sx_sim_select_demand(sim, job, *n)))
            return false;
    for (const int *n = sim->selected; n < last; n++)
        sim->nodes[*n].spare =
            sx_sim_resources_add(sim->nodes[*n].spare, sx_sim_select_demand(sim, job, *n), -1);
    return true;
}

/* A later job starts if it ends before the reservation, or needs nothing that is reserved. */
static void backfill_easy(struct sx_sim *sim)
{
    double reserved = INFINITY;

    sx_sim_running_release_overdue(sim);
    for (int i = 0, count = sim->queue_count; i < count; i++) {
        struct sx_sim_record *record = sim->queue[i];

        while (!sim->failed && sx_sim_queue_is_runnable(sim, record) &&
               (isinf(reserved) || sx_sim_select_fits_now(sim, record->job, true))) {
            double start = sx_sim_select(sim, record, false);

            if (start > sim->now && isfinite(start) && isinf(reserved))
                reserve_easy(sim, record->job, reserved = start);
            if (start > sim->now ||
                (start + sx_sim_limit(record->job) > reserved && !take_spare(sim, record->job)))
                break;
            sx_sim_running_start(sim, record);
        }
    }
}

void sx_sim_backfill(struct sx_sim *sim, int min_depth)
{
    const struct sx_sim_job *rejected = NULL;
    int tests = sim->input.config.bf_max_job_test;

    sx_sim_queue_update(sim);
    if (sim->input.config.bf_easy) {
        backfill_easy(sim);
        return;
    }
    for (int i = 0; i < sim->queue_count; i++)
        sim->queue[i]->expected = NAN;
    for (int i = 0, count = sim->queue_count; i < count && tests > 0; i++) {
        struct sx_sim_record *record = sim->queue[i];

        if (record->job == rejected || !sx_sim_queue_is_runnable(sim, record))
            continue;
        count = i < min_depth ? count : count_candidates(sim, count, i);
        if (i < count && !backfill_record(sim, record, &tests))
            rejected = record->job;
    }
    sx_sim_select_unreserve(sim);
}
