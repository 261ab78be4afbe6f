#ifndef SEXTANT_COMMON_TOKEN_BUCKET_H
#define SEXTANT_COMMON_TOKEN_BUCKET_H

#include <math.h>

/* A token bucket. Spend by taking from left, which may go below 0: that is a debt. */
struct sx_token_bucket {
    double rate, capacity; /* what comes in each second, and what can be saved up */
    double tokens, updated;
};

static inline struct sx_token_bucket sx_token_bucket_full(double rate, double most, double now)
{
    return (struct sx_token_bucket){rate, most, most, now};
}

/* Adds what has come in by now, and returns what is left. */
static inline double sx_token_bucket_refill(struct sx_token_bucket *allowance, double now)
{
    allowance->tokens =
        fmin(allowance->tokens + allowance->rate * (now - allowance->updated), allowance->capacity);
    allowance->updated = now;
    return allowance->tokens;
}

#endif
