#include "test.h"

#include <stdio.h>

#include "common/ranges.h"

static void assert_indexes(struct sx_ranges ranges, const char *expected)
{
    struct sx_ranges copy = ranges;
    char text[64] = "";
    int count = 0;

    for (int index, used = 0; sx_ranges_next(&ranges, &index); count++)
        used += snprintf(text + used, sizeof(text) - used, "%d ", index);
    assert_string_equal(text, expected);
    assert_int_equal(sx_ranges_count(&copy), count);
}

TEST(ranges_read_as_sbatch_reads_them)
{
    static const char *const cases[][2] = {{"", ""},
                                           {"3", "3 "},
                                           {"0-7:3,9%2", "0 3 6 9 "},
                                           {"[1-2]", "1 2 "},
                                           {"7,2", "7 2 "},
                                           {"2,5-1", "2 "},
                                           {"1-9:0", ""},
                                           {"x", ""},
                                           {"-1", ""},
                                           {"1-2,4...", "1 2 4 "}};

    for (int i = 0; i < SX_COUNT(cases); i++)
        assert_indexes(sx_ranges_begin(cases[i][0]), cases[i][1]);
    assert_int_equal(sx_ranges_min("[7-9,2-4,5]"), 2);
    assert_int_equal(sx_ranges_min(""), -1);
}

TEST(sorted_ranges_end_where_they_fall_or_pass_the_maximum)
{
    assert_indexes(sx_ranges_begin_sorted("0-2,5", 5), "0 1 2 5 ");
    assert_indexes(sx_ranges_begin_sorted("0-2,2-3,5", 5), "0 1 2 ");
    assert_indexes(sx_ranges_begin_sorted("1,4-6", 5), "1 ");
}

TEST(huge_ranges_do_not_overflow)
{
    struct sx_ranges ranges = sx_ranges_begin("0-99999999999999999999,0-9999999999,0-9999999999");

    assert_int_equal(sx_ranges_count(&ranges), INT_MAX);
    assert_indexes(sx_ranges_begin("9999999999-9999999999:9999999999"), "1073741823 ");
}
