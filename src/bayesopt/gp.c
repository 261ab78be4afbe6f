#include "bayesopt/gp.h"

#include <lapacke.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/error.h"

int sx_gp_fit(struct sx_gp *gp, int count, double (*covariance)(const void *, int, int),
              const void *context, struct sx_error *err)
{
    sx_gp_clear(gp);
    if (!SX_NEW(gp->factor, (size_t)count * count))
        return sx_fail_memory(err);
    gp->count = count;
    for (int j = 0; j < count; j++)
        for (int i = j; i < count; i++)
            gp->factor[j * count + i] = covariance(context, i, j);
    if (count && LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', count, gp->factor, count))
        return sx_fail(err, EDOM, "the runs' covariance has no Cholesky factor");
    for (int i = 0; i < count; i++)
        gp->log_det += log(gp->factor[i * count + i]);
    return 0;
}

void sx_gp_clear(struct sx_gp *gp)
{
    free(gp->factor);
    *gp = (struct sx_gp){0};
}

void sx_gp_whiten(const struct sx_gp *gp, double *vectors, int vector_count)
{
    if (gp->count)
        LAPACKE_dtrtrs_work(LAPACK_COL_MAJOR, 'L', 'N', 'N', gp->count, vector_count, gp->factor,
                            gp->count, vectors, gp->count);
}

void sx_gp_solve(const struct sx_gp *gp, double *values)
{
    if (gp->count)
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', gp->count, 1, gp->factor, gp->count, values,
                            gp->count);
}
