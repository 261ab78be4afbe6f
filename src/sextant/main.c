#include "config.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "sextant/cli.h"
#include "sextant/commands.h"

enum {
    WRONG_USAGE = 2
};

const char *argp_program_version = "sextant " PACKAGE_VERSION;

static const struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"plan", "Plan a workflow file on unlike nodes", sx_command_plan},
    {"eta", "Say when your jobs will start and end", sx_command_eta},
    {"gantt", "Chart a pipeline's run against its plan", sx_command_gantt},
    {"explain", "Say what a job was taken for, and why it is planned or not", sx_command_explain},
    {"kinds", "List the kinds of your jobs, or forget one", sx_command_kinds},
    {"predict", "Say how long a job takes and how much memory, by node type", sx_command_predict},
    {"advise", "Say where a job runs best, and what to ask for", sx_command_advise},
    {"classify", "Tell CPU-bound runs from I/O-bound ones by their curves", sx_command_classify},
    {"score", "Say how good jobs were, why, and what to change", sx_command_score},
    {"skew", "Say why some of an array's tasks took longer", sx_command_skew},
    {"resources", "Say what each step of a Snakemake or Nextflow workflow should ask for",
     sx_command_resources},
    {"report", "Rank waste by job, user, account, partition or name", sx_command_report},
    {"replay", "Say what Sextant would have done, from a log of past jobs", sx_command_replay},
    {"balance", "Share out items among workers by their measured speed", sx_command_balance},
    {"partition", "Cut keyed records into partitions for balance", sx_command_partition},
    {"probe", "Measure this node", sx_command_probe},
    {"nodes", "Show the node types", sx_command_nodes},
    {"import", "Load past accounting into the daemon's history", sx_command_import},
    {"status", "Show the daemon's health", sx_command_status},
    {"doctor", "Check the installation", sx_command_doctor},
    {"pause", "Stop Sextant from acting on jobs", sx_command_pause},
    {"resume", "Let it act again", sx_command_resume},
};

static void print_usage(FILE *out)
{
    fputs("Usage: sextant COMMAND [OPTION...] [ARGUMENT...]\n"
          "Learns from a Slurm cluster's history how long jobs take, and where.\n\n",
          out);
    for (int i = 0; i < SX_COUNT(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs("\n'sextant COMMAND --help' lists a command's options.\n"
          "'sextant --version' prints the version.\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    static char name[64];

    if (argc < 2) {
        print_usage(stderr);
        return WRONG_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
        puts(argp_program_version);
        return EXIT_SUCCESS;
    }
    for (int i = 0; i < SX_COUNT(commands); i++) {
        if (!strcmp(argv[1], commands[i].name)) {
            snprintf(name, sizeof(name), "sextant %s", commands[i].name);
            argv[1] = name;
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    sx_cli_warn("'%s' is not a command; 'sextant --help' lists them", argv[1]);
    return WRONG_USAGE;
}

int main(int argc, char **argv)
{
    struct sx_error err;

    argp_err_exit_status = WRONG_USAGE;

    int status = dispatch(argc, argv);

    return sx_cli_close(stdout, "the output", &err) < 0 ? sx_cli_refuse(&err) : status;
}
