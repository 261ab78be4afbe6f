#ifndef SEXTANT_PLAN_FORECAST_H
#define SEXTANT_PLAN_FORECAST_H

#include "plan/timed_schedule.h"

/* A makespan's distribution. */
struct sx_forecast {
    double mean, p50, p90;
};

/* Sorts the values, of which there is at least one. */
struct sx_forecast sx_forecast_of(double *values, int count);

/* Both calls use draws that played no part in choosing the plan, and return 0 or -1 (ENOMEM). */

/* The makespan if the plan is followed whatever happens. */
int sx_forecast_fixed(const struct sx_problem *problem, const struct sx_timed_schedule *timed,
                      const struct sx_plan_options *options, struct sx_forecast *out);

/* The first start and the last end of a stage's tasks; INFINITY and 0 if it has none. */
struct sx_stage_span {
    double start, end;
};

enum {
    SX_MAX_REPLANNED_DRAWS = 256
};

struct sx_replanned_draws {
    struct sx_stage_span *spans; /* [draw][stage]; the caller frees it */
    int count;                   /* at least 16 */
};

/* The spans if the work is planned again as tasks end. They include each stage's shared error.
 * stage_count is above every task's stage. */
int sx_forecast_replanned(const struct sx_problem *problem, const struct sx_timed_schedule *timed,
                          const struct sx_plan_options *options, int stage_count,
                          struct sx_replanned_draws *out);

#endif
