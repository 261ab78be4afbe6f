#ifndef SEXTANT_WAITS_LEARNER_H
#define SEXTANT_WAITS_LEARNER_H

#include "waits/experts.h"

/* Trains the mixture on recent jobs, those that still wait too, and keeps score of its quantiles.
 */

enum {
    SX_WAIT_POINTS = 16
};

/* How much longer a job will wait. */
struct sx_wait {
    double p50_s, p90_s;
    double seconds[SX_WAIT_POINTS]; /* equally likely, ascending; only where that is asked for */
    enum sx_wait_basis basis;       /* of the experts that have most weight */
};

/* The learner's part of a pending job. Starts zeroed, and must not move until it is closed. */
struct sx_wait_case {
    int64_t example; /* the number of its latest, counted from 1; or 0 */
    bool scored;     /* these were said when it became eligible: */
    double p50_s, p90_s;
};

struct sx_wait_learner;

/* The caller owns the result. NULL means ENOMEM. */
struct sx_wait_learner *sx_wait_learner_create(void);
void sx_wait_learner_destroy(struct sx_wait_learner *learner); /* accepts NULL */

struct sx_wait sx_wait_learner_estimate(const struct sx_wait_learner *learner,
                                        const struct sx_mixture_input *input, bool with_points);

/* Keeps an example of the case as it is now, if there is memory, and trains a little. */
void sx_wait_learner_add(struct sx_wait_learner *learner, struct sx_wait_case *open,
                         const struct sx_mixture_input *input, double now);

/* A recent case that is still open, at random; or NULL if none was found. */
struct sx_wait_case *sx_wait_learner_pick(struct sx_wait_learner *learner);

/* The job started or left at that time. Its wait is NaN if it left. */
void sx_wait_learner_close(struct sx_wait_learner *learner, struct sx_wait_case *open, double time,
                           double wait_s);

/* How many waits it has kept score of. */
int64_t sx_wait_learner_count(const struct sx_wait_learner *learner);

#endif
