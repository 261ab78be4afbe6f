#ifndef SEXTANT_COMMON_TOKEN_BUCKET_H
#define SEXTANT_COMMON_TOKEN_BUCKET_H

#include <math.h>

/* A token bucket. Spend by taking from tokens, which may go below 0: that is a debt. */
struct sx_token_bucket {
    double rate, capacity; /* what comes in each second, and what can be saved up */
    double tokens, updated;
};

static inline struct sx_token_bucket sx_token_bucket_full(double rate, double capacity, double now)
{
    return (struct sx_token_bucket){
        .rate = rate, .capacity = capacity, .tokens = capacity, .updated = now};
}

/* Adds what has come in by now, and returns what is left. */
static inline double sx_token_bucket_refill(struct sx_token_bucket *bucket, double now)
{
    bucket->tokens =
        fmin(bucket->tokens + bucket->rate * (now - bucket->updated), bucket->capacity);
    bucket->updated = now;
    return bucket->tokens;
}

#endif
