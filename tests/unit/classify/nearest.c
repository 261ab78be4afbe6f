#include "classify/nearest.h"
#include "test.h"

enum {
    PROGRAMS = 12,
    POINTS = 8
};

/* The second type uses a tenth of the CPU, so by raw values every run there is nearest to the
 * least busy program. */
TEST(ranks_match_a_program_across_types)
{
    static const char *const names[PROGRAMS] = {"a", "b", "c", "d", "e", "f",
                                                "g", "h", "i", "j", "k", "l"};
    struct sx_usage_point points[2][PROGRAMS][POINTS];
    struct sx_curves runs[2][PROGRAMS];
    struct sx_nearest found[PROGRAMS];
    struct sx_nearest_opts opts = {.other_type = true};

    for (int type = 0; type < 2; type++) {
        for (int p = 0; p < PROGRAMS; p++) {
            double cpu = (p + 1.0) / PROGRAMS / (type ? 10 : 1);

            for (int i = 0; i < POINTS; i++)
                points[type][p][i] = (struct sx_usage_point){i, {cpu, 0, NAN, NAN, NAN, NAN}};
            runs[type][p] = (struct sx_curves){.run = names[p],
                                               .type = type ? "large" : "small",
                                               .points = points[type][p],
                                               .count = POINTS};
        }
    }
    require(sx_nearest_find(runs[1], PROGRAMS, runs[0], PROGRAMS, opts, found, NULL) == 0);
    for (int p = 0; p < PROGRAMS; p++)
        assert_near(found[p].nearest, p, 1);
    require(sx_nearest_find(runs[0], PROGRAMS, runs[0], PROGRAMS, opts, found, NULL) == 0);
    assert_true(found[0].nearest == -1 && isnan(found[0].distance));
}
