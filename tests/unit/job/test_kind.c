#include "test.h"

#include <stdio.h>

#include "job/kind.h"

static struct sx_kind kind(const char *name, const char *script, const char *comment)
{
    return sx_kind_of(&(struct sx_submission){.name = name, .script = script, .comment = comment});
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

TEST(an_exact_hash_is_the_very_same_work)
{
    static char *const small[] = {"ecoli.cfg"}, *const large[] = {"human.cfg"};
    static char *const usual[] = {"N=5", "M=1", "TTY=3", "SLURM_JOB_ID=7"},
                       *const reordered[] = {"SLURM_JOB_ID=8", "M=2", "TTY=4", "N=5"},
                       *const changed[] = {"N=220", "M=1", "TTY=3", "SLURM_JOB_ID=7"};
    const struct sx_submission base = {.name = "a",
                                       .script = "#!/bin/sh\ngo $N $SLURM_JOB_ID",
                                       .arguments = small,
                                       .argument_count = 1,
                                       .cpus = 2,
                                       .tasks = 1,
                                       .nodes = 1,
                                       .gres = {"gpu:1"},
                                       .folder = "/a",
                                       .environment = usual,
                                       .environment_count = 4};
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
