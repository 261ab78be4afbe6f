#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/units.h"
#include "job/step.h"
#include "render/table.h"
#include "score/step_limits.h"
#include "sextant/commands.h"
#include "sextant/sacct_args.h"

enum {
    FORMAT = 0x100
};

enum resources_format {
    TABLE,
    SNAKEMAKE,
    NEXTFLOW
};

struct resources_command {
    struct sx_sacct_args sacct;
    enum resources_format format;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char *const formats[] = {"table", "snakemake", "nextflow", NULL};
    struct resources_command *command = state->input;

    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &command->sacct;
    else if (key == FORMAT)
        command->format = sx_cli_choice(state, "--format", text, formats);
    else if (key == ARGP_KEY_END && command->sacct.json && command->format != TABLE)
        argp_error(state, "--json and --format each choose the output; give one");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static double mebibytes(double bytes)
{
    return ceil(bytes / SX_MEBIBYTE);
}

static double minutes(double seconds)
{
    return ceil(seconds / 60);
}

/* Both engines' steps are named by identifiers. Anything else is no step of theirs, or has been
 * cut short by sacct, and must not become code. */
static bool is_identifier(const char *name)
{
    return !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_:")];
}

/* Keeps the steps that the engine's file can set something for, and returns their number. */
static int keep_steps_for(int engine, struct sx_step_limits *steps, int count)
{
    int kept = 0;

    for (const struct sx_step_limits *step = steps; step < steps + count; step++) {
        if (step->engine != engine)
            continue;
        if (!is_identifier(step->name) ||
            (engine == SX_WORKFLOW_SNAKEMAKE && strchr(step->name, ':')))
            sx_cli_warn("'%s' is left out, as no rule or process can have that name", step->name);
        else if (!isnan(fmax(step->cpus, fmax(step->memory_bytes, step->time_s))))
            steps[kept++] = *step;
    }
    return kept;
}

/* Prints a line of a list, after the list's heading if this is its first. */
static void print_setting(const char **heading, const char *rule, const char *resource,
                          double value)
{
    if (isnan(value))
        return;
    printf("%s  - \"%s%s=%.0f\"\n", *heading, rule, resource, value);
    *heading = "";
}

/* Snakemake's mem_mb goes to sbatch's --mem as it is, and so counts in MiB. */
static void print_snakemake(const struct sx_step_limits *steps, int count)
{
    const char *threads = "set-threads:\n", *resources = "set-resources:\n";

    puts("# A Snakemake profile's config.yaml, from sextant resources.\n"
         "# The limits cover the jobs seen so far. Larger inputs may need more.");
    for (const struct sx_step_limits *step = steps; step < steps + count; step++)
        print_setting(&threads, step->name, "", step->cpus);
    for (const struct sx_step_limits *step = steps; step < steps + count; step++) {
        print_setting(&resources, step->name, ":mem_mb", mebibytes(step->memory_bytes));
        if (step->memory_per_cpu)
            print_setting(&resources, step->name, ":mem_mb_per_cpu",
                          mebibytes(step->memory_bytes / step->cpus));
        print_setting(&resources, step->name, ":runtime", minutes(step->time_s));
    }
}

/* A selector is a regular expression. A job's name has _ where the process's full name has :. */
static void print_nextflow(const struct sx_step_limits *steps, int count)
{
    puts("// A Nextflow config, from sextant resources.\n"
         "// The limits cover the jobs seen so far. A task that is retried gets more.\n"
         "process {");
    for (const struct sx_step_limits *step = steps; step < steps + count; step++) {
        fputs("    withName: '", stdout);
        for (const char *c = step->name; *c; c++)
            printf(*c == '_' ? "[%c:]" : "%c", *c);
        puts("' {");
        if (!isnan(step->cpus))
            printf("        cpus = %.0f\n", step->cpus);
        if (!isnan(step->memory_bytes))
            printf("        memory = { %.0f.MB * task.attempt }\n", mebibytes(step->memory_bytes));
        if (!isnan(step->time_s))
            printf("        time = { %.0f.min * task.attempt }\n", minutes(step->time_s));
        puts("    }");
    }
    puts("}");
}

static void print_table(const struct sx_step_limits *steps, int count, bool json)
{
#define AT(member) offsetof(struct sx_step_limits, member)
    static const struct sx_table_column columns[] = {
        {"name", "Step", SX_TABLE_TEXT, AT(name)},
        {"jobs", "Jobs", SX_TABLE_COUNT, AT(jobs)},
        {"cpus", "CPUs", SX_TABLE_COUNT, AT(cpus)},
        {"mem_bytes", "Memory", SX_TABLE_BYTES, AT(memory_bytes)},
        {"time_s", "Time", SX_TABLE_DURATION, AT(time_s)},
        {0},
    };
    struct sx_table table = {
        .columns = columns, .rows = steps, .row_size = sizeof(*steps), .count = count};

    if (json) {
        sx_table_print_json(&table, "steps", stdout);
        return;
    }
    sx_table_print_text(&table, stdout);
    puts("\nThis is what each step should ask for; - is unknown. --format snakemake or nextflow "
         "prints it ready to use.");
}

static int print_steps(const struct resources_command *command, struct sx_step_limits *steps,
                       int count, struct sx_error *err)
{
    static const char *const engines[] = {"a workflow engine", "Snakemake", "Nextflow"};

    if (command->format != TABLE)
        count = keep_steps_for(command->format == SNAKEMAKE ? SX_WORKFLOW_SNAKEMAKE
                                                            : SX_WORKFLOW_NEXTFLOW,
                               steps, count);
    if (count == 0 && !command->sacct.json)
        return sx_fail(err, ENOENT,
                       "no job here names a step of %s and shows what it needs; the names are read "
                       "from JobName, Comment and SubmitLine",
                       engines[command->format]);
    if (command->format == TABLE)
        print_table(steps, count, command->sacct.json);
    else
        (command->format == SNAKEMAKE ? print_snakemake : print_nextflow)(steps, count);
    return 0;
}

int sx_command_resources(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"format", FORMAT, "NAME", 0, "table, snakemake (a profile) or nextflow (a config)"},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "[JOBID...]",
        .doc = "Says what time, memory and CPUs each rule or process of a workflow should ask for. "
               "A job stands for its whole run.",
        .children = sx_sacct_args_parser};
    struct resources_command command = {.sacct = {.opts.submit_lines = true, .whole_runs = true}};
    struct sx_acct_jobs jobs = {0};
    struct sx_step_limits *steps = NULL;
    struct sx_error err;
    int count = 0;

    argp_parse(&parser, argc, argv, 0, NULL, &command);

    int rc = sx_sacct_args_read(&command.sacct, true, &jobs, &err);

    if (rc == 0 && !(steps = sx_step_limits_find(&jobs, &count)))
        rc = sx_fail_memory(&err);
    if (rc == 0)
        rc = print_steps(&command, steps, count, &err);
    free(steps);
    sx_acct_jobs_clear(&jobs);
    return rc < 0 ? sx_cli_refuse(&err) : EXIT_SUCCESS;
}
