#ifndef SEXTANT_ENGINE_WAITS_H
#define SEXTANT_ENGINE_WAITS_H

#include "job/run.h"
#include "job/snapshot.h"
#include "waits/model.h"

/* Tells the model of waits what becomes of the active jobs. A job's wait begins when it is ready,
 * so that dependencies, begin times and holds are no part of it. Nothing is learned from the waits
 * of the tasks that Sextant plans, as it may hold those itself. A job that there is no memory for
 * is left out. */

struct sx_active_job;
struct sx_engine;

/* For a replay, which has no snapshots. Without the first, the size is inferred. The second says
 * that a job which was submitted as SX_JOB_WAITING is ready now; it ignores any other. */
void sx_engine_set_machine_cpus(struct sx_engine *engine, double cpus);
void sx_engine_job_eligible(struct sx_engine *engine, int64_t id, int task, double now);

/* For the files of this folder. */

struct sx_waits {
    struct sx_wait_model *model;
    double now;           /* of the latest event */
    double last_snapshot; /* the time of the one before the latest, or 0 */
    double snapshot;
    int studies; /* in this cycle */
    bool sized;  /* the model has the latest snapshot's partitions */
};

/* An active job's part. Starts zeroed. */
struct sx_active_wait {
    struct sx_wait_job *job; /* while it is ready or runs */
    double eligible;         /* 0 if its wait is unknown, or does not count */
    int64_t first_priority;  /* before it gained any by age; or 0 */
    bool deferred;           /* it was not ready when it was last seen */
};

/* What a partition's name is known by. */
int64_t sx_waits_partition(const char *name);

/* The request points into the active job. */
struct sx_wait_request sx_waits_request(const struct sx_active_job *active, int64_t priority,
                                        double eligible);

/* The model, with the sizes of the latest snapshot's partitions. */
struct sx_wait_model *sx_waits_model(struct sx_engine *engine);

void sx_waits_submitted(struct sx_engine *engine, struct sx_active_job *active,
                        const struct sx_job *job, double now);
void sx_waits_started(struct sx_engine *engine, struct sx_active_job *active);
void sx_waits_left(struct sx_engine *engine, struct sx_active_job *active);

/* Call the first for each snapshot, and the second for each of its jobs, before any start. */
void sx_waits_begin_cycle(struct sx_engine *engine);
void sx_waits_follow(struct sx_engine *engine, struct sx_active_job *active,
                     const struct sx_job *job);

/* Before a run is stored: fills in its eligible, if it was followed. */
void sx_waits_complete_run(struct sx_engine *engine, struct sx_run *run, double now);

/* For a stored run, with the run time that was predicted for it. */
struct sx_wait_request sx_waits_request_of_run(const struct sx_run *run,
                                               const struct sx_distribution *runtime);

#endif
