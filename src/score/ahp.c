#include "score/ahp.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

/* Saaty's mean consistency index of random matrices, by their order. */
static const double random_index[SX_AHP_MAX_ORDER + 1] = {
    0, 0, 0, 0.58, 0.90, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49, 1.51, 1.54, 1.56, 1.57, 1.59};

/* Each third criterion k implies a_ij = a_ik * a_kj. The worst judgement is the one that is
 * furthest from the geometric mean of those values. */
static void find_worst(struct sx_ahp *ahp)
{
    double worst = -1;

    for (int i = 0; i < ahp->count; i++) {
        for (int j = i + 1; j < ahp->count; j++) {
            double implied = 0;

            for (int k = 0; k < ahp->count; k++)
                if (k != i && k != j)
                    implied += log(ahp->judgement[i][k] * ahp->judgement[k][j]) / (ahp->count - 2);

            /* With three criteria all are equally far, so the most extreme judgement is taken. */
            double own = log(ahp->judgement[i][j]), fault = fabs(own - implied) + 1e-6 * fabs(own);

            if (fault > worst) {
                worst = fault;
                ahp->worst_row = i;
                ahp->worst_column = j;
                ahp->implied = exp(implied);
            }
        }
    }
}

int sx_ahp_solve(struct sx_ahp *ahp)
{
    double matrix[SX_AHP_MAX_ORDER][SX_AHP_MAX_ORDER], vectors[SX_AHP_MAX_ORDER][SX_AHP_MAX_ORDER];
    double real[SX_AHP_MAX_ORDER], imaginary[SX_AHP_MAX_ORDER], sum = 0;
    int n = ahp->count, principal = 0;

    memcpy(matrix, ahp->judgement, sizeof(matrix));
    if (LAPACKE_dgeev(LAPACK_ROW_MAJOR, 'N', 'V', n, *matrix, SX_AHP_MAX_ORDER, real, imaginary,
                      NULL, SX_AHP_MAX_ORDER, *vectors, SX_AHP_MAX_ORDER) != 0)
        return -1;
    for (int i = 1; i < n; i++)
        principal = real[i] > real[principal] ? i : principal;
    for (int i = 0; i < n; i++)
        sum += vectors[i][principal];
    for (int i = 0; i < n; i++)
        ahp->weight[i] = vectors[i][principal] / sum;
    ahp->consistency_ratio = n < 3 ? 0 : fmax(real[principal] - n, 0) / (n - 1) / random_index[n];
    find_worst(ahp);
    return 0;
}
