#include "test.h"

#include <stdio.h>

#include "common/token_bucket.h"
#include "job/kind.h"
#include "proto/messages.h"
#include "job/input_sizes.h"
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

static struct sx_kind kind(const char *name, const char *script, const char *comment)
{
    return sx_kind_of(&(struct sx_submission){name, script, comment});
}

TEST(kinds_set_digits_dates_and_limits_aside)
{
    static const struct {
        const char *name[2], *script[2], *comment[2];
        bool same;
    } pairs[] = {
        {{"run7", "run12"}, {"go 2026-01-02", "go 2026-12-25T10:30"}, {0}, true},
        {{"x_25Dec", "x_Jan-03"}, {"go", "go"}, {0}, true},
        {{"a", "a"}, {"#SBATCH -t 5\ngo", "#SBATCH --mem=1G\r\n\r\n  go\r\n"}, {0}, true},
        {{"wrap", "wrap"}, {"gzip f1", "sort f1"}, {0}, false},
        {{"map", "reduce"}, {"go", "go"}, {0}, false},
        {{"march", "may"}, {"go", "go"}, {0}, false},
        {{"nf-ALIGN_(x)", "nf-ALIGN_(y)"}, {"cd ab", "cd ef"}, {0}, true},
        {{"snakejob.sort.1.sh", "snakejob.sort.22.sh"}, {"ant", "bee"}, {0}, true},
        {{"snakejob_by_name_1", "snakejob_by_name_22"}, {"ant", "bee"}, {0}, true},
        {{"snakejob_by_name_1", "snakejob_by_size_1"}, {"ant", "ant"}, {0}, false},
        {{"nf-STEP1_(x)", "nf-STEP2_(x)"}, {"go", "go"}, {0}, false},
        {{"ab", "cd"}, {"x", "y"}, {"rule_sort_wildcards_A", "rule_sort_wildcards_B"}, true},
    };

    for (int i = 0; i < SX_COUNT(pairs); i++) {
        struct sx_kind a = kind(pairs[i].name[0], pairs[i].script[0], pairs[i].comment[0]);
        struct sx_kind b = kind(pairs[i].name[1], pairs[i].script[1], pairs[i].comment[1]);

        if ((a.key == b.key) != pairs[i].same)
            fail_msg("pair %d", i);
    }
    assert_true(kind("a", "sleep 1", NULL).exact_hash != kind("a", "sleep 9", NULL).exact_hash);
    assert_string_equal(kind("wrap", "#!/bin/sh\n\ngzip x", NULL).label, "gzip");
}

TEST(pilots_and_sessions_have_no_kind)
{
    static const char *const names[] = {"hq-1", "dask-worker", "parsl.htex.block-0.17", "cmq7391",
                                        "sys/dashboard/sys/bc_jupyter"};

    for (int i = 0; i < SX_COUNT(names); i++)
        assert_true(kind(names[i], "go", NULL).key == 0 &&
                    kind(names[i], "go", NULL).name_hash == 0);
    assert_true(kind("cmquant", "go", NULL).key != 0);
    assert_true(kind("nf-ALIGN_(x)", "go", NULL).opaque);
    assert_true(kind("train", "srun python -m submitit.core._submit logs", NULL).opaque);
    assert_false(kind("train", "python train.py", NULL).opaque);
}

TEST(a_variant_is_the_very_same_work)
{
    static char *const small[] = {"ecoli.cfg"}, *const large[] = {"human.cfg"};
    static char *const usual[] = {"N=5", "M=1", "TTY=3", "SLURM_JOB_ID=7"},
                       *const reordered[] = {"SLURM_JOB_ID=8", "M=2", "TTY=4", "N=5"},
                       *const changed[] = {"N=220", "M=1", "TTY=3", "SLURM_JOB_ID=7"};
    const struct sx_submission base = {"a",
                                       "#!/bin/sh\ngo $N $SLURM_JOB_ID",
                                       NULL,
                                       small,
                                       1,
                                       2,
                                       1,
                                       1,
                                       .gres = {"gpu:1"},
                                       .folder = "/a",
                                       .environment = usual,
                                       4};
    struct sx_submission same[4], other[11];

    for (int i = 0; i < SX_COUNT(other); i++)
        other[i] = same[i % SX_COUNT(same)] = base;
    same[0].script = "#!/bin/sh\n#SBATCH -t 5 --comment=TTY\ngo $N $SLURM_JOB_ID\n";
    same[1].environment = reordered;
    same[2].gres[0] = "gres/gpu=1";
    same[2].gres[2] = "cpu=2";
    same[3].exported = "ALL";
    same[3].input = "/dev/null";
    other[0].arguments = large;
    other[1].environment = changed;
    other[2].folder = "/b";
    other[3].exported = "ALL,K=2";
    other[4].cpus = 16;
    other[5].tasks = 2;
    other[6].nodes = 2;
    other[7].gres[0] = "gpu:2";
    other[8].exclusive = true;
    other[9].input = "in.txt";
    other[10].script = "#!/bin/zsh\ngo $N $SLURM_JOB_ID";
    for (int i = 0; i < SX_COUNT(same); i++)
        if (sx_kind_of(&same[i]).exact_hash != sx_kind_of(&base).exact_hash)
            fail_msg("same %d", i);
    for (int i = 0; i < SX_COUNT(other); i++)
        if (sx_kind_of(&other[i]).exact_hash == sx_kind_of(&base).exact_hash ||
            sx_kind_of(&other[i]).key != sx_kind_of(&base).key)
            fail_msg("other %d", i);
    /* A variable that is exported by name counts, though the script does not mention it. */
    other[0] = other[1] = base;
    other[0].exported = other[1].exported = "M";
    other[1].environment = reordered;
    assert_true(sx_kind_of(&other[0]).exact_hash != sx_kind_of(&other[1]).exact_hash);
}

TEST(sizes_survive_their_encoding)
{
    uint64_t random = 1;
    struct sx_input_size items[500];
    struct sx_input_sizes sizes = {.items = items, .count = SX_COUNT(items)}, read;

    for (int i = 0, index = 0; i < sizes.count; i++)
        items[sizes.count - 1 - i] = (struct sx_input_size){
            index += 1 + sx_random_below(&random, 2), floor(exp(35 * sx_random_unit(&random))) - 1};

    char *text = sx_input_sizes_encode(&sizes);

    require(text && sx_input_sizes_decode(text, &read) == 0);
    for (int i = 0; i < sizes.count; i++)
        assert_near(sx_input_sizes_find(&read, 7, items[i].index), items[i].bytes,
                    0.006 * (items[i].bytes + 1));
    assert_true(isnan(sx_input_sizes_find(&read, 0, 0)));
    free(read.items);
    free(text);
}

TEST(malformed_sizes_are_refused)
{
    static const char *const bad[] = {"",        "X;0:00", "A;0:0",           "A;5:00;2:00",
                                      "A;-1:00", "A;0:!!", "A;99999999999:00"};

    for (int i = 0; i < SX_COUNT(bad); i++) {
        struct sx_input_sizes sizes;

        assert_int_equal(sx_input_sizes_decode(bad[i], &sizes), -1);
        free(sizes.items);
    }
}

TEST(messages_that_point_outside_are_refused)
{
    json_object *object = json_tokener_parse("{\"hosts\": [{}], \"jobs\": [{\"node\": 1}], "
                                             "\"steered\": [], \"orders\": [{\"node\": 1}]}");
    struct sx_snapshot snapshot;
    struct sx_placements orders;

    assert_int_equal(sx_snapshot_read(&snapshot, object), -1);
    assert_int_equal(sx_placements_read(&orders, object, 1), -1);
    sx_placements_clear(&orders);
    assert_int_equal(sx_placements_read(&orders, object, 2), 0);
    sx_placements_clear(&orders);
    sx_snapshot_clear(&snapshot);
    json_object_put(object);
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

TEST(an_allowance_works_off_a_debt_and_saves_only_so_much)
{
    struct sx_token_bucket allowance = sx_token_bucket_full(0.5, 2, 100);

    allowance.tokens -= 3;
    assert_true(sx_token_bucket_refill(&allowance, 101) == -0.5);
    assert_true(sx_token_bucket_refill(&allowance, 104) == 1);
    assert_true(sx_token_bucket_refill(&allowance, 1000) == 2);
}
