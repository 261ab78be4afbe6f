#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "sextant/job_samples.h"
#include "sextant/report_print.h"
#include "sextant/commands.h"
#include "sextant/sacct_args.h"

enum {
    BY = 0x100,
    MODEL,
    LIMIT,
    HTML,
    CSV
};
enum {
    TEXT_ROWS = 30,
    PAGE_ROWS = 2000
};

static const struct argp_option options[] = {
    {"by", BY, "KEY", 0, "Group by user, account, partition or name (job, with each array as one)"},
    {"model", MODEL, "NAME|FILE", 0, "The AHP model for the scores"},
    {"limit", LIMIT, "N", 0,
     "List at most N groups; 0 is all (30 as text, 2000 in a page, else all)"},
    {"html", HTML, "FILE", 0, "Write a self-contained page"},
    {"csv", CSV, NULL, 0, "Print the groups as CSV"},

    {0},
};

struct report_command {
    struct sx_sacct_args sacct;
    enum sx_waste_grouping by;
    const char *model, *html;
    int limit;
    bool csv;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct report_command *command = state->input;

    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &command->sacct;
    else if (key == BY)
        command->by = sx_cli_choice(state, "--by", text, sx_waste_grouping_names);
    else if (key == MODEL || key == HTML)
        *(key == MODEL ? &command->model : &command->html) = text;
    else if (key == LIMIT)
        command->limit = sx_cli_integer(state, "--limit", text, 0, INT_MAX);
    else if (key == CSV)
        command->csv = true;
    else if (key == ARGP_KEY_END && command->csv && command->sacct.json)
        argp_error(state, "takes --csv or --json, not both");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int limit_of(const struct report_command *command, int usual)
{
    return command->limit < 0 ? usual : command->limit == 0 ? INT_MAX : command->limit;
}

static int write_report(const struct report_command *command, const struct sx_waste *waste,
                        struct sx_error *err)
{
    if (command->html) {
        FILE *page = sx_cli_create(command->html, err);

        if (!page)
            return -1;
        sx_report_print_html(waste, command->by, limit_of(command, PAGE_ROWS), page);
        if (sx_cli_close(page, command->html, err) < 0)
            return -1;
    }
    if (command->csv || command->sacct.json)
        (command->csv ? sx_report_print_csv : sx_report_print_json)(
            waste, command->by, limit_of(command, INT_MAX), stdout);
    else if (!command->html)
        sx_report_print_text(waste, command->by, limit_of(command, TEXT_ROWS), stdout);
    return 0;
}

static void warn_of_gaps(const struct sx_acct_jobs *jobs, const struct sx_waste_group *total)
{
    bool measured = false;

    for (int resource = 0; resource < SX_SIZING_RESOURCES; resource++)
        measured |= !isnan(total->hours[resource].measured);
    if (total->jobs > 0 && !measured)
        sx_cli_warn("no job's use is known, so waste cannot be ranked: that takes sacct's fields "
                    "%sTotalCPU, ReqMem, MaxRSS and NTasks, and the steps that -X leaves out",
                    isnan(total->hours[SX_SIZING_CPUS].held) ? "Elapsed, AllocCPUS, " : "");
    if (jobs->replaced_records > 0)
        sx_cli_warn("left out: %d earlier record%s of ids that were requeued or used again, with "
                    "%.1f CPU-hours",
                    jobs->replaced_records, jobs->replaced_records > 1 ? "s" : "",
                    jobs->replaced_cpu_hours);
}

int sx_command_report(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "[JOBID...]",
        .doc = "Ranks what jobs held and did not use, and the changes that would free the most.",
        .children = sx_sacct_args_parser};
    static struct sx_scorer scorer;
    struct report_command command = {.sacct.opts.submit_lines = true, .limit = -1};
    struct sx_acct_jobs jobs = {0};
    struct sx_waste waste = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &command);

    bool ok = sx_sacct_args_read(&command.sacct, false, &jobs, &err) == 0;

    if (ok && !command.sacct.file)
        sx_job_samples_add(&jobs);
    ok = ok &&
         sx_scorer_init(&scorer, command.model ? command.model : sx_cli_site_model(), &err) == 0 &&
         sx_scorer_compare(&scorer, &jobs, &err) == 0;
    if (ok &&
        (sx_waste_tally(&waste, &scorer, command.by) < 0 || sx_waste_suggest(&waste, &jobs) < 0))
        ok = sx_fail_memory(&err) == 0;
    if (ok)
        warn_of_gaps(&jobs, &waste.total);
    ok = ok && write_report(&command, &waste, &err) == 0;
    sx_waste_clear(&waste);
    sx_scorer_clear(&scorer);
    sx_acct_jobs_clear(&jobs);
    return ok ? EXIT_SUCCESS : sx_cli_refuse(&err);
}
