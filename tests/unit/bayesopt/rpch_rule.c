#include "bayesopt/rpch_rule.h"
#include "test.h"

TEST(the_match_is_that_of_the_papers_example)
{
    const enum sx_level levels[] = {SX_LEVEL_HIGH, SX_LEVEL_LOW, SX_LEVEL_LOW, SX_LEVEL_HIGH};
    const enum sx_level for_io[] = {SX_LEVEL_LOW, SX_LEVEL_LOW, SX_LEVEL_HIGH, SX_LEVEL_HIGH};

    assert_near(sx_rpch_rule_match(SX_JOB_CLASS_CPU, levels), 0.25, 1e-12);
    assert_near(sx_rpch_rule_match(SX_JOB_CLASS_IO, for_io), 1, 1e-12);
    assert_near(sx_rpch_rule_match(SX_JOB_CLASS_CPU, for_io), -0.5, 1e-12);
}

TEST(the_memory_fit_falls_from_1_to_minus_1_at_50_times_the_memory)
{
    assert_near(sx_rpch_rule_memory_fit(1, 10), 1, 0);
    assert_near(sx_rpch_rule_memory_fit(10, 10), 1, 0);
    assert_near(sx_rpch_rule_memory_fit(10 * sqrt(50), 10), 0, 1e-12);
    assert_near(sx_rpch_rule_memory_fit(500, 10), -1, 1e-12);
    assert_near(sx_rpch_rule_memory_fit(5000, 10), -1, 1e-12);
    assert_near(sx_rpch_rule_memory_fit(NAN, 10), 0, 0);
}
