#include "classify/distance.h"
#include "test.h"

static float distance(enum sx_metric metric, const float *a, const float *b, float limit)
{
    const struct sx_metric_opts opts = {
        .metric = metric, .width = 1, .weights = &(float){1}, .epsilon = 0.1F};

    return sx_distance(&opts, a, b, limit);
}

/* Two steps from 0 to 1, of which the second is late. */
static float distance_of_steps(enum sx_metric metric, int delay)
{
    float a[SX_CURVE_POINTS], b[SX_CURVE_POINTS];

    for (int i = 0; i < SX_CURVE_POINTS; i++) {
        a[i] = i >= 4 ? 1 : 0;
        b[i] = i >= 4 + delay ? 1 : 0;
    }
    return distance(metric, a, b, INFINITY);
}

TEST(warping_hides_a_delay_as_far_as_the_band_allows)
{
    assert_near(distance_of_steps(SX_METRIC_EUCLIDEAN, 8), sqrt(8.0 / SX_CURVE_POINTS), 1e-6);
    assert_near(distance_of_steps(SX_METRIC_LCSS, 8), 8.0 / SX_CURVE_POINTS, 1e-6);
    assert_near(distance_of_steps(SX_METRIC_FRECHET, 20), 0, 0);
    assert_near(distance_of_steps(SX_METRIC_AUTO, 8), 0, 0);
    assert_true(distance_of_steps(SX_METRIC_AUTO, 9) > 0);
}

TEST(frechet_is_the_height_of_a_spike_and_dtw_its_mean)
{
    const float flat[SX_CURVE_POINTS] = {0}, spike[SX_CURVE_POINTS] = {[10] = 2};

    assert_near(distance(SX_METRIC_FRECHET, flat, spike, INFINITY), 2, 0);
    assert_near(distance(SX_METRIC_AUTO, flat, spike, INFINITY), 1.0 / SX_CURVE_POINTS, 1e-6);
}

TEST(distances_are_symmetric_and_early_abandoning_spares_a_near_one)
{
    uint64_t random = 5;
    float a[SX_CURVE_POINTS], b[SX_CURVE_POINTS];

    for (int round = 0; round < 200; round++) {
        for (int i = 0; i < SX_CURVE_POINTS; i++) {
            a[i] = (float)sx_random_unit(&random);
            b[i] = (float)sx_random_unit(&random);
        }

        float forward = distance(round % 4, a, b, INFINITY);

        assert_true(forward > 0);
        assert_near(distance(round % 4, a, a, INFINITY), 0, 0);
        assert_near(distance(round % 4, b, a, forward * 1.001F), forward, 1e-5);
    }
}
