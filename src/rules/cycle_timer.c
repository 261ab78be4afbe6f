#include "rules/cycle_timer.h"

#include "common/array.h"

#define FIRST_CYCLE_SECONDS 0.2
#define QUICK_CYCLE_SECONDS 0.3 /* while a change is due of which Slurm tells nobody */
#define MANAGING_CYCLE_SECONDS 1.0
#define IDLE_CYCLE_SECONDS 2.0
#define MAX_QUIET_SECONDS 1.0
#define MAX_GROUP_SECONDS 1.7 /* a first lease may run out after two */

#define POLL_SECONDS 0.02
#define MAX_UNPOLLED_SECONDS 0.2
#define KICK_BACKOFF_FACTOR 1.4

/* A rest lasts so many times as long as the lock was held, or as Slurm's scheduler took. */
#define REST_FACTOR 10
#define RELEASE_REST_FACTOR 19

/* The share of a CPU that cycles may take, in the controller and the daemon; how much of it can be
 * saved up; and the longest rest that a debt may cause, which is well within a lease. */
#define CPU_SHARE 0.06
#define CPU_BURST_SECONDS 1.0
#define MAX_REST_SECONDS 3.0

struct sx_cycle_timer sx_cycle_timer_start(double now)
{
    return (struct sx_cycle_timer){.cpu = sx_token_bucket_full(CPU_SHARE, CPU_BURST_SECONDS, now),
                                   .periodic = now + FIRST_CYCLE_SECONDS};
}

double sx_cycle_timer_next_cycle(const struct sx_cycle_timer *timer)
{
    return fmax(timer->requested > 0 ? timer->requested : timer->periodic, timer->rest_until);
}

double sx_cycle_timer_next_poll(const struct sx_cycle_timer *timer)
{
    const struct sx_rules_status *status = &timer->status;

    return status->starting + status->held + status->held_early > 0 ? timer->poll_due : INFINITY;
}

double sx_cycle_timer_next_release(const struct sx_cycle_timer *timer)
{
    return timer->release_requested ? timer->release_rest_until : INFINITY;
}

static void request(struct sx_cycle_timer *timer, double now, double quiet_s, double max_s)
{
    timer->requested_by = fmin(timer->requested > 0 ? timer->requested_by : INFINITY, now + max_s);
    timer->requested = fmin(now + quiet_s, timer->requested_by);
}

void sx_cycle_timer_request_cycle(struct sx_cycle_timer *timer, double now, double quiet_s)
{
    request(timer, now, quiet_s, quiet_s == 0 ? 0 : MAX_QUIET_SECONDS);
}

void sx_cycle_timer_await_group(struct sx_cycle_timer *timer, double now, double quiet_s)
{
    request(timer, now, quiet_s, MAX_GROUP_SECONDS);
}

void sx_cycle_timer_begin_cycle(struct sx_cycle_timer *timer)
{
    timer->requested = 0;
    timer->unheld = false;
    timer->leases_at_cycle = timer->leases;
}

void sx_cycle_timer_after_pass(struct sx_cycle_timer *timer, double now, double held_s,
                               struct sx_rules_status status)
{
    timer->status = status;
    timer->unheld |= status.unheld;
    timer->rest_until = fmax(timer->rest_until, now) + REST_FACTOR * held_s;
}

static void charge_cpu(struct sx_cycle_timer *timer, double now, double cpu_s)
{
    timer->cpu.tokens =
        fmax(sx_token_bucket_refill(&timer->cpu, now) - cpu_s, -CPU_SHARE * MAX_REST_SECONDS);
    timer->throttled = timer->cpu.tokens < 0;
    timer->rest_until = fmax(timer->rest_until, now - timer->cpu.tokens / CPU_SHARE);
}

static void poll_after(struct sx_cycle_timer *timer, double now, double gap_s)
{
    timer->poll_gap_s = gap_s;
    timer->poll_due = now + gap_s;
}

bool sx_cycle_timer_end_cycle(struct sx_cycle_timer *timer, double now, bool answered, double cpu_s,
                              double scheduler_s)
{
    const struct sx_rules_status *status = &timer->status;

    timer->leases_handled = SX_MAX(timer->leases_handled, timer->leases_at_cycle);
    charge_cpu(timer, now, cpu_s);
    poll_after(timer, now, fmax(POLL_SECONDS, REST_FACTOR * scheduler_s));
    if (status->held_early > 0 || status->released)
        timer->periodic = now + QUICK_CYCLE_SECONDS;
    else if (status->managing || !answered)
        timer->periodic = now + MANAGING_CYCLE_SECONDS;
    else
        timer->periodic = now + IDLE_CYCLE_SECONDS;
    return timer->unheld || status->starting > 0;
}

/* Each run of a scheduler erases the held tasks' reason and start time, but backfill does not count
 * a cycle that finds no job. */
bool sx_cycle_timer_begin_poll(struct sx_cycle_timer *timer, double now, uint32_t scheduler_cycles)
{
    bool scheduled = scheduler_cycles != timer->scheduler_cycles;

    timer->scheduler_cycles = scheduler_cycles;
    timer->was_starting = timer->status.starting > 0;
    return timer->was_starting || scheduled || now > timer->last_poll + MAX_UNPOLLED_SECONDS;
}

bool sx_cycle_timer_after_poll(struct sx_cycle_timer *timer, double now,
                               struct sx_rules_status status)
{
    timer->status = status;
    timer->last_poll = now;
    return status.overdue > 0 && now >= timer->direct_start_rest_until;
}

void sx_cycle_timer_after_direct_start(struct sx_cycle_timer *timer, double now, double held_s,
                                       struct sx_rules_status status)
{
    sx_cycle_timer_after_pass(timer, now, held_s, status);
    timer->direct_start_rest_until = now + REST_FACTOR * held_s;
    if (status.backed_off)
        timer->periodic = 0;
}

/* Slurm's scheduler does not run at once when a node has finished cleaning up, so it is kicked,
 * less and less often, while tasks are to start. */
bool sx_cycle_timer_end_poll(struct sx_cycle_timer *timer, double now, double scheduler_s)
{
    if (timer->was_starting && timer->status.starting == 0)
        timer->periodic = 0;
    poll_after(timer, now,
               timer->was_starting
                   ? fmax(KICK_BACKOFF_FACTOR * timer->poll_gap_s, REST_FACTOR * scheduler_s)
                   : POLL_SECONDS);
    return timer->status.starting > 0;
}

void sx_cycle_timer_begin_release(struct sx_cycle_timer *timer)
{
    timer->release_requested = false;
}

void sx_cycle_timer_after_release(struct sx_cycle_timer *timer, double now, double held_s)
{
    timer->release_rest_until = now + RELEASE_REST_FACTOR * held_s;
    sx_cycle_timer_request_cycle(timer, now, 0);
}
