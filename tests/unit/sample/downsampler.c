#include "sample/downsampler.h"
#include "test.h"

TEST(any_length_fits_and_keeps_its_integral)
{
    uint64_t random = 1;

    for (int samples = 1; samples < 20000; samples *= 3) {
        struct sx_downsampler downsampler = {0};
        struct sx_usage_point points[SX_USAGE_MAX_POINTS];
        double end = 0, integral = 0, kept = 0;

        for (int i = 0; i < samples; i++) {
            double seconds = 0.1 + 0.4 * sx_random_unit(&random);
            double values[SX_CHANNELS] = {[SX_CHANNEL_CPU] = sx_random_unit(&random),
                                          [SX_CHANNEL_NET] = NAN,
                                          [SX_CHANNEL_MEM] = i % 2 ? NAN : 0.5};

            sx_downsampler_add(&downsampler, seconds, values);
            end += seconds;
            integral += seconds * values[SX_CHANNEL_CPU];
        }

        int count = sx_downsampler_points(&downsampler, points);

        assert_in_range(count, SX_MIN(samples, SX_USAGE_MAX_POINTS / 2), SX_USAGE_MAX_POINTS);
        for (int i = 0; i < count; i++) {
            kept += points[i].value[SX_CHANNEL_CPU] *
                    ((i + 1 < count ? points[i + 1].t : end) - points[i].t);
            /* What is unknown is not averaged in as 0. */
            assert_true(isnan(points[i].value[SX_CHANNEL_NET]));
            assert_false(points[i].value[SX_CHANNEL_MEM] < 0.5);
        }
        assert_near(kept / integral, 1, 2e-3);
    }
}
