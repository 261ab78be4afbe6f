#include <stdlib.h>
#include <sys/stat.h>

#include "common/array.h"
#include "common/clock.h"
#include "replay/from_acct.h"
#include "replay/swf.h"
#include "sextant/commands.h"
#include "sextant/replay_print.h"
#include "sextant/sacct_args.h"

#define DEFAULT_BUDGET_S 20.0

enum {
    PREDICTIONS = 0x100,
    HTML,
    BUDGET,
    SEED,
    EASY
};

static const struct argp_option options[] = {
    {"predictions", PREDICTIONS, "FILE", 0, "Write what was said of each job, as CSV"},
    {"html", HTML, "FILE", 0, "Write the report as a self-contained page"},
    {"budget", BUDGET, "SECONDS", 0, "The CPU time for the estimate of the gain (20)"},
    {"seed", SEED, "N", 0, "For the pipelines that the estimate draws (0)"},
    {"easy", EASY, NULL, 0, "Only simulate an SWF file under EASY backfilling"},
    {0},
};

struct output {
    const char *path; /* or NULL */
    FILE *file;
};

struct replay_command {
    struct sx_sacct_args sacct;
    struct output predictions, page;
    struct sx_replay_gain_options gain;
    bool easy;

    struct sx_job_log log;
    struct sx_replay_answer *answers;
    uint8_t *selection;
    struct sx_replay_report report;
};

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;

    return one && other && stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void check_options(struct argp_state *state, const struct replay_command *command)
{
    if (command->easy && (command->predictions.path || command->page.path))
        argp_error(state, "--easy writes neither --predictions nor --html");
    if (is_same_file(command->sacct.file, command->predictions.path) ||
        is_same_file(command->sacct.file, command->page.path))
        argp_error(state, "would write over the log, %s", command->sacct.file);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct replay_command *command = state->input;

    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &command->sacct;
    else if (key == PREDICTIONS || key == HTML)
        (key == HTML ? &command->page : &command->predictions)->path = text;
    else if (key == BUDGET)
        command->gain.budget_s = sx_cli_number(state, "--budget", text, 0, 86400);
    else if (key == SEED)
        command->gain.seed = sx_cli_seed(state, text);
    else if (key == EASY)
        command->easy = true;
    else if (key == ARGP_KEY_ARG)
        return sx_cli_one_argument(state, key, text, "job log", &command->sacct.file);
    else if (key == ARGP_KEY_END)
        check_options(state, command);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int read_swf(void *log, struct sx_linereader *lines, const struct sx_acct_read_opts *opts,
                    struct sx_error *err)
{
    int found = opts->fields ? 0 : sx_swf_detect(lines, err);

    return found > 0 && sx_swf_read(log, lines, opts, err) < 0 ? -1 : found;
}

static int read_log(struct replay_command *command, struct sx_error *err)
{
    struct sx_acct_jobs jobs = {.keep_earlier = true};

    command->sacct.read_other = read_swf;
    command->sacct.context = &command->log;
    command->sacct.opts.bad_rows = &command->log.bad_rows;
    sx_cli_progress_wait("Reading the log");

    int rc = sx_sacct_args_read(&command->sacct, false, &jobs, err);

    if (rc == 0 && sx_job_log_add_acct(&command->log, &jobs) < 0)
        rc = sx_fail_memory(err);
    sx_acct_jobs_clear(&jobs);
    sx_job_log_sort(&command->log);
    sx_cli_progress_end();
    return rc;
}

static int check_log(const struct replay_command *command, struct sx_error *err)
{
    const char *name = command->sacct.file ? command->sacct.file : "sacct's answer";

    if (command->log.count == 0)
        return sx_fail(err, ENODATA, "%s has no jobs%s", name,
                       command->sacct.file ? ""
                                           : "; for all users' of 90 days, add -a -S now-90days");

    int timeless = 0;

    for (int i = 0; i < command->log.count; i++)
        timeless += isnan(command->log.jobs[i].submit) != 0;
    if (timeless < command->log.count) {
        if (timeless > 0)
            sx_cli_warn("%s: left out, with no time or with an ambiguous date: %d of %d jobs", name,
                        timeless, command->log.count);
        return 0;
    }
    return sx_fail(err, ENODATA,
                   "%s does not tell when any job was submitted or started; in sacct's output that "
                   "takes Submit, Start and End, with dates such as 2025-03-31T08:00:00",
                   name);
}

static int check_easy(const struct replay_command *command, struct sx_error *err)
{
    struct sx_easy_result result;

    if (sx_easy_simulate(&command->log, &result, err) < 0)
        return -1;
    (command->sacct.json ? sx_replay_print_easy_json : sx_replay_print_easy_text)(&result, stdout);
    return 0;
}

static double cpu_time(void)
{
    return sx_clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

static int make_report(struct replay_command *command, struct sx_error *err)
{
    const struct sx_job_log *log = &command->log;
    struct sx_replay_report *report = &command->report;

    sx_cli_progress_begin("Replaying");
    if (!(command->answers = sx_replay(log, sx_cli_progress, err)) ||
        !(command->selection = sx_replay_select(log)) ||
        sx_replay_summarise(log, command->answers, command->selection, &report->summary) < 0)
        return sx_fail_memory(err);
    sx_cli_progress_begin("Simulating");
    if (sx_replay_gain_estimate(log, command->selection, &command->gain, &report->gain) < 0)
        return sx_fail_memory(err);
    sx_cli_progress_end();
    report->verdict = sx_verdict_of(&report->summary, &report->gain);
    return 0;
}

/* The files are opened first, so that a wrong path does not cost a long replay. */
static int replay(struct replay_command *command, struct sx_error *err)
{
    struct output *outputs[] = {&command->predictions, &command->page};
    int rc = 0;

    for (int i = 0; rc == 0 && i < SX_COUNT(outputs); i++)
        if (outputs[i]->path && !(outputs[i]->file = sx_cli_create(outputs[i]->path, err)))
            rc = -1;
    if (rc == 0)
        rc = make_report(command, err);
    if (rc == 0 && command->predictions.file)
        sx_replay_print_predictions(&command->log, command->answers, command->predictions.file);
    if (rc == 0 && command->page.file)
        sx_replay_print_html(&command->report, command->page.file);
    for (int i = 0; i < SX_COUNT(outputs); i++)
        if (outputs[i]->file && sx_cli_close(outputs[i]->file, outputs[i]->path, err) < 0)
            rc = -1;
    if (rc == 0)
        (command->sacct.json ? sx_replay_print_json : sx_replay_print_text)(&command->report,
                                                                            stdout);
    return rc;
}

int sx_command_replay(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "[FILE]",
        .doc = "Says what Sextant would have done on a cluster, from its past jobs, as in: sextant "
               "replay -a -S now-90days\vFILE is a log in SWF or saved output of sacct.",
        .children = sx_sacct_args_parser};
    struct replay_command command = {
        .gain = {.budget_s = DEFAULT_BUDGET_S, .cpu_timer = cpu_time, .progress = sx_cli_progress}};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &command);

    bool ok = read_log(&command, &err) == 0 && check_log(&command, &err) == 0 &&
              (command.easy ? check_easy(&command, &err) : replay(&command, &err)) == 0;

    free(command.selection);
    free(command.answers);
    sx_job_log_clear(&command.log);
    return ok ? EXIT_SUCCESS : sx_cli_refuse(&err);
}
