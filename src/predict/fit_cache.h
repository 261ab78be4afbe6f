#ifndef SEXTANT_PREDICT_FIT_CACHE_H
#define SEXTANT_PREDICT_FIT_CACHE_H

#include <stddef.h>

#include "predict/fit.h"

/* The fits of one kind's samples as they were at one time. Each is made when it is first needed,
 * and serves all tasks that are judged by the same samples. */
struct sx_fit_cache;

/* What a kind's samples say of one task. */
struct sx_cached_fit {
    const struct sx_fit *fit; /* the views own it */
    struct sx_normal type;    /* for sx_fit_predict() */
    double level_se;          /* see struct sx_changepoint_fit */
    int samples;
    int same_variant;    /* of those */
    uint32_t only_array; /* if all are of one array */
};

/* Copies the samples, oldest first and at least one. Each fit that is made adds 1 to *fits.
 * The caller owns the result. NULL means ENOMEM. */
struct sx_fit_cache *sx_fit_cache_create(const struct sx_sample *samples, int count,
                                         const struct sx_fit_prior *prior, long *fit_count);
void sx_fit_cache_destroy(struct sx_fit_cache *cache);

size_t sx_fit_cache_bytes(const struct sx_fit_cache *cache);

/* The samples of a variant, or of an array, without those that did nothing. */
int sx_fit_cache_count_variant(const struct sx_fit_cache *cache, int64_t exact_hash);
int sx_fit_cache_count_array(const struct sx_fit_cache *cache, uint32_t array_id);

/* Returns 0, or -1 (ENOMEM). */
int sx_fit_cache_get(struct sx_fit_cache *cache, const struct sx_sample *task,
                     struct sx_fit_prior prior, struct sx_cached_fit *out);

/* What the kind says of the types. The views own the result. NULL means ENOMEM. */
const struct sx_effect_estimate *
sx_fit_cache_effect_estimates(struct sx_fit_cache *cache, struct sx_fit_prior prior, int *count);

#endif
