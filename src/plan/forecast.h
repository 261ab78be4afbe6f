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

/* The makespan if the work is planned again as tasks end. It includes each stage's shared error. */
int sx_forecast_replanned(const struct sx_problem *problem, const struct sx_timed_schedule *timed,
                          const struct sx_plan_options *options, struct sx_forecast *out);

#endif
