#include "fixture.h"

TEST(a_job_that_changes_is_learned_anew)
{
    const double factors[] = {0.2, 0.5, 1.6, 4};
    const int ages[] = {6, 30, 500};
    int kind = 0;

    reset_model(1);
    for (int job_form = 0; job_form < 3; job_form++) {
        for (int c = 0; c < SX_COUNT(factors) * SX_COUNT(ages); c++) {
            double factor = factors[c % SX_COUNT(factors)];
            int age = ages[c / SX_COUNT(factors)], tasks = job_form == 2 ? 4 : 1;

            kind++;
            for (int run = 1; run <= age + 3; run++) {
                double size = 1 + run % 4;

                for (int i = 0; i < tasks; i++)
                    observe(
                        task_of(kind, job_form == 2 ? run : 0, i, job_form == 1 ? 1e6 * size : NAN),
                        FAST, 100 * (job_form == 1 ? size : 1) * (run > age ? factor : 1), 0.03,
                        NULL);
            }
            assert_near(
                median(task_of(kind, job_form == 2 ? 9999 : 0, 0, job_form == 1 ? 1e6 : NAN),
                       FAST) /
                    factor,
                100, 12);
        }
    }
}

TEST(a_change_holds_on_the_types_not_tried_since)
{
    reset_model(1);
    for (int i = 0; i < 20; i++)
        observe(task_of(1, 0, -1, NAN), i % 2, 100, 0.03, NULL);
    for (int i = 0; i < 8; i++)
        observe(task_of(1, 0, -1, NAN), FAST, 20, 0.03, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 60, 6);
}

TEST(noise_and_odd_runs_are_no_change)
{
    reset_model(1);
    for (int kind = 1; kind <= 100; kind++) {
        for (int i = 0; i < 60; i++)
            observe(task_of(kind, 0, -1, NAN), FAST,
                    i == 59 - kind % 3 || (kind % 3 && i == 58 - kind % 3) ? 400 : 100, 0.1, NULL);
        assert_near(median(task_of(kind, 0, -1, NAN), FAST), 104, 10);
    }
}
