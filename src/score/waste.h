#ifndef SEXTANT_SCORE_WASTE_H
#define SEXTANT_SCORE_WASTE_H

#include "score/score.h"

/* What groups of jobs were allocated and did not use, and the smaller requests that would free the
 * most. */

enum sx_waste_grouping {
    SX_WASTE_BY_JOB, /* with each array as one */
    SX_WASTE_BY_USER,
    SX_WASTE_BY_ACCOUNT,
    SX_WASTE_BY_PARTITION,
    SX_WASTE_BY_NAME,
};

/* By enum sx_waste_grouping, then NULL. */
extern const char *const sx_waste_grouping_names[];

/* Hours of one resource. Those that were not measured count as neither used nor wasted. */
struct sx_waste_hours {
    double held, measured, wasted;
    double efficiency;
};

struct sx_waste_group {
    const char *key, *name, *user; /* name and user: of a job */
    double jobs, tasks, failed;    /* an array is one job; failed counts tasks */
    double score;
    struct sx_waste_hours hours[SX_SIZING_RESOURCES]; /* CPU-, GiB- and GPU-hours */
    double rank; /* its waste over all groups' allocation, summed over the resources */
    int scored;
};

struct sx_waste_suggestion {
    const char *user, *name, *resource, *unit, *option;
    const char *example; /* one of its jobs */
    double tasks;
    double hours, share; /* that it would have freed; and that over all that was held */
};

enum {
    SX_WASTE_MAX_SUGGESTIONS = 10,
    SX_SCORE_BINS = 10
};

struct sx_waste {
    struct sx_waste_group total, *groups; /* the most wasteful first */
    int group_count;
    struct sx_waste_suggestion suggestions[SX_WASTE_MAX_SUGGESTIONS];
    int suggestion_count;
    int scores[SX_SCORE_BINS]; /* tasks by tenth of the score */
    struct sx_strtab texts;
};

/* Covers the scorer's jobs that have ended. Returns 0, or -1 (ENOMEM). Clear it in either case. */
int sx_waste_tally(struct sx_waste *waste, const struct sx_scorer *scorer,
                   enum sx_waste_grouping by);
int sx_waste_suggest(struct sx_waste *waste, const struct sx_acct_jobs *jobs);
void sx_waste_clear(struct sx_waste *waste);

/* What a job was allocated of a resource, in CPUs, GiB or GPUs. */
double sx_waste_held(const struct sx_acct_job *job, enum sx_sizing_resource resource);

#endif
