#include "waits/experts.h"

#define LINEAR_BELOW_S 10.0
#define MAX_WAIT_S 1e7
#define DAY_S 86400.0
#define LOAD_OVER_S (6 * 3600.0)

enum expert {
    AT_ONCE,
    MACHINE_PLAY,
    PARTITION_PLAY,
    PARTITION_WORK, /* until the work ahead is done on all CPUs */
    PARTITION_PACE, /* until its user's jobs ahead have started, at the partition's recent pace */
    USER_PLAY,
    USER_WORK, /* until its user's work ahead is done on the CPUs that the user has now */
    USER_PACE,
    USER_OLDEST, /* as long as its user's first pending job has waited */
    USER_WAITS,
    LIKE_WAITS,
    SAME_WAITS,
};

const float sx_wait_first_weights[SX_MIXTURE_EXPERTS] = {
    [AT_ONCE] = 1,        [MACHINE_PLAY] = 1, [PARTITION_PLAY] = 16, [PARTITION_WORK] = 1,
    [PARTITION_PACE] = 1, [USER_PLAY] = 1,    [USER_WORK] = 1,       [USER_PACE] = 1,
    [USER_OLDEST] = 1,    [USER_WAITS] = 1,   [LIKE_WAITS] = 1,      [SAME_WAITS] = 1};

const enum sx_wait_basis sx_wait_expert_bases[SX_MIXTURE_EXPERTS] = {
    [USER_PLAY] = SX_WAIT_BY_OWN_JOBS, [USER_WORK] = SX_WAIT_BY_OWN_JOBS,
    [USER_PACE] = SX_WAIT_BY_OWN_JOBS, [USER_OLDEST] = SX_WAIT_BY_OWN_JOBS,
    [USER_WAITS] = SX_WAIT_BY_RECENT,  [LIKE_WAITS] = SX_WAIT_BY_RECENT,
    [SAME_WAITS] = SX_WAIT_BY_RECENT};

float sx_wait_to_value(double seconds)
{
    return isnan(seconds) ? NAN
                          : log1pf((float)(fmin(fmax(seconds, 0), MAX_WAIT_S) / LINEAR_BELOW_S));
}

double sx_wait_from_value(double value)
{
    return fmin(fmax(LINEAR_BELOW_S * expm1(value), 0), MAX_WAIT_S);
}

static double first_waited_s(const struct sx_wait_situation *at, enum sx_queue_level level)
{
    const struct sx_queued_job *first = at->queues[level]->pending;

    return at->now - fmin(first ? first->eligible : INFINITY, at->job[level]->eligible);
}

static double start_gap_s(const struct sx_queue *queue)
{
    return queue->starts > 0 ? queue->backlog_s / (queue->starts + 1) : NAN;
}

static void guess(const struct sx_wait_situation *at, float *guesses)
{
    const struct sx_queue *partition = at->queues[SX_QUEUE_PARTITION];
    const struct sx_queue *user = at->queues[SX_QUEUE_USER];
    const struct sx_queued_job *job = at->job[SX_QUEUE_PARTITION];
    const struct sx_queue_place *own = &at->job[SX_QUEUE_USER]->place;
    double oldest_s = first_waited_s(at, SX_QUEUE_USER);
    const double seconds[SX_MIXTURE_EXPERTS] = {
        [MACHINE_PLAY] = at->job[SX_QUEUE_MACHINE]->place.start - at->now,
        [PARTITION_PLAY] = job->place.start - at->now,
        [PARTITION_WORK] = job->place.cpu_s / sx_queue_size(partition),
        [PARTITION_PACE] = (own->jobs + 1) * start_gap_s(partition),
        [USER_PLAY] = own->start - at->now,
        [USER_WORK] = own->jobs > 0 ? own->cpu_s / fmax(user->used, job->cpus) : NAN,
        [USER_PACE] = (own->jobs + 1) * start_gap_s(user),
        [USER_OLDEST] = at->previous || oldest_s > 0 ? oldest_s : NAN,
        [USER_WAITS] = sx_recent_waits_median(&user->waits),
        [LIKE_WAITS] = sx_recent_waits_typical(&at->like),
        [SAME_WAITS] = sx_recent_waits_median(&at->same)};

    for (int e = 0; e < SX_MIXTURE_EXPERTS; e++)
        guesses[e] = sx_wait_to_value(seconds[e] < at->no_room_s ? at->no_room_s : seconds[e]);
}

static double of_time(double seconds)
{
    return sx_mixture_scaled(sx_wait_to_value(seconds));
}

static double of_count(double count)
{
    return log1pf((float)fmax(count, 0)) / 3;
}

static void describe(const struct sx_wait_situation *at, float *features)
{
    const struct sx_queue *partition = at->queues[SX_QUEUE_PARTITION];
    const struct sx_queue *user = at->queues[SX_QUEUE_USER];
    const struct sx_queued_job *job = at->job[SX_QUEUE_PARTITION], *previous = at->previous;
    double now = at->now, size = sx_queue_size(partition);
    double free = at->no_room_s > 0 ? 0 : sx_queue_free(partition);
    double own_ahead = at->job[SX_QUEUE_USER]->place.jobs;
    double day = 2 * M_PI * fmod(now, DAY_S) / DAY_S;
    double week = 2 * M_PI * fmod(now, 7 * DAY_S) / (7 * DAY_S);
    const double values[SX_MIXTURE_FEATURES] = {
        /* The job. */
        of_count(job->cpus), 2 * sqrt(fmin(job->cpus / size, 1)), of_time(job->limit_s),
        of_time(job->mean_s), of_time(now - job->eligible) + 0.5,
        /* Its room. */
        free >= job->cpus, of_count(free) - of_count(job->cpus), 2 * free / size,
        sx_queue_free(at->queues[SX_QUEUE_MACHINE]) >= at->job[SX_QUEUE_MACHINE]->cpus,
        of_time(sx_timeline_earliest(&partition->timeline, now, fmin(job->cpus, size), 1) - now),
        /* The jobs ahead, and those to come. */
        of_count(job->place.jobs), of_count(own_ahead), of_count(job->place.jobs - own_ahead),
        own_ahead > 0, of_time(first_waited_s(at, SX_QUEUE_PARTITION)),
        of_count(10 * sx_queue_others_arrivals(partition, user, LOAD_OVER_S, now).cpu_s / size),
        /* Its user's jobs. */
        of_count(user->running_count), of_count(user->used), of_count(sx_queue_size(user)),
        fmin((user->used + job->cpus) / sx_queue_size(user), 2), of_time(at->gap_s),
        previous && previous->cpus == job->cpus && previous->limit_s == job->limit_s,
        /* Recent starts. */
        of_time(now - user->last_start), of_time(now - partition->last_start),
        of_time(at->same.count ? now - at->same.time : NAN),
        of_time(sx_recent_waits_typical(&partition->waits)),
        of_time(sx_recent_waits_typical(&user->waits)), of_time(sx_recent_waits_median(&at->like)),
        /* Submissions and policies follow the time of day and of the week. */
        sin(day), cos(day), sin(2 * day), cos(2 * day), sin(week), cos(week)};

    for (int f = 0; f < SX_MIXTURE_FEATURES; f++)
        features[f] = isfinite(values[f]) ? (float)values[f] : 0;
}

struct sx_mixture_input sx_wait_experts_ask(const struct sx_wait_situation *situation)
{
    struct sx_mixture_input input;

    guess(situation, input.guess);
    describe(situation, input.feature);
    return input;
}
