#include "classify/classify.h"
#include "test.h"

enum {
    POINTS = 20
};

TEST(curves_are_classed_by_their_share_of_waiting_and_not_its_order)
{
    static const struct {
        int waiting;
        enum sx_job_class class;
    } cases[] = {{0, SX_JOB_CLASS_CPU},
                 {2, SX_JOB_CLASS_CPU},
                 {8, SX_JOB_CLASS_MIXED},
                 {16, SX_JOB_CLASS_IO},
                 {20, SX_JOB_CLASS_IO}};
    struct sx_usage_point points[POINTS];
    struct sx_classify_input input = {.curves =
                                          &(struct sx_curves){.points = points, .count = POINTS}};

    for (; sx_metric_names[input.metric]; input.metric++) {
        for (int c = 0; c < 2 * SX_COUNT(cases); c++) {
            for (int i = 0; i < POINTS; i++) {
                bool waits = (c % 2 ? i : POINTS - 1 - i) < cases[c / 2].waiting;

                points[i] = (struct sx_usage_point){
                    i, {waits ? 0.02 : 0.95, waits ? 0.9 : 0, NAN, NAN, NAN, NAN}};
            }
            assert_int_equal(sx_classify(&input), cases[c / 2].class);
        }
    }
}

TEST(totals_are_classed_at_20_and_60_percent)
{
    static const struct {
        double busy, io_wait;
        enum sx_job_class class;
    } cases[] = {{100, 20, SX_JOB_CLASS_CPU},   {100, 21, SX_JOB_CLASS_MIXED},
                 {100, 59, SX_JOB_CLASS_MIXED}, {100, 60, SX_JOB_CLASS_IO},
                 {0, 0, SX_JOB_CLASS_UNKNOWN},  {100, NAN, SX_JOB_CLASS_UNKNOWN}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_classify_input input = {.busy = cases[i].busy, .io_wait = cases[i].io_wait};

        assert_int_equal(sx_classify(&input), cases[i].class);
    }
}

TEST(kmeans_sorts_the_papers_eight_jobs)
{
    static const struct sx_kmeans_point points[] = {{1.662, 0.001}, {1.662, 0.001}, {1.834, 0.003},
                                                    {4.699, 0.018}, {1.519, 0.002}, {1.598, 0.002},
                                                    {4.312, 0.020}, {1.941, 0.001}};
    /* Midway between the means of the two groups is (3.104, 0.01033). */
    const struct sx_kmeans_point below = {3.09, 0.0103}, above = {3.12, 0.0104};

    assert_int_equal(sx_kmeans_class(below), SX_JOB_CLASS_CPU);
    assert_int_equal(sx_kmeans_class(above), SX_JOB_CLASS_IO);
    for (int i = 0; i < SX_COUNT(points); i++)
        assert_int_equal(sx_classify(&(struct sx_classify_input){.ratios = &points[i]}),
                         i == 3 || i == 6 ? SX_JOB_CLASS_IO : SX_JOB_CLASS_CPU);
}

TEST(an_idle_job_is_io_bound_only_if_it_waits_for_io)
{
    static const struct {
        double idle, io_wait;
        enum sx_job_class class;
    } cases[] = {{0.9, 0.5, SX_JOB_CLASS_IO},
                 {0.999, 0.001, SX_JOB_CLASS_CPU},
                 {0.9, NAN, SX_JOB_CLASS_UNKNOWN},
                 {0.1, NAN, SX_JOB_CLASS_CPU}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_kmeans_point ratios = sx_kmeans_ratios(cases[i].idle, cases[i].io_wait);

        assert_int_equal(sx_classify(&(struct sx_classify_input){.ratios = &ratios}),
                         cases[i].class);
    }
}
