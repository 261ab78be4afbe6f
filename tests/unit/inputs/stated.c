#include "inputs/stated.h"

#include "inputs/fixture.h"
#include "test.h"

static int measure(const char *pattern, const char *array, struct sx_input_sizes *sizes,
                   int *missing, struct sx_error *err)
{
    return sx_inputs_measure_stated(&(struct sx_stated_inputs){pattern, "/w", array}, &test_files,
                                    sizes, missing, err);
}

TEST(each_form_of_the_option_gives_each_task_its_size)
{
    static const struct {
        const char *pattern;
        double factor;
    } cases[] = {
        {"in/%a.dat", 1},    {"pad/part_%3a.bin", 1},    {"dirs/%a", 1},
        {"in/%a.*", 1},      {"in/%a.dat,dirs/%a", 2},   {"@list.txt", 1},
        {"@sheet.csv", 1.5}, {"@excel.csv", 1},          {"fq/*_R1.fq.gz", 1},
        {"fq/*.fq.gz", 1.5}, {"fq/*_R{1,2}.fq.gz", 1.5}, {"fq/*_R1.fq.gz,fq/*_R2.fq.gz", 1.5},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_input_sizes sizes;
        int missing;

        assert_int_equal(measure(cases[i].pattern, "1-4", &sizes, &missing, NULL), 0);
        for (int t = 0; t < 4; t++)
            if (sx_input_sizes_find(&sizes, 1, t + 1) != cases[i].factor * test_sizes[t] || missing)
                fail_msg("task %d of %s", t + 1, cases[i].pattern);
        free(sizes.items);
    }
}

TEST(a_plain_job_gets_all_matches)
{
    struct sx_input_sizes sizes;
    int missing;

    assert_int_equal(measure("fq/*_R1.fq.gz", NULL, &sizes, &missing, NULL), 0);
    assert_near(sx_input_sizes_find(&sizes, 0, -1), 15e6, 0);
    free(sizes.items);
}

TEST(gaps_in_a_list_keep_their_places)
{
    struct sx_input_sizes sizes;
    int missing;

    assert_int_equal(measure("@gaps.txt", "0-3", &sizes, &missing, NULL), 0);
    assert_int_equal(missing, 1);
    assert_true(isnan(sx_input_sizes_find(&sizes, 0, 1)));
    assert_near(sx_input_sizes_find(&sizes, 0, 3), 8e6, 0);
    free(sizes.items);
}

TEST(no_input_is_an_error_that_names_the_pattern)
{
    static const char *const cases[][2] = {{"no/%a", "no file matches no/%a"},
                                           {"@names.txt", "no path in names.txt exists"},
                                           {"@none", "none cannot be read"}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_input_sizes sizes;
        struct sx_error err;
        int missing;

        assert_int_equal(measure(cases[i][0], "0-3", &sizes, &missing, &err), -1);
        assert_non_null(strstr(err.text, cases[i][1]));
        free(sizes.items);
    }
}
