#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/units.h"
#include "proto/client.h"
#include "sextant/cli.h"
#include "sextant/commands.h"

enum {
    JSON = 0x100
};

struct explain_args {
    const char *job;
    int64_t id;
    bool json;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct explain_args *args = state->input;

    if (key == JSON) {
        args->json = true;
        return 0;
    }
    if (key == ARGP_KEY_ARG)
        args->id = sx_client_job_argument(state, text);
    return sx_cli_one_argument(state, key, text, "JOBID", &args->job);
}

static void print_line(const char *heading, const char *lead, const char *text)
{
    printf("%-10s%s", heading, lead);
    sx_escape_print(stdout, text);
    putchar('\n');
}

static void print_evidence(const json_object *answer)
{
    const char *evidence = sx_json_string(answer, "evidence", "none");
    double runs = sx_json_number(answer, "runs", 0);

    if (runs > 0)
        printf("Evidence: %.0f run%s of %s\n", runs, runs == 1 ? "" : "s",
               !strcmp(evidence, "exact") ? "the very same work" : "similar jobs");
    else
        print_line("Evidence:", "",
                   !strcmp(evidence, "user") ? "only its user's other jobs"
                                             : "none of its user's jobs had ended");
}

static void print_inputs(const json_object *inputs)
{
    if (sx_json_length(inputs) == 0)
        print_line("Inputs:", "", inputs ? "none found" : "shown only to its user");
    for (int i = 0; i < sx_json_length(inputs); i++) {
        const json_object *input = json_object_array_get_idx(inputs, i);
        const char *source = sx_json_string(input, "source", "");
        double tasks = sx_json_number(input, "tasks", 1);
        bool is_sum = json_object_get_boolean(sx_json_get(input, "sum"));

        printf("%-10s", i ? "" : "Inputs:");
        if (is_sum)
            printf("The sum of several files");
        else
            sx_escape_print(stdout, sx_json_string(input, "path", "What --sextant-input names"));
        if (tasks > 1)
            printf("%s for %.0f tasks",
                   sx_json_string(input, "path", NULL) && !is_sum ? " and the like," : ",", tasks);
        printf(", %s%s%s%s\n", tasks > 1 ? "typically " : "",
               sx_units_bytes(sx_json_number(input, "typical_bytes", NAN)).text,
               !strcmp(source, "parent") ? ", from an earlier stage" : "",
               json_object_get_boolean(sx_json_get(input, "predicts")) ? "; used for the run time"
                                                                       : "");
    }
}

static void print_answer(const json_object *answer)
{
    const char *reason = sx_json_string(answer, "reason", NULL),
               *awaited = sx_json_string(answer, "waiting_for", NULL);

    print_line("Kind:", "", sx_json_string(answer, "kind", "none; nothing is learned from it"));
    print_evidence(answer);
    print_inputs(sx_json_get(answer, "inputs"));
    print_line("Planned:", reason ? "no, " : "yes", reason ? reason : "");
    print_line("State:", awaited ? "waiting for " : "",
               awaited ? awaited : sx_json_string(answer, "state", ""));
}

int sx_command_explain(int argc, char **argv)
{
    static const struct argp_option options[] = {{"json", JSON, NULL, 0, "Print one JSON object"},
                                                 {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "JOBID",
        .doc = "Says what Sextant took a job for, on what evidence, which inputs it found, and why "
               "the job is planned, waiting or left alone."};
    struct explain_args args = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &args);

    json_object *answer = sx_client_call(sx_client_job_request("explain", args.id), &err);

    if (!answer)
        return sx_cli_refuse(&err);
    if (args.json) {
        sx_cli_print_json(answer);
        return EXIT_SUCCESS;
    }
    print_answer(answer);
    json_object_put(answer);
    return EXIT_SUCCESS;
}
