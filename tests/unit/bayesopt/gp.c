#include <errno.h>

#include "bayesopt/gp.h"
#include "test.h"

static double entry(const void *matrix, int i, int j)
{
    return ((const double *)matrix)[2 * i + j];
}

/* The inverse of this covariance is {2, -1, -1, 2} / 3. */
TEST(the_posterior_of_two_points_is_the_closed_form)
{
    double y[] = {3, 0}, weights[] = {3, 0}, k[] = {1, 0.25};
    struct sx_gp gp = {0};

    require(sx_gp_fit(&gp, 2, entry, (double[]){2, 1, 1, 2}, NULL) == 0);
    assert_near(gp.log_det, log(3) / 2, 1e-12);
    sx_gp_solve(&gp, weights);
    assert_near(sx_gp_dot(k, weights, 2), 1.75, 1e-12);
    sx_gp_whiten(&gp, y, 1);
    sx_gp_whiten(&gp, k, 1);
    assert_near(sx_gp_dot(k, y, 2), 1.75, 1e-12);
    assert_near(sx_gp_dot(k, k, 2), 13.0 / 24, 1e-12);
    sx_gp_clear(&gp);
}

TEST(a_covariance_that_is_not_positive_definite_is_refused)
{
    struct sx_gp gp = {0};

    assert_int_equal(sx_gp_fit(&gp, 2, entry, (double[]){1, 2, 2, 1}, NULL), -1);
    assert_int_equal(errno, EDOM);
    sx_gp_clear(&gp);
}
