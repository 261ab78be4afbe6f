#ifndef SEXTANT_SCORE_H
#define SEXTANT_SCORE_H

#include "score/hierarchy.h"
#include "score/sizing.h"
#include "score/skew.h"

/* Scores jobs from their accounting records. doc/scores.md describes the criteria. */

enum sx_criterion {
    SX_BY_OUTCOME,
    SX_BY_CPU,
    SX_BY_MEMORY,
    SX_BY_TIME,
    SX_BY_GPU,
    SX_BY_IO,
    SX_BY_BALANCE,
    SX_BY_SPEED,
    SX_CRITERIA,
};

/* What other jobs say of one. */
struct sx_peers {
    float array_evenness; /* see sx_diagnosis; NaN if it is in no array, or alone in it */
    float best_elapsed;   /* of the same kind of job; NaN if there is no other run */
    const char *best_id;  /* or NULL */
    int array;            /* its place in the scorer's arrays, or -1 */
};

struct sx_scorer {
    struct sx_hierarchy model;
    enum sx_criterion measure[SX_MAX_CRITERIA]; /* by the model's criterion */
    const struct sx_accounts *accounts;
    struct sx_peers *peers; /* by job */
    struct sx_needs *arrays;
    int array_count;
};

struct sx_score {
    enum sx_class class;
    double total, coverage;                                 /* see sx_hierarchy_score() */
    double value[SX_MAX_CRITERIA], weight[SX_MAX_CRITERIA]; /* by the model's criterion */
};

/* Loads a model, all of whose criteria accounting must be able to measure. Returns 0 or -1. */
int sx_scorer_init(struct sx_scorer *scorer, const char *model, struct sx_error *err);

/* Compares the jobs with each other, for the calls below. typing may be NULL. Returns 0, or -1. */
int sx_scorer_take(struct sx_scorer *scorer, const struct sx_accounts *accounts,
                   const struct sx_typing *typing, struct sx_error *err);
void sx_scorer_clear(struct sx_scorer *scorer);

void sx_scorer_score(const struct sx_scorer *scorer, int job, struct sx_score *score);

/* The share of a job's run time that its I/O would take on an ordinary file system, or NaN. */
double sx_score_io_share(const struct sx_account *job);

/* A sentence on how to win back a criterion's points. False if there is nothing to say. */
enum {
    SX_ADVICE_TEXT = 512
};
bool sx_score_advice(const struct sx_scorer *scorer, int job, const struct sx_score *score,
                     int criterion, char text[SX_ADVICE_TEXT]);

#endif
