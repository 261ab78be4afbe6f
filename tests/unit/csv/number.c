#include "test.h"

#include <stdio.h>

#include "csv/number.h"

TEST(a_number_reads_back_with_any_marks)
{
    static const char *const marks[][2] = {{",", "."}, {".", ","}, {" ", ","},       {"'", "."},
                                           {"", "."},  {"", ","},  {"\xc2\xa0", ","}};
    uint64_t random = 1;

    for (int round = 0; round < 2000; round++) {
        const char *const *mark = marks[round % SX_COUNT(marks)];
        int thousands = 1 + sx_random_below(&random, 999), units = sx_random_below(&random, 1000);
        int cents = sx_random_below(&random, 100);
        double expected = (100000.0 * thousands + 100 * units + cents) / 100;
        char text[32];
        const char *rest = text;
        bool ambiguous;

        snprintf(text, sizeof(text), "%d%s%03d%s%02d", thousands, mark[0], units, mark[1], cents);
        assert_near(sx_csv_number_parse(&(struct sx_csv_number_style){0}, text, &ambiguous),
                    expected, 0);
        assert_near(sx_csv_number_take(&rest, *mark[1]), expected, 0);
        assert_false(ambiguous || *rest);
    }
}

TEST(an_ambiguous_number_is_read_as_the_files_others_are_or_not_at_all)
{
    static const struct {
        const char *earlier;
        double value;
    } cases[] = {{"7", NAN}, {"0,5", 1.234}, {"1,000,000", 1234}, {"0.5", NAN}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_csv_number_style style = {0};
        bool ambiguous;

        sx_csv_number_parse(&style, cases[i].earlier, &ambiguous);

        double value = sx_csv_number_parse(&style, "1,234", &ambiguous);

        assert_true(isnan(cases[i].value) ? ambiguous && isnan(value) : value == cases[i].value);
    }
}

TEST(ratios_read_as_fractions_and_percentages)
{
    static const char *const halves[] = {"0.5", "0,500", " 1 / 2 ", "50%", "50 %", "5e-1", ".5"};
    static const char *const bad[] = {"", "%", "half", "1/", "5%0", "1 2", "1/2/3"};

    for (int i = 0; i < SX_COUNT(halves); i++)
        assert_near(sx_csv_number_ratio(halves[i]), 0.5, 1e-15);
    for (int i = 0; i < SX_COUNT(bad); i++)
        assert_true(isnan(sx_csv_number_ratio(bad[i])));
}
