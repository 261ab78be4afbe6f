#ifndef SEXTANT_WAITS_MODEL_H
#define SEXTANT_WAITS_MODEL_H

#include "waits/learner.h"

/* How long jobs wait for nodes. It follows a cluster's ready and running jobs, and learns from each
 * start. As it learns from real waits, those count the jobs that were submitted meanwhile.
 * The same calls give the same answers. Times are seconds since the epoch. Not thread-safe. */
struct sx_wait_model;
struct sx_wait_job;

/* A partition's jobs that ask for GPUs wait for those, and have a queue of their own. */
struct sx_wait_request {
    int64_t uid, partition; /* any numbers */
    double cpus, gpus;      /* of each task, on all its nodes; NaN or 0 if it has no GPU */
    int tasks;
    double limit_s;   /* or NaN */
    int64_t priority; /* 0 if it is unknown */
    double submit, eligible;
    const struct sx_distribution *runtime; /* it must outlast the job */
};

/* The caller owns the result. NULL means ENOMEM. */
struct sx_wait_model *sx_wait_model_create(void);
void sx_wait_model_destroy(struct sx_wait_model *model); /* accepts NULL; remove all jobs first */

/* A size that is not stated is taken to be the most that has been in use of late. A machine's size
 * is also that of its partition, while it has only one. */
void sx_wait_model_set_machine(struct sx_wait_model *model, double cpus);

/* States the CPUs, or the GPUs, of a partition's nodes, and how many of those jobs of other queues
 * have. Returns 0, or -1 (ENOMEM). */
int sx_wait_model_set_partition(struct sx_wait_model *model, int64_t partition, bool gpus,
                                double size, double lent);

/* Add a job that is ready, or one that is first seen running. NULL means ENOMEM. */
struct sx_wait_job *sx_wait_model_add(struct sx_wait_model *model,
                                      const struct sx_wait_request *request, double now);
struct sx_wait_job *sx_wait_model_add_running(struct sx_wait_model *model,
                                              const struct sx_wait_request *request, double start,
                                              double now);

/* Estimates the wait of the job that was just added, and learns from what becomes of it. The mean
 * cost does not depend on the number of jobs. The estimate has no points. */
struct sx_wait sx_wait_model_study(struct sx_wait_model *model, struct sx_wait_job *job,
                                   double now);

/* Takes the request's tasks, limit and priority, which may have changed. */
void sx_wait_model_update(struct sx_wait_job *job, const struct sx_wait_request *request);

/* A start counts among the recent waits unless the job waited for more than nodes. */
void sx_wait_model_start(struct sx_wait_model *model, struct sx_wait_job *job, bool counts,
                         double start, double now);

/* Frees the job. Accepts NULL. */
void sx_wait_model_remove(struct sx_wait_model *model, struct sx_wait_job *job, double now);

/* How much longer a ready job will wait, if no node has room for it for no_room_s. This and the
 * next play whole queues, once for each time. */
struct sx_wait sx_wait_model_estimate(struct sx_wait_model *model, struct sx_wait_job *job,
                                      double no_room_s, double now);

/* Jobs that are ahead of one, and have not been added. */
struct sx_unseen_jobs {
    double all, own; /* all has its user's own too */
};

/* The same for a job that has not been added, and is behind all that have. 0, or -1 (ENOMEM). */
int sx_wait_model_estimate_last(struct sx_wait_model *model, const struct sx_wait_request *request,
                                struct sx_unseen_jobs unseen, double now, struct sx_wait *wait);

/* What other users submit to a request's queue. */
struct sx_traffic {
    double size;      /* of the queue */
    double load;      /* their work in a second, as a share of that; it may be above 1 */
    double runtime_s; /* of the job that has a CPU of theirs, on average */
    double wait_s;    /* that is typical of late, or NaN */
};

/* As a mean over about the last over_s. */
struct sx_traffic sx_wait_model_traffic(const struct sx_wait_model *model,
                                        const struct sx_wait_request *request, double over_s,
                                        double now);

/* How many times as long as in the played queue a partition's jobs have really waited of late,
 * where that had them wait. It is 1 until waits are known. */
double sx_wait_model_play_factor(const struct sx_wait_model *model, int64_t partition, bool gpus);

/* How many waits it has learned from. */
int64_t sx_wait_model_count(const struct sx_wait_model *model);

#endif
