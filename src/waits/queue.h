#ifndef SEXTANT_WAITS_QUEUE_H
#define SEXTANT_WAITS_QUEUE_H

#include <stdint.h>

#include "predict/distribution.h"
#include "waits/timeline.h"

/* Jobs that share some CPUs, such as a partition's jobs or one user's: those that run, those that
 * are ready, and how the queue has moved of late. Nothing here allocates. Times never go back. */

struct sx_queued_job {
    double cpus; /* of each task; in a queue of GPU jobs, its GPUs */
    int tasks;
    int64_t priority;
    double turn; /* among jobs of equal priority, the lower goes first */
    double eligible;
    double limit_s; /* or NaN */
    const struct sx_distribution *runtime;
    double mean_s;

    /* The queue sets these. */
    double start; /* NaN while it is pending */
    struct sx_queue_place {
        double start;       /* as the queue was last played */
        double jobs, cpu_s; /* that were pending ahead of it then */
    } place;
    struct sx_queued_job *prev, *next;
};

/* A quantile of what is left of a run time after so long; at least 1 s. The limit may be NaN. */
double sx_runtime_left_s(const struct sx_distribution *runtime, double limit_s, double elapsed_s,
                         double probability);

/* The last three waits, and an average of more. Starts zeroed. */
struct sx_recent_waits {
    double last[3], mean_log;
    int64_t count;
    double time; /* of the latest */
};

void sx_recent_waits_add(struct sx_recent_waits *recent, double wait_s, double now);

/* Both are NaN if there are none. */
double sx_recent_waits_median(const struct sx_recent_waits *recent);
double sx_recent_waits_typical(const struct sx_recent_waits *recent);

/* Sums over jobs of their predicted CPU seconds, and of those times their run times. */
struct sx_arrivals {
    double cpu_s, cpu_s2;
};

enum {
    SX_QUEUE_TIME_SCALES = 4
};

/* Starts zeroed but for fade_s. */
struct sx_queue {
    /* Its CPUs; if 0, those of the machine that it is all of; if 0, the most in use of late. */
    double size, whole;
    double fade_s;       /* how late that is */
    double lent, lent_s; /* its CPUs that other queues' jobs have, and for how much longer */

    struct sx_queued_job *running, *pending;
    int running_count, pending_count;
    double used, peak;
    double time; /* of the last event */
    double last_start, first_arrival, last_arrival;
    struct sx_recent_waits waits;
    double play_error; /* the log of real over played waits, as a running average */
    /* Fading sums: the time during which jobs were pending, the starts, and the arrivals. */
    double backlog_s, starts;
    struct sx_arrivals arrivals[SX_QUEUE_TIME_SCALES];

    struct sx_timeline timeline;
    struct sx_queue_place tail; /* behind all jobs */
    double played_at;
    double typical_left_s; /* until half of the CPUs in use then come free */
    int credit;
    bool changed; /* since it was played */
};

/* A job is added when it becomes eligible, behind those of the last play. It must not move until it
 * has been removed. */
void sx_queue_add(struct sx_queue *queue, struct sx_queued_job *job, double now);
void sx_queue_add_running(struct sx_queue *queue, struct sx_queued_job *job, double start,
                          double now);
void sx_queue_start(struct sx_queue *queue, struct sx_queued_job *job, double start, double now);
void sx_queue_remove(struct sx_queue *queue, struct sx_queued_job *job, double now);

double sx_queue_size(const struct sx_queue *queue); /* at least 1 */
double sx_queue_free(const struct sx_queue *queue);

/* What has arrived in a second, as a mean over about the last over_s, but for the jobs that are
 * also in a part of the queue, which may be NULL. */
struct sx_arrivals sx_queue_others_arrivals(const struct sx_queue *queue,
                                            const struct sx_queue *part, double over_s, double now);

/* Sets the places of all pending jobs, by conservative backfilling in order of priority. */
void sx_queue_play(struct sx_queue *queue, double now);

/* Where a job would be that came after all of those. */
struct sx_queue_place sx_queue_place_behind(const struct sx_queue *queue,
                                            const struct sx_queued_job *job, double now);

/* Plays it if it has changed, but so seldom that the mean cost of a call is bounded. */
void sx_queue_play_if_due(struct sx_queue *queue, double now);

#endif
