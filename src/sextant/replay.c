#include <stdlib.h>
#include <string.h>

#include "replay/from_acct.h"
#include "replay/swf.h"
#include "sextant/commands.h"
#include "sextant/replay_print.h"
#include "sextant/sacct_args.h"

enum {
    PREDICTIONS = 0x100,
};

static const struct argp_option options[] = {
    {"predictions", PREDICTIONS, "FILE", 0, "Write what was said of each job, as CSV"},
    {0},
};

struct replay_command {
    struct sx_sacct_args sacct;
    const char *predictions;

    struct sx_job_log log;
    struct sx_replay_answer *answers;
    uint8_t *selection;
    struct sx_replay_summary summary;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct replay_command *command = state->input;

    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &command->sacct;
    else if (key == PREDICTIONS)
        command->predictions = text;
    else if (key == ARGP_KEY_ARG)
        return sx_cli_one_argument(state, key, text, "job log", &command->sacct.file);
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

    int rc = sx_sacct_args_read(&command->sacct, false, &jobs, err);

    if (rc == 0 && sx_job_log_add_acct(&command->log, &jobs) < 0)
        rc = sx_fail_memory(err);
    sx_acct_jobs_clear(&jobs);
    sx_job_log_sort(&command->log);
    return rc;
}

static int replay(struct replay_command *command, struct sx_error *err)
{
    sx_cli_progress_begin("Replaying");
    command->answers = sx_replay(&command->log, sx_cli_progress, err);
    sx_cli_progress_end();
    if (!command->answers || !(command->selection = sx_replay_select(&command->log)) ||
        sx_replay_summarise(&command->log, command->answers, command->selection,
                            &command->summary) < 0)
        return sx_fail_memory(err);
    return 0;
}

static int write_reports(const struct replay_command *command, struct sx_error *err)
{
    if (command->predictions) {
        FILE *file = sx_cli_create(command->predictions, err);

        if (!file)
            return -1;
        sx_replay_print_predictions(&command->log, command->answers, file);
        if (sx_cli_close(file, command->predictions, err) < 0)
            return -1;
    }
    sx_replay_print_json(&command->summary, stdout);
    return 0;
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
    struct replay_command command = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &command);

    bool ok = read_log(&command, &err) == 0 && replay(&command, &err) == 0 &&
              write_reports(&command, &err) == 0;

    free(command.selection);
    free(command.answers);
    sx_job_log_clear(&command.log);
    return ok ? EXIT_SUCCESS : sx_cli_refuse(&err);
}
