#include "test.h"

#include <stdio.h>

#include "common/strtab.h"
#include "common/token.h"
#include "common/token_bucket.h"
#include "common/escape.h"
#include "common/units.h"

TEST(times_read_as_sbatch_reads_them)
{
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"5", 300},      {"0:30", 30},      {"1:02:03", 3723},
                {"2-3", 183600}, {"1-0:30", 88200}, {"1-00:00:01", 86401}};
    static const char *const bad[] = {"", "-1", "1:", "1:2:3:4", "1-2-3", "5m", "1:2-3", "1.5"};

    for (int i = 0; i < SX_COUNT(good); i++)
        assert_near(sx_units_parse_time(good[i].text), good[i].seconds, 0);
    for (int i = 0; i < SX_COUNT(bad); i++)
        assert_true(isnan(sx_units_parse_time(bad[i])));
}

TEST(durations_round_into_the_next_unit)
{
    assert_string_equal(sx_units_duration(NAN).text, "unknown");
    assert_string_equal(sx_units_duration(4.24).text, "4.2 s");
    assert_string_equal(sx_units_duration(179.7).text, "3 min 00 s");
    assert_string_equal(sx_units_duration(3599.8).text, "1 h 00 min");
    assert_string_equal(sx_units_duration(3 * 86400).text, "3 d 00 h");
}

TEST(text_loses_its_controls_and_keeps_its_width)
{
    char text[64] = "";
    FILE *out = fmemopen(text, sizeof(text), "w");

    require(out);
    sx_escape_print(out, "a\033[0m\xc2\x9b\xff\xe2\x80\xae|");
    sx_escape_print_column(out, "日本語", 4);
    fclose(out);
    assert_string_equal(text, "a?[0m???|日+ ");
}

TEST(names_match_in_any_case_only_if_asked)
{
    struct sx_strtab exact = {0}, loose = {.any_case = true};
    char name[16];

    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof(name), "Type%d", i);
        assert_int_equal(sx_strtab_add(&exact, name), i);
        assert_int_equal(sx_strtab_add(&loose, name), i);
    }
    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof(name), "tYPE%d", i);
        assert_int_equal(sx_strtab_find(&exact, name), -1);
        assert_int_equal(sx_strtab_add(&loose, name), i);
    }
    assert_string_equal(loose.text[7], "Type7");
    sx_strtab_clear(&exact);
    sx_strtab_clear(&loose);
}

TEST(appended_tokens_are_separated_and_stay_within_the_list)
{
    char list[8] = "";

    sx_token_append(list, sizeof(list), ",", (struct sx_token){"abc", 2});
    assert_string_equal(list, "ab");
    sx_token_append(list, sizeof(list), ",", sx_token_of("cdefgh"));
    sx_token_append(list, sizeof(list), ",", sx_token_of("i"));
    assert_string_equal(list, "ab,cdef");
}

TEST(a_token_bucket_repays_its_debt_and_fills_only_to_capacity)
{
    struct sx_token_bucket bucket = sx_token_bucket_full(0.5, 2, 100);

    bucket.tokens -= 3;
    assert_true(sx_token_bucket_refill(&bucket, 101) == -0.5);
    assert_true(sx_token_bucket_refill(&bucket, 104) == 1);
    assert_true(sx_token_bucket_refill(&bucket, 1000) == 2);
}
