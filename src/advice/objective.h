#ifndef SEXTANT_ADVICE_OBJECTIVE_H
#define SEXTANT_ADVICE_OBJECTIVE_H

#include <math.h>

#include "job/request.h"

/* How good a run would be. Two compare by tier, and then by value. Lower is better. */
struct sx_objective {
    enum {
        SX_TIER_COST,     /* it is in time, and the cheapest is wanted */
        SX_TIER_END_TIME, /* it is in time */
        SX_TIER_RUN_TIME, /* it is late anyway, so only speed counts */
    } tier;
    double value;
};

/* The cost may be NaN. */
static inline struct sx_objective sx_objective_of(enum sx_aim aim, bool in_time, double wait_s,
                                                  double time_s, double cost)
{
    if (!in_time)
        return (struct sx_objective){SX_TIER_RUN_TIME, time_s};
    if (aim == SX_AIM_CHEAPEST && !isnan(cost))
        return (struct sx_objective){SX_TIER_COST, cost};
    return (struct sx_objective){SX_TIER_END_TIME, wait_s + time_s};
}

/* By more than the margin, which is a ratio. */
static inline bool sx_objective_is_better(struct sx_objective a, struct sx_objective b,
                                          double margin)
{
    return a.tier != b.tier ? a.tier < b.tier : margin * a.value < b.value;
}

#endif
