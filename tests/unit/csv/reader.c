#include "test.h"

#include <stdio.h>

#include "csv/reader.h"

static int append_row(struct sx_csv_reader *row, void *out, struct sx_error *err)
{
    double size;

    if (sx_csv_number(row, 1, 0, 1e6, &size, err) < 0)
        return -1;
    fprintf(out, "%s=%g;", sx_csv_text(row, 0), size);
    return 0;
}

/* Gives the rows as "NAME=SIZE;", or the failure. */
static struct sx_error read_table(const char *text)
{
    static const struct sx_csv_column columns[] = {{"job_name", SX_CSV_REQUIRED},
                                                   {"size", SX_CSV_MAY_BE_EMPTY}};
    static const struct sx_csv_schema schema = {
        .columns = columns, .count = SX_COUNT(columns), .max_rows = 2, .on_row = append_row};
    struct sx_error rows = {""}, err;
    FILE *file = tmpfile(), *out = fmemopen(rows.text, sizeof(rows.text), "w");
    char path[32];

    require(file && out && fputs(text, file) >= 0 && fflush(file) == 0);
    snprintf(path, sizeof(path), "/dev/fd/%d", fileno(file));

    int rc = sx_csv_read(path, &schema, out, &err);

    fclose(file);
    fclose(out);
    return rc < 0 ? err : rows;
}

TEST(a_table_reads_alike_in_each_dialect)
{
    static const char *const tables[] = {
        "job_name,size\na b,1.5\nc,\n",
        "\xef\xbb\xbfSizes of March\r\n\r\nSize;Job Name\r\n1,5;a b\r\n;\r\nNA;c\r\n",
        "# JobName\tnote\tsize\n# a comment\na b\t\"two\nlines\"\t1.5\nc\t\t\n",
        "| job_name | size |\n|---|--:|\n| a b | 1.5 |\n| c | - |\n",
        "job_name   size\n\"a b\"  1.5\n c  NA\n",
        "job_name,size\na b,1.5\n\xef\xbb\xbfsize;job_name\n;c\n",
    };

    for (int i = 0; i < SX_COUNT(tables); i++)
        assert_string_equal(read_table(tables[i]).text, "a b=1.5;c=nan;");
}

TEST(a_faulty_table_is_refused_with_the_line_and_the_cause)
{
    static const char *const cases[][2] = {
        {"a,b\n", "no header with a column 'job_name'"},
        {"title\njob_name,bytes\n", "line 2: there is no column 'size'"},
        {"job_name,size,Size\n", "line 1: two columns are named 'size'"},
        {"job_name,size\na,1,5\n", "line 2: it has 3 cells for 2 columns"},
        {"job_name,size\na,\"1,234\"\n", "line 2: size '1,234' may have decimals or thousands"},
        {"job_name,size\n\"a,1\n", "line 2: a quote is never closed"},
        {"job_name,size\n,1\n", "line 2: it has no job_name"},
        {"job_name,size\na,1\nb,2\nc,3\n", "line 4: there are more rows than the limit of 2"},
    };

    for (int i = 0; i < SX_COUNT(cases); i++)
        if (!strstr(read_table(cases[i][0]).text, cases[i][1]))
            fail_msg("case %d gave '%s'", i, read_table(cases[i][0]).text);
}
