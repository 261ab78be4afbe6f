#ifndef SEXTANT_PLAN_SCHEDULE_H
#define SEXTANT_PLAN_SCHEDULE_H

/* A plan's decisions. Each node starts its tasks in the order, each as soon as it has the
 * resources and its parents' data. */
struct sx_schedule {
    int count;
    int *order; /* task numbers: running tasks first, and parents before children */
    int *node;  /* by task */
};

/* Returns 0, or -1 (ENOMEM). Clear it in either case. */
int sx_schedule_init(struct sx_schedule *schedule, int count);

void sx_schedule_copy(struct sx_schedule *to, const struct sx_schedule *from);

/* Accepts a zeroed schedule. */
void sx_schedule_clear(struct sx_schedule *schedule);

#endif
