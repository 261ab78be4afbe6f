#include "busy_eta.h"
#include "test.h"

/* `contrib/bench eta` has the figures. */
TEST(an_eta_counts_the_jobs_that_others_will_submit)
{
    struct busy_result alone = busy_run((struct busy_case){.seed = 2, .load = 0.001});
    struct busy_result passed =
        busy_run((struct busy_case){.seed = 2, .load = 0.4, .fair_share = true});

    assert_near(alone.p50_s / alone.real_s, 1, 0.15);
    assert_true(passed.real_s > 1.3 * alone.real_s);
    assert_true(passed.p50_s > 1.2 * alone.p50_s);
}
