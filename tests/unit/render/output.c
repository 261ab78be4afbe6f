#include "test.h"

#include <stdio.h>

#include "render/table.h"

static char printed[1024];

static FILE *capture(void)
{
    FILE *out = fmemopen(printed, sizeof(printed), "w");

    require(out);
    return out;
}

TEST(written_numbers_and_strings_parse_back)
{
    uint64_t random = 1;

    for (int round = 0; round < 1000; round++) {
        struct sx_json_writer writer = {.out = capture()};
        double number = (sx_random_unit(&random) - 0.1) * pow(10, sx_random_below(&random, 24) - 4);
        char text[8] = "";

        for (int i = 0; i < 7; i++)
            text[i] = (char)(1 + sx_random_below(&random, 127));
        sx_json_write_open(&writer, NULL, '{');
        sx_json_write_number(&writer, "number", number);
        sx_json_write_string(&writer, "text", text);
        sx_json_write_close(&writer, '}');
        fclose(writer.out);

        json_object *parsed = sx_json_parse(printed, NULL);

        assert_near(sx_json_number(parsed, "number", NAN), number, 5.1e-7 + 1e-14 * fabs(number));
        assert_string_equal(sx_json_string(parsed, "text", ""), text);
        json_object_put(parsed);
    }
}

TEST(a_json_value_keeps_its_digits_and_loses_invalid_utf8)
{
    json_object *value = sx_json_parse("{\"a\":[1e-9,9007199254740993,null,true],\"b\":{}}", NULL);
    struct sx_json_writer writer = {.out = capture()};

    sx_json_set_string(value, "c", "\xff\xc3\xa9");
    sx_json_write_value(&writer, NULL, value);
    fclose(writer.out);
    json_object_put(value);
    assert_string_equal(
        printed, "{\"a\":[1e-9,9007199254740993,null,true],\"b\":{},\"c\":\"\\ufffd\xc3\xa9\"}");
}

TEST(a_table_shows_unknown_values_and_users_text_safely_in_each_form)
{
    static const struct sample_row {
        const char *name;
        double share, seconds;
    } rows[] = {{"=<b>", 0.25, 185}, {NULL, NAN, NAN}};
    static const struct sx_table_column columns[] = {
        {"name", "Name", SX_TABLE_TEXT, offsetof(struct sample_row, name)},
        {"share", "Share", SX_TABLE_PERCENT, offsetof(struct sample_row, share)},
        {"time_s", "Time", SX_TABLE_DURATION, offsetof(struct sample_row, seconds)},
        {0}};
    static const struct {
        void (*print)(const struct sx_table *, FILE *);
        const char *expected;
    } forms[] = {
        {sx_table_print_text,
         "Name  Share        Time\n=<b>    25%  3 min 05 s\n-         -           -\n"},
        {sx_table_print_csv, "name,share,time_s\n\"'=<b>\",0.25,185\n,,\n"},
        {sx_table_print_html, "<td>=&#60;b&#62;</td><td class=\"n\" data-value=\"0.25\">25%</td>"}};
    struct sx_table table = {
        .columns = columns, .rows = rows, .row_size = sizeof(*rows), .count = SX_COUNT(rows)};

    for (int i = 0; i < SX_COUNT(forms); i++) {
        FILE *out = capture();

        forms[i].print(&table, out);
        fclose(out);
        if (!strstr(printed, forms[i].expected))
            fail_msg("form %d gave '%s'", i, printed);
    }

    struct sx_json_writer writer = {.out = capture()};

    sx_table_write_json(&table, &writer, NULL);
    fclose(writer.out);
    assert_string_equal(printed, "[{\"name\":\"=<b>\",\"share\":0.25,\"time_s\":185},"
                                 "{\"name\":null,\"share\":null,\"time_s\":null}]");
}
