#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/units.h"
#include "proto/client.h"
#include "sextant/cli.h"
#include "sextant/commands.h"
#include "sextant/eta_steps.h"

enum {
    WATCH = 0x100,
    JSON
};
enum {
    BAR_WIDTH = 20,
    FEW_SAMPLES = 5
};

struct eta_args {
    const char *job;
    int64_t id;
    bool watch, json;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct eta_args *args = state->input;

    if (key == WATCH || key == JSON) {
        *(key == WATCH ? &args->watch : &args->json) = true;
        return 0;
    }
    if (key == ARGP_KEY_ARG)
        args->id = sx_client_job_argument(state, text);
    return sx_cli_one_argument(state, key, text, "JOBID", &args->job);
}

static struct sx_shortstr clock_after(double seconds)
{
    time_t then = time(NULL) + (time_t)seconds;
    struct sx_shortstr label;
    struct tm local;

    strftime(label.text, sizeof(label.text), seconds < 12 * 3600 ? "%T" : "%F %R",
             localtime_r(&then, &local));
    return label;
}

static int count_of(json_object *stage, const char *key)
{
    return (int)sx_json_number(stage, key, 0);
}

static void print_stage_notes(json_object *stage)
{
    const char *basis = sx_json_string(stage, "basis", "");
    int samples = count_of(stage, "samples");

    if (count_of(stage, "failed"))
        printf(", %d failed", count_of(stage, "failed"));
    if (count_of(stage, "running"))
        printf(", %d running", count_of(stage, "running"));
    if (count_of(stage, "expected"))
        printf(", %d yet to be submitted", count_of(stage, "expected"));
    if (count_of(stage, "blocked"))
        printf(", %d held or waiting for something outside", count_of(stage, "blocked"));
    if (count_of(stage, "conditional"))
        printf(", %d not expected to run", count_of(stage, "conditional"));
    if (!isnan(sx_json_number(stage, "score", NAN)))
        printf(", score %.0f", 100 * sx_json_number(stage, "score", NAN));
    if (strcmp(sx_json_string(stage, "skew_cause", "none"), "none") != 0)
        printf(", skewed (sextant skew %s)", sx_json_string(stage, "id", ""));
    if (!strcmp(basis, "none"))
        printf(" (no history)");
    else if (!strcmp(basis, "hint"))
        printf(" (no history: timed by --sextant-runtime)");
    else if (*basis && samples < FEW_SAMPLES)
        printf(" (timed by only %d earlier run%s)", samples, samples == 1 ? "" : "s");
    putchar('\n');
}

static void print_stage(json_object *stage)
{
    int over = count_of(stage, "done") + count_of(stage, "failed"),
        running = count_of(stage, "running");
    int total = over + running + count_of(stage, "pending") + count_of(stage, "blocked") +
                count_of(stage, "conditional") + count_of(stage, "expected");

    printf("  %-9s ", sx_json_string(stage, "id", ""));
    sx_escape_print_column(stdout, sx_json_string(stage, "name", ""), 18);
    fputs(" [", stdout);
    for (int i = 0; i < BAR_WIDTH; i++) {
        double at = (i + 0.5) * total / BAR_WIDTH;

        putchar(at < over ? '#' : at < over + running ? '>' : '.');
    }
    printf("] %d of %d done", count_of(stage, "done"), total);
    print_stage_notes(stage);
}

static void print_answer(json_object *answer, json_object *stages)
{
    json_object *remaining = sx_json_get(answer, "remaining_s");
    json_object *path = sx_json_get(answer, "critical_path");
    double p50 = sx_json_number(remaining, "p50", NAN), p90 = sx_json_number(remaining, "p90", NAN);
    bool lacks_history = false;

    printf("Pipeline %s ", sx_json_string(answer, "pipeline", ""));
    if (json_object_get_boolean(sx_json_get(answer, "ended")))
        puts("has ended.");
    else if (isnan(p50))
        puts("ends at an unknown time.");
    else
        printf("ends in %s (p50, at %s), and 9 times in 10 within %s (p90, at %s).\n",
               sx_units_duration(p50).text, clock_after(p50).text, sx_units_duration(p90).text,
               clock_after(p90).text);
    for (int i = 0; i < sx_json_length(stages); i++) {
        print_stage(json_object_array_get_idx(stages, i));
        lacks_history |=
            !strcmp(sx_json_string(json_object_array_get_idx(stages, i), "basis", ""), "none");
    }
    for (int i = 0; i < sx_json_length(path); i++)
        printf("%s%s%s", i ? " > " : "Critical path: ",
               json_object_get_string(json_object_array_get_idx(path, i)),
               i + 1 < sx_json_length(path) ? "" : "\n");
    if (lacks_history)
        puts("Sextant knows nothing of a stage until one of its tasks has ended. "
             "sbatch --sextant-runtime=TIME gives it a start.");
}

int sx_command_eta(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"watch", WATCH, NULL, 0, "Keep it current until the pipeline has ended"},
        {"json", JSON, NULL, 0, "Print one JSON object, or with --watch one a line"},
        {0},
    };
    static const struct argp parser = {options, parse_option, "JOBID",
                                       "Says when the pipeline that holds this job will end."};
    struct eta_args args = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &args);
    for (bool ended = false; !ended;) {
        json_object *answer = sx_client_call(sx_client_job_request("eta", args.id), &err);

        if (!answer)
            return sx_cli_refuse(&err);

        json_object *rows = sx_eta_steps_add(answer);

        if (args.watch && !args.json && isatty(STDOUT_FILENO))
            fputs("\033[H\033[J", stdout);
        if (args.json)
            sx_cli_print_json(json_object_get(answer));
        else
            print_answer(answer, rows);
        ended = !args.watch || json_object_get_boolean(sx_json_get(answer, "ended")) ||
                fflush(stdout) != 0;
        json_object_put(answer);
        if (!ended)
            sleep(1);
    }
    return EXIT_SUCCESS;
}
