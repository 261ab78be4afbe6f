#include "inputs/finder.h"

#include <stdio.h>

#include "common/hash.h"
#include "inputs/fixture.h"
#include "job/kind.h"
#include "test.h"

static struct sx_input_set find(struct sx_input_search search)
{
    static char *const environment[] = {"HOME=/w", "READS=in/2.dat", "OTHER=in/3.dat", NULL};
    struct sx_input_set set = {0};

    search.environment = environment;
    search.submit_folder = "/w";
    assert_int_equal(sx_inputs_find(&search, &test_files, &set), 0);
    return set;
}

/* The script has the index in $ID. */
static struct sx_input_set find_in_array(const char *array, const char *commands)
{
    char script[1024];

    snprintf(script, sizeof(script), "#!/bin/bash\nset -eu\nID=$SLURM_ARRAY_TASK_ID\n%s\n",
             commands);
    return find((struct sx_input_search){.script = script, .array = array});
}

/* Whether tasks 1 to 4 have the samples' sizes times the factor. */
static bool has_samples(const struct sx_input_candidate *candidate, double factor)
{
    for (int t = 0; t < 4; t++)
        if (sx_input_sizes_find(&candidate->sizes, 1, t + 1) != factor * test_sizes[t])
            return false;
    return true;
}

static const char *const forms[] = {
    "prog in/$ID.dat",
    "prog \"in/${SLURM_ARRAY_TASK_ID}.dat\" -o out/$ID",
    "prog --input=in/$ID.dat",
    "prog <in/$ID.dat",
    "prog I=in/$ID.dat",
    "prog dirs/$ID",
    "cd in; prog $ID.dat",
    "cd \"$SLURM_SUBMIT_DIR/in\" || exit 1\nprog $ID.dat",
    "prog ~/in/$ID.dat",
    "prog ${DIR:-in}/$ID.dat",
    "source env.sh; prog $DATA/$ID.dat",
    "n=$((ID - 1)); prog in/$((n + 1)).dat",
    "let n=ID+0; prog in/`expr $n + 0`.dat",
    "prog pad/part_$(printf %03d $ID).bin",
    "printf -v n '%03d' \"$ID\"; prog pad/part_$n.bin",
    "n=00$ID; prog pad/part_${n: -3}.bin",
    "prog $(sed -n \"${ID}p\" list.txt)",
    "prog $(sed \"${ID}q;d\" list.txt)",
    "prog $(sed \"$ID!d\" list.txt)",
    "prog `sed -n \"$ID\"p <list.txt`",
    "prog $(sed -n -e \"$ID {p;q}\" list.txt)",
    "prog $(head -n $ID list.txt | tail -n 1)",
    "prog $(cat list.txt | head -$ID | tail -1)",
    "prog $(tail -n +$ID list.txt | head -n1)",
    "prog $(awk \"NR==$ID\" list.txt)",
    "prog $(awk 'NR=='$ID' {print $1}' list.txt)",
    "prog $(awk -F, -v n=$ID 'NR==n+1 {print $2; exit}' sheet.csv)",
    "prog $(awk -v n=$ID 'BEGIN {FS=\",\"} {if (NR-1==n) print $2}' sheet.csv)",
    "prog $(awk 'NR==ENVIRON[\"SLURM_ARRAY_TASK_ID\"]' list.txt)",
    "s=$(awk -v id=$ID '$1==id {print $2}' config.tsv); prog fq/${s}_R1.fq.gz",
    "s=$(grep -w \"^$ID\" config.tsv | cut -f2); prog fq/${s}_R1.fq.gz",
    "s=$(sed -n ${ID}p names.txt | tr -d '\\r'); prog fq/${s}_R1.*",
    "prog $(sed 1d sheet.csv | cut -d, -f2 | sed -n ${ID}p)",
    "l=$(sed -n \"$((ID + 1))p\" sheet.csv)\nr=$(echo $l | cut -d ',' -f 2)\nprog \\\n $r",
    "IFS=, read -r s a b < <(tail -n +2 sheet.csv | sed -n ${ID}p); prog -1 $a -2 $b",
    "IFS=$'\\t' read -r n s <<<\"$(sed -n $((ID+1))p config.tsv)\"; prog fq/$s*R1*",
    "IFS=, read -ra f <<<$(sed -n $((ID+1))p sheet.csv); prog ${f[1]}",
    "set -- $(sed -n $((ID+1))p config.tsv); prog fq/$2_R1.fq.gz",
    "sed -n ${ID}p list.txt | while read f; do prog $f; done",
    "sed -n ${ID}p list.txt | xargs prog",
    "i=0; while read f; do i=$((i+1)); if [ $i -eq $ID ]; then prog $f; fi; done <list.txt",
    "while read n s; do [[ $n == $ID ]] || continue; prog fq/$s*1*; break; done <config.tsv",
    "mapfile -t f <list.txt; prog \"${f[ID-1]}\"",
    "readarray -t f < <(ls in/*.dat); prog \"${f[$ID-1]}\"",
    "f=(fq/*_R1.fq.gz); prog ${f[$((ID - 1))]}",
    "f=($(ls -1 fq/*R1* | sort)); prog ${f[ID-1]}",
    "f=(x $(<list.txt)); prog ${f[$ID]}",
    "f=(); for x in in/*; do f+=(\"$x\"); done; prog \"${f[@]:ID-1:1}\"",
    "s=(a b\n c d) # samples\nprog fq/${s[ID-1]}_R{1,2}.fq.gz",
    "declare -A s=([1]=a [2]=b [3]=c [4]=d); prog fq/${s[$ID]}_R1.fq.gz",
    "case $ID in 1) s=a;; 2|9) s=b;; 3) s=c;; *) s=d;; esac; prog fq/${s}_R1.fq.gz",
    "prog in/$(ls in | sed -n ${ID}p)",
    "prog $(find in -name '*.dat' -type f | sort | sed -n ${ID}p)",
    "f=$(ls fq/*_R2.fq.gz | sed -n ${ID}p); prog ${f/_R2/_R1}",
    "f=$(ls fq/*_R2.fq.gz | sed -n ${ID}p); b=${f##*/}; prog ${f%/*}/${b%%_*}_R1.fq.gz",
    "f=$(ls fq/*_R2.fq.gz | sed -n ${ID}p); prog $(dirname $f)/$(basename $f _R2.fq.gz)_R1.fq.gz",
    "prog $(ls fq/*_R2.fq.gz | sed -n ${ID}p | sed -E 's/(.*)R2/\\1R1/')",
    "for ((i = ID; i < ID + 1; i++)); do prog in/$i.dat; done",
    "for i in $(seq $ID $ID); do prog in/$i.dat; done",
    "run() { local f=$1; prog \"$f\"; }\nrun in/$ID.dat",
    "[ -f in/$ID.dat ] || { echo no; exit 1; }\ntime srun -n 1 prog in/$ID.dat 2>&1 | tee x",
    "srun bash inner.sh $ID",
    "./inner.sh $ID",
    "bash -c \"prog in/\\$SLURM_ARRAY_TASK_ID.dat\"",
    "Rscript - <<EOF\nx <- read(\"in/$ID.dat\")\nEOF",
    "cmd=\"prog in/$ID.dat\"; eval $cmd",
    "cp in/$ID.dat $TMPDIR; cd $TMPDIR; prog $ID.dat",
    "python run.py --sheet excel.csv --row $ID",
    "python run.py list.txt",
    "python run.py --data in",
};

TEST(each_way_to_pick_a_file_is_followed)
{
    int missed = 0;

    for (int i = 0; i < SX_COUNT(forms); i++) {
        struct sx_input_set set = find_in_array("1-4%2", forms[i]);
        bool found = false;

        for (int c = 0; c < set.count; c++)
            found |= has_samples(&set.candidates[c], strstr(forms[i], "{1,2}") ? 1.5 : 1);
        if (!found)
            print_error("not found in: %s\n", forms[i]);
        missed += !found;
        sx_input_set_clear(&set);
    }
    assert_int_equal(missed, 0);
}

TEST(the_index_is_followed_and_not_guessed)
{
    static const char *const reversed[] = {
        "prog $(sed -n $((5 - ID))p list.txt)",
        "prog $(awk -v n=$((5 - ID)) 'NR==n' list.txt)",
        "prog $(tail -n $ID list.txt | head -1)",
        "prog $(sort -r list.txt | sed \"${ID}q;d\")",
        "mapfile -t f <list.txt; prog ${f[-ID]}",
        "i=5; while read f; do ((--i == ID)) && prog $f; done <list.txt",
    };

    for (int i = 0; i < SX_COUNT(reversed); i++) {
        struct sx_input_set set = find_in_array("4,1-2", reversed[i]);

        require(set.count > 0);
        assert_int_equal(set.candidates[0].sizes.count, 3);
        assert_near(sx_input_sizes_find(&set.candidates[0].sizes, 1, 1), 8e6, 0);
        assert_near(sx_input_sizes_find(&set.candidates[0].sizes, 1, 4), 1e6, 0);
        sx_input_set_clear(&set);
    }
}

TEST(a_pair_gives_its_sum_first_and_a_shared_file_comes_last)
{
    struct sx_input_set set = find_in_array(
        "1-4",
        "s=$(sed -n ${ID}p names.txt); prog ref/genome.fa fq/${s}_R1.fq.gz fq/${s}_R2.fq.gz");

    require(set.count == 5);
    assert_true(has_samples(&set.candidates[0], 1.5));
    assert_true(has_samples(&set.candidates[1], 1));
    assert_true(has_samples(&set.candidates[2], 0.5));
    assert_string_equal(set.candidates[3].path, "/w/ref/genome.fa");
    assert_true(sx_input_sizes_is_shared(&set.candidates[3].sizes));
    sx_input_set_clear(&set);
}

/* The size of a plain job's likeliest input, or NaN. */
static double size_in(struct sx_input_search search)
{
    struct sx_input_set set = find(search);
    double bytes = set.count > 0 ? sx_input_sizes_find(&set.candidates[0].sizes, 0, -1) : NAN;

    sx_input_set_clear(&set);
    return bytes;
}

#define SIZE_IN(...) size_in((struct sx_input_search){__VA_ARGS__})

TEST(a_plain_job_names_inputs_in_arguments_and_variables)
{
    assert_near(SIZE_IN("gzip -k in/3.dat"), 4e6, 0);
    assert_near(SIZE_IN("prog 3.dat", .chdir = "in"), 4e6, 0);
    assert_near(SIZE_IN("prog", .input = "in/3.dat"), 4e6, 0);
    assert_near(SIZE_IN("prog $READS"), 2e6, 0);
    assert_near(SIZE_IN("prog", .export = "READS"), 2e6, 0);
    assert_near(SIZE_IN("prog", .export = "ALL,X=in/4.dat"), 8e6, 0);
    assert_near(SIZE_IN("for f in in/*.dat; do prog $f $f; done"), 15e6, 0);
    assert_near(SIZE_IN("prog fq/$1_R1.fq.gz", (char *[]){"job.sh", "b", NULL}), 2e6, 0);
    assert_near(SIZE_IN("while getopts n: o; do n=$OPTARG; done; prog in/$n.dat",
                        (char *[]){"job.sh", "-n", "4", NULL}),
                8e6, 0);
    assert_near(SIZE_IN("#!/usr/bin/python3\nmain()", (char *[]){"job.py", "dirs/3", NULL}), 4e6,
                0);
    assert_near(SIZE_IN("#!/usr/bin/python3\nload(os.environ['READS'])"), 2e6, 0);
    assert_near(SIZE_IN("stage() {\n rm -f r\n ln -s /w/in/3.dat r\n}\nmain() {\n stage\n}\n"
                        "ENTRY=${1:-main}\n$ENTRY"),
                4e6, 0);
    assert_near(SIZE_IN("snakemake --wait-for-files-file list.txt"), 15e6, 0);
}

TEST(what_the_job_writes_is_no_input)
{
    static const char *const scripts[] = {
        "prog old/result.txt >>old/result.txt",
        "prog old; prog 2>old/x",
        "prog -o old/result.txt",
        "prog --output=old/result.txt",
        "prog | tee -a old/result.txt",
        "cp x old/result.txt",
        "OUT=old/result.txt; prog $OUT",
        "prog old >old/$SLURM_JOB_ID",
        "echo in/1.dat # in/2.dat",
        "prog . /w /usr /dev/null $(whoami)/in",
    };

    for (int i = 0; i < SX_COUNT(scripts); i++)
        if (!isnan(SIZE_IN(scripts[i])))
            fail_msg("an input in: %s", scripts[i]);
    assert_near(SIZE_IN("./inner.sh 2 old/result.txt"), 2e6, 0);
}

TEST(other_sizes_change_the_signature_and_not_the_candidate)
{
    struct sx_input_set first = find((struct sx_input_search){"prog -i in/1.dat"});
    struct sx_input_set same = find((struct sx_input_search){"echo hi; prog -i fq/a_R1.fq.gz"});
    struct sx_input_set other = find((struct sx_input_search){"prog -v -i in/2.dat"});

    require(first.count == 1 && same.count == 1 && other.count == 1);
    assert_true(first.signature.exact == same.signature.exact &&
                first.signature.exact != other.signature.exact);
    assert_true(first.signature.rough == same.signature.rough &&
                first.signature.rough != other.signature.rough);
    assert_int_equal(first.candidates[0].id, other.candidates[0].id);
    sx_input_set_clear(&first);
    sx_input_set_clear(&same);
    sx_input_set_clear(&other);
}

TEST(a_slightly_larger_input_is_other_work_of_the_same_form)
{
    const char *scripts[] = {"prog list.txt", "prog gaps.txt", "prog in/4.dat"};
    struct sx_kind kinds[3];

    for (int i = 0; i < SX_COUNT(kinds); i++) {
        struct sx_input_set set = find((struct sx_input_search){scripts[i]});

        kinds[i] = (struct sx_kind){.exact_hash = 1, .form = 1};
        sx_input_set_sign(&kinds[i], set.signature);
        sx_input_set_clear(&set);
    }
    assert_true(kinds[0].exact_hash != kinds[1].exact_hash);
    assert_true(kinds[0].form == kinds[1].form && kinds[0].form != kinds[2].form);
}

TEST(a_long_sheet_fits_the_budget)
{
    /* The last is too slow to follow, so the rows are taken in order. */
    static const char *const scripts[] = {
        "prog big/$(sed -n $((ID + 1))p big.csv | cut -d/ -f2)",
        "prog big/$(awk -F/ -v n=$ID 'NR==n+1 {print $2}' big.csv)",
        "prog $(awk -F, -v s=s$ID '$1==s {print $2}' big.csv)",
        "f=($(tail -n +2 big.csv | cut -d, -f2)); prog ${f[ID-1]}",
        "while IFS=, read s f; do [ $s != s$ID ] || prog $f; done <big.csv",
    };

    test_files_add_big_sheet(2000);
    for (int i = 0; i < SX_COUNT(scripts); i++) {
        struct sx_input_set set = find_in_array("1-2000", scripts[i]);

        require(set.count > 0);
        assert_int_equal(set.candidates[0].sizes.count, 2000);
        assert_near(sx_input_sizes_find(&set.candidates[0].sizes, 1, 1234), 1234e3, 0);
        sx_input_set_clear(&set);
    }
}

TEST(a_script_that_never_ends_still_gives_what_came_before)
{
    assert_near(SIZE_IN("prog in/1.dat; while ((1)); do x=$x$x.; done"), 1e6, 0);
    assert_near(SIZE_IN("prog in/1.dat; f() { f; f; }; f"), 1e6, 0);
}

TEST(spliced_scripts_give_sets_that_can_be_sent)
{
    uint64_t hash = 1;

    for (int i = 0; i < 1500; i++) {
        const char *a = forms[(hash = sx_hash_number(hash, i)) % SX_COUNT(forms)];
        const char *b = forms[(hash >> 16) % SX_COUNT(forms)];
        char script[512];
        struct sx_input_set decoded;

        snprintf(script, sizeof(script), "%.*s%s", (int)((hash >> 32) % strlen(a)), a,
                 b + (hash >> 48) % strlen(b));

        struct sx_input_set set = find_in_array("0-4", script);
        char *text = sx_input_set_encode(&set);

        require(text);
        assert_int_equal(sx_input_set_decode(text, &decoded), 0);
        assert_int_equal(decoded.count, set.count);
        assert_true(sx_input_set_signature(text).rough == set.signature.rough);
        free(text);
        sx_input_set_clear(&decoded);
        sx_input_set_clear(&set);
    }
}
