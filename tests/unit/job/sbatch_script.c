#include "job/sbatch_script.h"

#include "common/units.h"
#include "test.h"

static struct sx_sbatch_script script;
static struct sx_error err;

static int clear_script(void **state)
{
    (void)state;
    sx_sbatch_script_clear(&script);
    return 0;
}

#define SCRIPT_TEST(name) TEST_WITH(name, NULL, clear_script)

/* variable may be NULL. */
static int parse(const char *text, char *variable)
{
    static char *environment[2];
    struct sx_sbatch_call call = {
        .path = "dir/job.sh", .text = text, .environment = environment, .folder = "/home"};

    environment[0] = variable;
    sx_sbatch_script_clear(&script);
    return sx_sbatch_script_parse(&script, &call, &err);
}

SCRIPT_TEST(directives_read_in_each_of_their_forms_up_to_the_first_command)
{
    const struct sx_job_request *request = &script.request;

    assert_int_equal(parse("#!/bin/sh\r\n"
                           "#SBATCH -N2-4 --ntasks-per-node 3 -c 2 # --gpus=9\r\n\n"
                           "  # a comment\n"
                           "#SBATCH --constraint='a&b' -p x,y --array=1-5%2 --signal=B:USR1@90\n"
                           "#SBATCH --time=5 --time=1-02 --mem-per-cpu=1536MB --gres gpu:t4:2\n"
                           "go\n"
                           "#SBATCH --exclusive\n",
                           NULL),
                     0);
    assert_near(request->resources.nodes, 2, 0);
    assert_near(request->resources.cpus, 12, 0);
    assert_near(request->resources.gpus, 2, 0);
    assert_near(request->resources.memory_bytes, 9 * SX_GIBIBYTE, 0);
    assert_near(request->resources.time_limit_s, 26 * 3600, 0);
    assert_near(request->signal_lead_s, 90, 0);
    assert_int_equal(request->resources.memory_per, SX_MEMORY_PER_CPU);
    assert_string_equal(request->constraint, "a&b");
    assert_string_equal(request->partitions, "x,y");
    assert_string_equal(request->indexes, "1-5%2");
    assert_string_equal(request->gpu_model, "t4");
    assert_false(request->resources.exclusive || request->restricted);
}

SCRIPT_TEST(an_unlimited_limit_differs_from_none)
{
    assert_int_equal(parse("#!/bin/sh\n#SBATCH -n 4\n", NULL), 0);
    assert_false(script.has_time || script.has_memory);
    assert_true(isnan(script.request.resources.nodes));
    assert_int_equal(parse("#!/bin/sh\n#SBATCH -t UNLIMITED --mem=0 --nodelist=n1\n", NULL), 0);
    assert_true(script.has_time && script.has_memory && script.request.restricted);
    assert_true(isnan(script.request.resources.time_limit_s) &&
                isnan(script.request.resources.memory_bytes));
    assert_near(script.request.resources.nodes, 1, 0);
}

SCRIPT_TEST(a_variable_overrides_the_script)
{
    assert_int_equal(parse("#!/bin/sh\n#SBATCH -t 5\n", "SBATCH_TIMELIMIT=7"), 0);
    assert_near(script.request.resources.time_limit_s, 420, 0);
    assert_int_equal(parse("#!/bin/sh\n#SBATCH -t 5\n", "SBATCH_TIMELIMIT=x"), -1);
    assert_string_equal(err.text, "SBATCH_TIMELIMIT cannot be 'x'");
}

SCRIPT_TEST(a_refusal_names_the_line_and_the_option)
{
    static const char *const cases[][2] = {
        {"go\n", "dir/job.sh is not a batch script: its first line does not start with #!"},
        {"#!\n\n#SBATCH -t soon", "dir/job.sh: line 3: --time cannot be 'soon'"},
        {"#!\n#SBATCH -c 2.5", "dir/job.sh: line 2: --cpus-per-task cannot be '2.5'"},
        {"#!\n#SBATCH -N 0", "dir/job.sh: line 2: --nodes cannot be '0'"},
        {"#!\n#SBATCH --mem=4X", "dir/job.sh: line 2: --mem cannot be '4X'"},
        {"#!\n#SBATCH --mem=1.5G", "dir/job.sh: line 2: --mem cannot be '1.5G'"},
        {"#!\n#SBATCH --mem=1 --mem-per-cpu=1",
         "dir/job.sh: --mem and --mem-per-cpu exclude each other"},
        {"#!\n#SBATCH --ti=5", "dir/job.sh: line 2: '--ti=5' may mean several options"},
        {"#!\n#SBATCH -J a b", "dir/job.sh: line 2: 'b' is not an option of sbatch"},
        {"#!\n#SBATCH -Z", "dir/job.sh: line 2: '-Z' is not an option of sbatch"},
        {"#!\n#SBATCH -J", "dir/job.sh: line 2: '-J' needs a value"},
        {"#!\n#SBATCH -J 'a", "dir/job.sh: line 2: a quote is not closed"},
        {"#!\n#SBATCH --mem=-1", "dir/job.sh: line 2: --mem cannot be '-1'"}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        assert_int_equal(parse(cases[i][0], NULL), -1);
        assert_string_equal(err.text, cases[i][1]);
    }
}

SCRIPT_TEST(a_script_has_the_exact_hash_that_the_plugin_finds)
{
    static const char text[] = "#!/bin/sh\n#SBATCH -n 2 -c 3 -D run --gpus-per-node=1\ngo $N\n";
    static char *const sent[] = {"SLURM_SUBMIT_DIR=/home", "N=5", "SLURM_UMASK=0022"};
    struct sx_kind kind = sx_kind_of(&(struct sx_submission){.name = "job.sh",
                                                             .script = text,
                                                             .cpus = 6,
                                                             .tasks = 2,
                                                             .gres = {"gres/gpu:1"},
                                                             .folder = "/home/run",
                                                             .environment = sent,
                                                             .environment_count = SX_COUNT(sent)});

    assert_int_equal(parse(text, "N=5"), 0);
    assert_int_equal(script.kind.exact_hash, kind.exact_hash);
    assert_int_equal(parse(text, "N=6"), 0);
    assert_int_not_equal(script.kind.exact_hash, kind.exact_hash);
    assert_int_equal(script.kind.key, kind.key);
}

SCRIPT_TEST(each_way_to_write_an_option_reads_as_for_sbatch)
{
    static const char *const cases[][3] = {
        {"#SBATCH --job=a", "job-name", "a"},
        {"#SBATCH -J name#1 -c 4", "job-name", "name"},
        {"#SBATCH -J name\\#1", "job-name", "name#1"},
        {"#SBATCH -HJ'a #b'", "job-name", "a #b"},
        {"#SBATCH -J\n#SBATCH next", "job-name", "next"},
        {"#SBATCH -J a --comment -Jb", "job-name", "a"},
        {"#SBATCH -J a\n#SBATCH hetjob\n#SBATCH -J b", "job-name", "a"},
        {"#SBATCH --site-option on -J a", "job-name", "a"},
        {"#SBATCH --tasks-per-node=2", "ntasks-per-node", "2"},
        {"#SBATCH -J a\ngo\n#PBS -V -N b", "job-name", "b"},
        {"#SBATCH -J a --ignore-pbs\n#PBS -N b", "job-name", "a"},
        {"#PBS -l nodes=2:ppn=4,walltime=1:00:00", "ntasks", "8"},
        {"#PBS -l nodes=2:ppn=4,walltime=1:00:00", "time", "1:00:00"},
        {"#PBS -l select=1:ncpus=8:mpiprocs=2", "cpus-per-task", "4"},
        {"#PBS -N a\n#BSUB -x -J b", "job-name", "b"},
        {"#BSUB -M 2048", "mem-per-cpu", "2048K"},
    };
    char text[128];

    for (int i = 0; i < SX_COUNT(cases); i++) {
        snprintf(text, sizeof(text), "#!/bin/sh\n%s\n", cases[i][0]);
        assert_int_equal(parse(text, NULL), 0);
        assert_string_equal(sx_sbatch_directives_get(&script.directives, cases[i][1]).text,
                            cases[i][2]);
    }
}

SCRIPT_TEST(times_and_host_lists_read_as_for_sbatch)
{
    const struct sx_job_request *request = &script.request;

    assert_int_equal(parse("#!/bin/sh\n#SBATCH --time=1- --time-min=1:01 -x n9", NULL), 0);
    assert_near(request->resources.time_limit_s, 86400, 0);
    assert_near(request->min_time_s, 120, 0);
    assert_string_equal(request->excluded, "n9");
    assert_int_equal(parse("#!/bin/sh\n#SBATCH --time=-1 -w r[1-2]n[1,3-4],big", NULL), 0);
    assert_true(script.has_time && isnan(request->resources.time_limit_s));
    assert_near(request->resources.nodes, 7, 0);
}
