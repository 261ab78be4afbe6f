#include "fixture.h"

/* A workflow engine's jobs look alike, whatever their file. */
static struct sx_features file_of(int file, bool engine, double size)
{
    return (struct sx_features){.uid = 1,
                                .kind = 1,
                                .name_hash = engine,
                                .exact_hash = engine ? 1 : file,
                                .index = -1,
                                .input_bytes = size};
}

TEST(large_files_do_not_make_their_type_slow)
{
    for (int seed = 0; seed < 96; seed++) {
        const double *slowdowns = seed % 2 ? like_speeds : unlike_speeds;
        bool sized = seed / 2 % 2, engine = seed / 12 % 2;
        int first_large = 6 * (seed / 4 % 3);
        double factor = 3 * exp(3 * seed / 96.0);

        reset_model(seed);
        for (int i = 0, small = 0; i < 16; i++) {
            bool large = i >= first_large && i < first_large + 4;
            int node = large ? MID : small++ % NODES;
            double work = (large ? factor : 1) * exp(0.05 * sx_random_normal(&random_state));

            observe_rounded(file_of(1 + i, engine, sized ? 1e6 * work : NAN), node,
                            10 * work * slowdowns[node % TYPES]);
        }
        assert_speeds(slowdowns, 0.3);

        struct sx_features next = file_of(99, engine, sized ? 1e6 * factor : NAN);

        for (int type = 0; type < TYPES; type++)
            assert_near(median(next, type) / median(next, FAST) / slowdowns[type], 1, 0.3);
        if (sized)
            assert_near(median(next, FAST) / factor, 10, 2.5);
    }
}

TEST(small_files_count_on_a_type_where_they_take_a_second)
{
    reset_model(1);
    for (int i = 0; i < 24; i++)
        observe_rounded(file_of(1 + i, false, NAN), i < 12 ? i % NODES : MID,
                        i < 12 ? unlike_speeds[i % TYPES] : 60);
    /* The clock allows no more than this. */
    assert_speeds(unlike_speeds, 0.5);
    assert_true(median(file_of(99, false, NAN), FAST) < median(file_of(99, false, NAN), SLOW));
}

TEST(arrays_of_other_work_do_not_compare_their_types)
{
    reset_model(1);
    for (int i = 0; i < 24; i++)
        observe_rounded(variant_of(1 + i / 12, 1 + i / 12, i % 12, NAN), i < 12 ? FAST : MID,
                        i < 12 ? 10 : 50);
    assert_true(isnan(sx_model_type_slowdown(model, MID)));
    for (int i = 0; i < 12; i++)
        observe_rounded(variant_of(3, 3, i, NAN), i % NODES, 200 * unlike_speeds[i % TYPES]);
    assert_speeds(unlike_speeds, 0.1);
    assert_near(median(variant_of(4, 4, 0, NAN), SLOW) / median(variant_of(4, 4, 0, NAN), FAST), 3,
                0.2);
}

TEST(similar_jobs_compare_types_with_a_larger_error_than_the_same_job)
{
    double mean_se[2];

    for (int similar = 0; similar < 2; similar++) {
        reset_model(1);
        for (int i = 0; i < 12; i++)
            observe_rounded(variant_of(1 + similar * i, 0, -1, NAN), i % 2,
                            20 * unlike_speeds[i % 2]);
        assert_near(sx_model_type_slowdown(model, SLOW) / sx_model_type_slowdown(model, FAST), 3,
                    0.5);
        mean_se[similar] =
            sx_model_estimate(
                model,
                &(struct sx_features){.uid = 1, .kind = 1, .exact_hash = 99, .input_bytes = NAN},
                SLOW, NULL)
                .log.mean_se;
    }
    assert_true(mean_se[1] > 2 * mean_se[0]);
}
