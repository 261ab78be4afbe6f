#include "waits/queue.h"

#include <utlist.h>

#include "common/array.h"

/* What a play costs for a job, and what each call of sx_queue_play_if_due() pays towards one. */
enum {
    RUNNING_COST = 1,
    PENDING_COST = 3,
    CREDIT_PER_CALL = 100,
    MAX_CREDIT = 50000,
};

/* Running jobs' ends are counted in bins, each so much wider than the last. */
enum {
    END_BINS = 36
};
#define BINS_PER_LOG 2.5

#define STARTS_FADE_S (6 * 3600.0) /* of time in which jobs are pending */
#define MIN_ARRIVALS_WINDOW_S 10.0
#define MAX_KILL_DELAY_S 120.0
#define MAX_PLAY_AGE_S 60.0

static const double arrivals_fade_s[SX_QUEUE_TIME_SCALES] = {300, 2400, 6 * 3600, 48 * 3600};

void sx_recent_waits_add(struct sx_recent_waits *recent, double wait_s, double now)
{
    recent->last[recent->count++ % SX_COUNT(recent->last)] = wait_s;
    recent->mean_log += (log1p(wait_s) - recent->mean_log) / (double)SX_MIN(recent->count, 10);
    recent->time = now;
}

double sx_recent_waits_median(const struct sx_recent_waits *recent)
{
    const double *last = recent->last;

    if (recent->count < 3)
        return (last[0] + last[1]) / (recent->count ? (double)recent->count : NAN);
    return fmax(fmin(last[0], last[1]), fmin(fmax(last[0], last[1]), last[2]));
}

double sx_recent_waits_typical(const struct sx_recent_waits *recent)
{
    return recent->count ? expm1(recent->mean_log) : NAN;
}

static void advance(struct sx_queue *queue, double now)
{
    double passed_s = now - queue->time;

    if (passed_s <= 0)
        return;
    queue->peak = fmax(queue->peak * exp(-passed_s / queue->fade_s), queue->used);
    if (queue->pending) {
        double kept = exp(-passed_s / STARTS_FADE_S);

        queue->backlog_s = queue->backlog_s * kept + STARTS_FADE_S * (1 - kept);
        queue->starts *= kept;
    }
    queue->time = now;
}

static double cpu_s_of(const struct sx_queued_job *job)
{
    return job->cpus * job->tasks * job->mean_s;
}

double sx_queue_size(const struct sx_queue *queue)
{
    double stated = queue->size > 0 ? queue->size : queue->whole;

    return fmax(fmax(stated > 0 ? stated : ceil(queue->peak), queue->used), 1);
}

double sx_queue_free(const struct sx_queue *queue)
{
    return fmax(sx_queue_size(queue) - queue->used - queue->lent, 0);
}

static struct sx_arrivals arrivals_of(const struct sx_queue *queue, double over_s, double since,
                                      double now)
{
    int scale = 0;

    while (scale + 1 < SX_QUEUE_TIME_SCALES && arrivals_fade_s[scale] < over_s)
        scale++;

    double fade_s = arrivals_fade_s[scale];
    double window_s = -fade_s * expm1(-fmax(now - since, MIN_ARRIVALS_WINDOW_S) / fade_s);
    double factor = exp(-fmax(now - queue->last_arrival, 0) / fade_s) / window_s;

    return (struct sx_arrivals){factor * queue->arrivals[scale].cpu_s,
                                factor * queue->arrivals[scale].cpu_s2};
}

struct sx_arrivals sx_queue_others_arrivals(const struct sx_queue *queue,
                                            const struct sx_queue *part, double over_s, double now)
{
    struct sx_arrivals all = arrivals_of(queue, over_s, queue->first_arrival, now), own = {0};

    if (part)
        own = arrivals_of(part, over_s, queue->first_arrival, now);
    /* What is left of two equal sums is rounding. */
    if (all.cpu_s - own.cpu_s <= 1e-9 * all.cpu_s)
        return (struct sx_arrivals){0};
    return (struct sx_arrivals){all.cpu_s - own.cpu_s, fmax(all.cpu_s2 - own.cpu_s2, 0)};
}

double sx_runtime_left_s(const struct sx_distribution *runtime, double limit_s, double elapsed_s,
                         double probability)
{
    double total_s = sx_distribution_quantile_above(runtime, elapsed_s, probability);

    /* A job at its limit is about to be killed, unless the site lets it run on. */
    if (elapsed_s < limit_s + MAX_KILL_DELAY_S)
        total_s = fmin(total_s, limit_s);
    return fmax(total_s - fmax(elapsed_s, 0), 1);
}

static int bin_of(double left_s)
{
    return (int)fmin(BINS_PER_LOG * log(left_s), END_BINS - 1);
}

static void play_running(struct sx_queue *queue, double now)
{
    struct sx_timeline *timeline = &queue->timeline;
    double cpus[END_BINS] = {0}, cpu_s[END_BINS] = {0}, free = sx_queue_free(queue);
    double lent = sx_queue_size(queue) - queue->used - free, lent_s = fmax(queue->lent_s, 1);

    cpus[bin_of(lent_s)] = lent;
    cpu_s[bin_of(lent_s)] = lent * lent_s;
    for (const struct sx_queued_job *job = queue->running; job; job = job->next) {
        double left_s = sx_runtime_left_s(job->runtime, job->limit_s, now - job->start, 0.5);
        int bin = bin_of(left_s);

        cpus[bin] += job->cpus;
        cpu_s[bin] += job->cpus * left_s;
    }
    timeline->steps[0] = (struct sx_timeline_step){now, free};
    timeline->count = 1;
    queue->typical_left_s = 0;
    for (int bin = 0; bin < END_BINS; bin++) {
        if (cpus[bin] <= 0)
            continue;
        if (free - timeline->steps[0].free < queue->used / 2)
            queue->typical_left_s = cpu_s[bin] / cpus[bin];
        free += cpus[bin];
        timeline->steps[timeline->count++] =
            (struct sx_timeline_step){now + cpu_s[bin] / cpus[bin], free};
    }
}

struct sx_queue_place sx_queue_place_behind(const struct sx_queue *queue,
                                            const struct sx_queued_job *job, double now)
{
    struct sx_queue_place place = queue->tail;

    /* Backfill lets a job into a gap by its limit, whatever it will use. */
    place.start = sx_timeline_earliest(&queue->timeline, now, fmin(job->cpus, sx_queue_size(queue)),
                                       job->limit_s > 0 ? job->limit_s : job->mean_s);
    return place;
}

/* An array's tasks take as many CPUs as they can, for as long as their work lasts on those. */
static void play_job(struct sx_queue *queue, struct sx_queued_job *job, double now)
{
    double size = sx_queue_size(queue), cpus = fmin(job->cpus, size);
    double side_by_side = fmin(job->tasks, floor(size / cpus));

    job->place = sx_queue_place_behind(queue, job, now);
    sx_timeline_take(&queue->timeline, job->place.start, cpus * side_by_side,
                     job->mean_s * job->tasks / side_by_side);
    queue->tail.jobs += job->tasks;
    queue->tail.cpu_s += cpu_s_of(job);
}

static int by_priority(const struct sx_queued_job *one, const struct sx_queued_job *other)
{
    if (one->priority != other->priority)
        return one->priority > other->priority ? -1 : 1;
    return (one->turn > other->turn) - (one->turn < other->turn);
}

static bool is_sorted(const struct sx_queued_job *jobs)
{
    for (; jobs && jobs->next; jobs = jobs->next)
        if (by_priority(jobs, jobs->next) > 0)
            return false;
    return true;
}

void sx_queue_play(struct sx_queue *queue, double now)
{
    if (queue->timeline.count > 0 && !queue->changed && queue->played_at == now)
        return;
    advance(queue, now);
    if (!is_sorted(queue->pending))
        DL_SORT(queue->pending, by_priority);
    play_running(queue, now);
    queue->tail = (struct sx_queue_place){0};
    for (struct sx_queued_job *job = queue->pending; job; job = job->next)
        play_job(queue, job, now);
    queue->played_at = now;
    queue->changed = false;
}

void sx_queue_play_if_due(struct sx_queue *queue, double now)
{
    int cost = RUNNING_COST * queue->running_count + PENDING_COST * queue->pending_count;

    queue->changed |= now > queue->played_at + MAX_PLAY_AGE_S;
    queue->credit = SX_MIN(queue->credit + CREDIT_PER_CALL, SX_MAX(MAX_CREDIT, cost));
    if (queue->timeline.count == 0 || (queue->changed && queue->credit >= cost)) {
        queue->credit -= cost;
        sx_queue_play(queue, now);
    }
}

void sx_queue_add(struct sx_queue *queue, struct sx_queued_job *job, double now)
{
    advance(queue, now);
    job->start = NAN;
    queue->changed |= queue->pending && by_priority(queue->pending->prev, job) > 0;
    DL_APPEND(queue->pending, job);
    if (queue->timeline.count > 0)
        play_job(queue, job, now);
    queue->pending_count++;
    queue->first_arrival = queue->first_arrival ? queue->first_arrival : now;
    for (int scale = 0; scale < SX_QUEUE_TIME_SCALES; scale++) {
        struct sx_arrivals *sum = &queue->arrivals[scale];
        double kept = exp(-fmax(now - queue->last_arrival, 0) / arrivals_fade_s[scale]);

        sum->cpu_s = kept * sum->cpu_s + cpu_s_of(job);
        sum->cpu_s2 = kept * sum->cpu_s2 + cpu_s_of(job) * job->mean_s;
    }
    queue->last_arrival = now;
}

void sx_queue_add_running(struct sx_queue *queue, struct sx_queued_job *job, double start,
                          double now)
{
    advance(queue, now);
    job->start = start;
    DL_APPEND(queue->running, job);
    queue->starts += queue->pending != NULL;
    queue->running_count++;
    queue->used += job->cpus;
    queue->peak = fmax(queue->peak, queue->used);
    queue->last_start = fmax(queue->last_start, start);
    queue->changed = true;
}

void sx_queue_start(struct sx_queue *queue, struct sx_queued_job *job, double start, double now)
{
    advance(queue, now);
    DL_DELETE(queue->pending, job);
    queue->pending_count--;
    queue->starts += !queue->pending;
    queue->tail.jobs = fmax(queue->tail.jobs - 1, 0);
    queue->tail.cpu_s = fmax(queue->tail.cpu_s - cpu_s_of(job), 0);
    sx_queue_add_running(queue, job, start, now);
}

void sx_queue_remove(struct sx_queue *queue, struct sx_queued_job *job, double now)
{
    advance(queue, now);
    if (isnan(job->start)) {
        DL_DELETE(queue->pending, job);
        queue->pending_count--;
    } else {
        DL_DELETE(queue->running, job);
        queue->used = --queue->running_count > 0 ? queue->used - job->cpus : 0;
    }
    queue->changed = true;
}
