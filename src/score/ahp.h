#ifndef SEXTANT_SCORE_AHP_H
#define SEXTANT_SCORE_AHP_H

/* The analytic hierarchy process for one group of criteria. */

enum {
    SX_AHP_MAX_ORDER = 15
};
#define SX_AHP_MAX_CONSISTENCY_RATIO 0.1 /* a consistency ratio must be under this */

struct sx_ahp {
    int count;
    double judgement[SX_AHP_MAX_ORDER]
                    [SX_AHP_MAX_ORDER]; /* how many times as important the row is */

    /* Set by sx_ahp_solve(). */
    double weight[SX_AHP_MAX_ORDER]; /* the principal eigenvector, summing to 1 */
    double consistency_ratio;
    int worst_row, worst_column; /* the judgement that the others contradict most */
    double implied;              /* what they imply for it */
};

/* The matrix is positive and reciprocal. Returns 0, or -1 if LAPACK fails. */
int sx_ahp_solve(struct sx_ahp *ahp);

#endif
