#include "common/stats.h"
#include "test.h"

TEST(the_normal_distribution_matches_the_tables)
{
    static const struct {
        double z, probability;
    } cases[] = {{0, 0.5}, {1.2815515655, 0.9}, {1.9599639845, 0.975}, {-2.3263478740, 0.01}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        assert_near(sx_stats_normal_cdf(cases[i].z), cases[i].probability, 1e-10);
        assert_near(sx_stats_normal_quantile(cases[i].probability), cases[i].z, 1e-9);
    }
    assert_near(sx_stats_normal_pdf(1), 0.2419707245, 1e-10);
}

TEST(the_quantile_inverts_the_cdf_far_into_the_tails)
{
    for (int z = -30; z <= 5; z++)
        assert_near(sx_stats_normal_quantile(sx_stats_normal_cdf(z)), z, 1e-8);
}

/* The midpoint rule over [from, to], of (a + b z) times the density. */
static double integrate(double from, double to, double a, double b)
{
    const int steps = 4000;
    double width = (to - from) / steps, sum = 0;

    for (int i = 0; i < steps; i++) {
        double z = from + (i + 0.5) * width;

        sum += (a + b * z) * sx_stats_normal_pdf(z) * width;
    }
    return sum;
}

TEST(the_inverse_mills_ratio_is_the_mean_of_the_tail)
{
    for (int z = -3; z <= 12; z++)
        assert_near(sx_stats_inverse_mills(z),
                    integrate(z, z + 12, 0, 1) / integrate(z, z + 12, 1, 0), z > 6 ? 0.01 : 1e-4);
    assert_near(sx_stats_inverse_mills(100), 100.01, 1e-4);
}

TEST(expected_improvement_matches_its_integral)
{
    uint64_t random = 1;

    for (int round = 0; round < 20; round++) {
        double mean = sx_random_normal(&random), best = sx_random_normal(&random);
        double sd = 0.5 + sx_random_unit(&random);
        double limit = round % 2 ? INFINITY : sx_random_normal(&random);

        assert_near(sx_stats_expected_improvement(mean, sd, best, limit),
                    integrate(-12, (fmin(best, limit) - mean) / sd, best - mean, -sd), 1e-4);
    }
}

TEST(sample_quantiles_interpolate)
{
    double values[] = {40, 10, 30, 20};

    assert_near(sx_stats_median(values, 4), 25, 0);
    assert_near(values[0], 10, 0);
    assert_near(sx_stats_quantile(values, 4, 0.9), 37, 1e-12);
    assert_near(sx_stats_quantile(values, 4, 1), 40, 0);
    assert_near(sx_stats_median(values, 1), 10, 0);
    assert_true(isnan(sx_stats_median(NULL, 0)));
}
