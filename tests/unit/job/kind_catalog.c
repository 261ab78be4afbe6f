#include "test.h"

#include <stdio.h>
#include <string.h>

#include "common/random.h"
#include "job/kind_catalog.h"

#define UUID_A "0b1c9f2e-77aa-4c1d-9e3f-5a6b7c8d9e0f"
#define UUID_B "d41f0c77-1b2e-4f60-8a9c-e3d2b1a0f9c8"
#define HEX_A "2a9c0d1e2f3a4b5c6d7e8f9a0b1c2d"
#define HEX_B "f00d17be44c0a1992e7d3b6a58cc01"
#define ALIGN "module load bwa\nbwa mem -t 4 ref.fa $1 | samtools sort -o out.bam\n"

struct test_job {
    const char *name, *script;
    char *argument;
    const char *comment, *folder;
    int cpus;
};

static struct sx_kind_catalog catalog;

static int clear_catalog(void **state)
{
    (void)state;
    sx_kind_catalog_clear(&catalog);
    return 0;
}

#define CATALOG_TEST(name) TEST_WITH(name, NULL, clear_catalog)

static struct sx_kind read_job(struct test_job job)
{
    return sx_kind_of(&(struct sx_submission){.name = job.name,
                                              .script = job.script,
                                              .arguments = &job.argument,
                                              .argument_count = job.argument != NULL,
                                              .comment = job.comment,
                                              .folder = job.folder ? job.folder : "/home",
                                              .cpus = job.cpus});
}

static int64_t submit(struct test_job job)
{
    struct sx_kind kind = read_job(job);

    sx_kind_catalog_resolve(&catalog, 1, &kind, 1);
    return kind.key;
}

/* In each row, the first two are the same work, and the third is another step. */
static const struct test_job rows[][3] = {
    {{"a", ALIGN}, {"a", "echo \"start; $(date)\"\n" ALIGN "echo done >&2"}, {"a", "STAR $1"}},
    {{"wrap", "gzip a.txt"}, {"wrap", "echo go; gzip data/b.txt"}, {"wrap", "sort a.txt"}},
    {{"wrap", "samtools sort a.bam"},
     {"wrap", "samtools sort b.bam"},
     {"wrap", "samtools index a.bam"}},
    {{"wrap", "python fit.py a.csv"},
     {"wrap", "python fit.py b.csv"},
     {"wrap", "python plot.py a.csv"}},
    {{"wrap", "echo a.txt | wc"}, {"wrap", "echo b | wc"}, {"wrap", "echo a.txt | xargs gzip"}},
    {{"aln_brain", ALIGN}, {"aln_liver", ALIGN}, {"sort_liver", ALIGN}},
    {{"aln_brain", ALIGN, "brain.fq"},
     {"aln_bone_marrow", ALIGN, "bone_marrow.fq"},
     {"qc_brain", ALIGN, "brain.fq"}},
    {{"brain_aln", "run brain.fq"}, {"liver_aln", "run liver.fq"}, {"liver_qc", "check liver.fq"}},
    {{"brain", "S=$1\nbwa ${S}_R1.fq", "brain"},
     {"liver", "S=$1\nbwa ${S}_R1.fq", "liver"},
     {"qc", "S=$1\nbwa ${S}_R1.fq", "liver"}},
    {{"map", "./step $1 > $1.log", "map"},
     {"map", "./step $1 > $1.log", "map"},
     {"reduce", "./step $1 > $1.log", "reduce"}},
    {{"p_map", "case $1 in\nmap) a;;\nsum) b;;\nesac", "map"},
     {"p_map", "case $1 in\nmap) a;;\nsum) b;;\nesac", "map"},
     {"p_sum", "case $1 in\nmap) a;;\nsum) b;;\nesac", "sum"}},
    {{"p_map", "python $1.py", "map"},
     {"p_map", "python $1.py", "map"},
     {"p_sum", "python $1.py", "sum"}},
    {{"p_a", "go", "5"}, {"p_b", "go", "5"}, {"p_c", "go", "500"}},
    {{"p_a", "go", .cpus = 1}, {"p_b", "go", .cpus = 1}, {"p_c", "go", .cpus = 16}},
    {{"a", ALIGN},
     {"a", "bwa mem -M -t 4 ref.fa $1 | samtools sort -o out.bam\nsync"},
     {"a", "bwa mem -t 4 ref.fa $1 | gatk sort -o out.bam"}},
    {{"fit_" UUID_A, "fit " UUID_A},
     {"fit_" UUID_B, "fit " UUID_B},
     {"sum_" UUID_A, "fit " UUID_A}},
    {{"x8Kq2mZp_fit", "go --run-id qwfpgj /tmp/tmp.arstd/in"},
     {"Lm3n9Xw0_fit", "go --run-id zxcvbk /tmp/tmp.neiok/in"},
     {"Lm3n9Xw0_sum", "sum"}},
    {{"wrap", "work /q/fit/" HEX_A ".pkl"},
     {"wrap", "work /q/fit/" HEX_B ".pkl"},
     {"wrap", "work /q/sum/" HEX_A ".pkl"}},
    {{UUID_A, "snakemake --snakefile /a/Snakefile x", NULL, "rule_sort_wildcards_x"},
     {UUID_B, "snakemake --snakefile '/a/Snakefile' y", NULL, "rule_sort_wildcards_y", "/other"},
     {UUID_A, "snakemake --snakefile /b/Snakefile x", NULL, "rule_sort_wildcards_x"}},
    {{"smk-sort-sample=liver", "x"}, {"smk-sort-sample=brain", "y"}, {"smk-map-sample=liver", "x"}},
    {{"my.1", "# properties = {\"rule\": \"sort\"}"},
     {"other", "# properties = {\"rule\": \"sort\"}\nx"},
     {"my.1", "# properties = {\"rule\": \"map\"}"}},
    {{"nf-SORT_(a)", "x", .folder = "/a/work/3f/" HEX_A},
     {"nf-SORT_(b)", "y", .folder = "/a/work/c0/" HEX_B},
     {"nf-SORT_(a)", "x", .folder = "/b/work/3f/" HEX_A}},
    {{"nf-run", "nextflow run rnaseq"},
     {"nf-run", "nextflow run rnaseq"},
     {"nf-run", "nextflow run sarek"}},
    {{"cromwell_0b1c9f2e_sort", "bash /e/wf/" UUID_A "/call-sort/execution/script"},
     {"cromwell_d41f0c77_sort", "bash /e/wf/" UUID_B "/call-sort/shard-3/execution/script"},
     {"cromwell_0b1c9f2e_map", "bash /e/wf/" UUID_A "/call-map/execution/script"}},
    {{"toil_job_1_step1", "_toil_worker step1 file:/s instance-qwfp"},
     {"toil_job_27_step1", "_toil_worker step1 file:/t instance-zx_v"},
     {"toil_job_2_step2", "_toil_worker step2 file:/s instance-arst"}},
    {{"job12" HEX_A, "Rscript -e 'batchtools::doJobCollection(\"/fit/jobs/job12" HEX_A ".rds\")'"},
     {"jobab" HEX_B, "Rscript -e 'batchtools::doJobCollection(\"/fit/jobs/jobab" HEX_B ".rds\")'"},
     {"job12" HEX_A, "Rscript -e 'batchtools::doJobCollection(\"/sum/jobs/job12" HEX_A ".rds\")'"}},
    {{"submitit", "python -m submitit.core._submit logs", .cpus = 1},
     {"submitit", "python -m submitit.core._submit logs", .cpus = 1},
     {"submitit", "python -m submitit.core._submit logs", .cpus = 8}},
};

CATALOG_TEST(each_form_keeps_its_history_and_tells_steps_apart)
{
    for (int i = 0; i < SX_COUNT(rows); i++) {
        sx_kind_catalog_clear(&catalog);

        int64_t first = submit(rows[i][0]), other = submit(rows[i][2]);

        if (submit(rows[i][1]) != first || submit(rows[i][0]) != first)
            fail_msg("row %d loses its history", i);
        if (other == first || submit(rows[i][2]) != other)
            fail_msg("row %d is pooled", i);
    }
}

CATALOG_TEST(a_value_is_taken_for_data_once_it_has_varied_often)
{
    static const char *const scripts[] = {"./run liver", "./run brain", "./run heart",
                                          "./run lung"};
    int64_t kinds[SX_COUNT(scripts)];

    for (int i = 0; i < SX_COUNT(scripts); i++) {
        kinds[i] = submit((struct test_job){"wrap", scripts[i]});
        assert_true(i == 0 || kinds[i] != kinds[0]);
    }
    assert_int_equal(submit((struct test_job){"wrap", "./run skin"}), kinds[0]);
    assert_int_equal(submit((struct test_job){"wrap", scripts[1]}), kinds[1]);
    assert_int_not_equal(submit((struct test_job){"wrap", "./plot skin"}), kinds[0]);
}

CATALOG_TEST(a_name_that_is_all_data_does_not_join_others)
{
    int64_t numbered = submit((struct test_job){"1234", "go"});

    assert_int_equal(submit((struct test_job){UUID_A, "echo\ngo"}), numbered);
    assert_int_not_equal(submit((struct test_job){"map", "go"}), numbered);
}

CATALOG_TEST(a_function_of_submitit_is_one_kind_alone_and_in_an_array)
{
    struct sx_submission alone = {.script = "srun -o %j.out python -m submitit.core._submit logs",
                                  .function = "train"},
                         array = alone, other = alone;

    array.script = "srun -o %A_%a.out python -m submitit.core._submit logs";
    other.function = "evaluate";
    assert_int_equal(sx_kind_of(&alone).key, sx_kind_of(&array).key);
    assert_int_not_equal(sx_kind_of(&alone).key, sx_kind_of(&other).key);
}

CATALOG_TEST(a_kind_is_labelled_without_its_data)
{
    static const struct {
        struct test_job job;
        const char *label;
    } cases[] = {{{"aln_liver_2", "bwa liver.fq"}, "aln"},
                 {{"align", "bwa align/x.fq"}, "align"},
                 {{"align.sh", "bwa"}, "align.sh"},
                 {{"wrap", "cd x && srun -n 2 /bin/gzip a"}, "gzip"},
                 {{UUID_A, "x", NULL, "rule_sort_wildcards_a"}, "sort"}};

    for (int i = 0; i < SX_COUNT(cases); i++)
        assert_string_equal(read_job(cases[i].job).label, cases[i].label);
}

CATALOG_TEST(a_given_name_decides_and_users_stay_apart)
{
    struct sx_submission one = {.name = "a", .script = "x", .kind_name = "mine"}, two = one;
    struct sx_kind other_user = read_job((struct test_job){"aln_liver", ALIGN});

    two.script = "y";
    assert_int_equal(sx_kind_of(&one).key, sx_kind_of(&two).key);
    assert_int_not_equal(sx_kind_of(&one).form, sx_kind_of(&two).form);

    struct sx_kind named = sx_kind_of(&one);

    assert_true(sx_kind_catalog_resolve(&catalog, 1, &named, 1));
    assert_int_not_equal(submit((struct test_job){"a", "x"}), named.key);

    int64_t own = submit((struct test_job){"aln_brain", ALIGN});

    sx_kind_catalog_resolve(&catalog, 2, &other_user, 1);
    assert_int_not_equal(other_user.key, own);
}

CATALOG_TEST(a_long_loop_takes_few_entries_and_a_forgotten_kind_none)
{
    int64_t kind = submit((struct test_job){"aln_first", ALIGN});
    char name[16];

    for (int i = 0; i < 26 * 26; i++) {
        snprintf(name, sizeof(name), "aln_x%c%c", 'a' + i / 26, 'a' + i % 26);
        assert_int_equal(submit((struct test_job){name, ALIGN}), kind);
    }
    assert_in_range(catalog.count, 1, 10);
    sx_kind_catalog_add(&catalog,
                        &(struct sx_form_record){.uid = 1, .kind = kind, .forgotten = true});
    assert_int_not_equal(submit((struct test_job){"aln_next", ALIGN}), kind);
}

CATALOG_TEST(any_text_reads_and_its_signature_survives_storage)
{
    static const char *const pieces[] = {
        "$(", ")", "`", "'", "\"",   "\\", "\n", " ",    "#", "$",  "${", ">",    "&",   "=",
        "-",  ".", "/", "a", "echo", "1",  "_",  "\xc3", ";", "py", "sh", UUID_A, "tmp."};
    uint64_t random = 15;

    for (int i = 0; i < 3000; i++) {
        char texts[3][1024] = {""};

        for (int t = 0; t < 3; t++)
            for (int n = (int)(sx_random_next(&random) % 25); n > 0; n--) {
                size_t length = strlen(texts[t]);

                snprintf(texts[t] + length, sizeof(texts[t]) - length, "%s",
                         pieces[sx_random_next(&random) % SX_COUNT(pieces)]);
            }

        struct test_job job = {texts[0], texts[1], texts[2]};
        struct sx_signature own = read_job(job).signature,
                            stored = sx_signature_decode(sx_signature_encode(&own).text);

        assert_memory_equal(&own, &stored, sizeof(own));
        assert_true(sx_signature_is_alike(&own, &stored));
        assert_int_equal(submit(job), submit(job));
    }
}
