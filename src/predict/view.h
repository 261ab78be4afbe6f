#ifndef SEXTANT_VIEW_H
#define SEXTANT_VIEW_H

#include <stddef.h>

#include "predict/fit.h"

/* The fits of one kind's samples as they were at one time. Each is made when it is first needed,
 * and serves all tasks that are judged by the same samples. */
struct sx_views;

/* What a kind's samples say of one task. */
struct sx_view {
    const struct sx_fit *fit; /* the views own it */
    struct sx_belief type;    /* for sx_fit_guess() */
    double doubt;             /* see struct sx_study */
    int samples;
    int same_variant;  /* of those */
    uint32_t only_run; /* if all are of one array */
};

/* Copies the samples, oldest first and at least one. Each fit that is made adds 1 to *fits.
 * The caller owns the result. NULL means ENOMEM. */
struct sx_views *sx_views_create(const struct sx_sample *samples, int count,
                                 const struct sx_setting *setting, long *fits);
void sx_views_destroy(struct sx_views *views);

size_t sx_views_bytes(const struct sx_views *views);

/* The samples of a variant, or of an array, without those that did nothing. */
int sx_views_count_variant(const struct sx_views *views, int64_t variant);
int sx_views_count_run(const struct sx_views *views, uint32_t run);

/* Returns 0, or -1 (ENOMEM). */
int sx_views_get(struct sx_views *views, const struct sx_sample *task, struct sx_setting setting,
                 struct sx_view *view);

/* What the kind says of the types. The views own the result. NULL means ENOMEM. */
const struct sx_evidence *sx_views_evidence(struct sx_views *views, struct sx_setting setting,
                                            int *count);

#endif
