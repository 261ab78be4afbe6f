#ifndef SEXTANT_SCHED_ACTIVE_PLAN_H
#define SEXTANT_SCHED_ACTIVE_PLAN_H

#include "proto/messages.h"
#include "plugins/common/compat.h"

/* The daemon's orders, checked against the snapshot that they answer, and ready to look up.
 * Once it is in force, slurmctld's job write lock guards it. */

struct sx_course_stage {
    struct sx_managed_job given;
    const char *access; /* its jobs' row; NULL if none of them can be steered */
    int cpus;           /* of a task */
    bool running;
    bool alive; /* something of its pipeline runs or is to start, so holding it leads somewhere */
    bool starting;  /* one of its tasks is to start now */
    bool closed;    /* it was open, but a host has come free */
    time_t stalled; /* since when its pins have waited for backfill, and none has started; or 0 */
};

struct sx_course_order {
    struct sx_placement given;
    struct sx_course_stage *stage;
    uint32_t job_id; /* of the task's own record, once it has one */
    long taken;      /* for an offer: the last survey before it was taken up, or 0 */
};

struct sx_course {
    long survey;  /* the number of the snapshot */
    bool passive; /* these are as in sx_placements */
    double cost;
    struct sx_snapshot snapshot;
    struct sx_course_stage *stages; /* by id */
    struct sx_course_order *orders; /* as given: each pipeline's together */
    int stage_count, order_count;
};

/* Takes over the snapshot in either case. The caller owns the result. NULL if the answer is no
 * set of orders. Orders for tasks that cannot use their hosts are dropped. */
struct sx_course *sx_course_create(struct sx_snapshot *snapshot, long survey,
                                   const json_object *answer);

/* Accepts NULL. */
void sx_course_destroy(struct sx_course *course);

/* NULL if the job is left to Slurm. Accepts a NULL course. */
struct sx_course_stage *sx_course_stage(const struct sx_course *course, int64_t id);

/* Appends an order. False if there is no memory. */
bool sx_course_add(struct sx_course *course, struct sx_course_order order);

#endif
