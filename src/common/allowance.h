#ifndef SEXTANT_ALLOWANCE_H
#define SEXTANT_ALLOWANCE_H

#include <math.h>

/* A token bucket. Spend by taking from left, which may go below 0: that is a debt. */
struct sx_allowance {
    double rate, most; /* what comes in each second, and what can be saved up */
    double left, as_of;
};

static inline struct sx_allowance sx_allowance_full(double rate, double most, double now)
{
    return (struct sx_allowance){rate, most, most, now};
}

/* Adds what has come in by now, and returns what is left. */
static inline double sx_allowance_refill(struct sx_allowance *allowance, double now)
{
    allowance->left =
        fmin(allowance->left + allowance->rate * (now - allowance->as_of), allowance->most);
    allowance->as_of = now;
    return allowance->left;
}

#endif
