#include "sextant/job_args.h"

#include <math.h>

enum {
    JSON = 0x200,
    INPUT_GIB
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct sx_job_args *args = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        args->deadline = args->input_bytes = NAN;
        return 0;
    case JSON:
        args->json = true;
        return 0;
    case INPUT_GIB:
        args->input_bytes = SX_GIBIBYTE * sx_cli_number(state, "--input-gib", text, 0, 1e9);
        return 0;
    case ARGP_KEY_ARGS:
        args->job = state->argv[state->next];
        args->arguments = state->argv + state->next + 1;
        args->argument_count = state->argc - state->next - 1;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"input-gib", INPUT_GIB, "N", 0, "The size of the input"},
    {"json", JSON, NULL, 0, "Print one JSON object"},
    {0}};
static const struct argp parser = {.options = options, .parser = parse_option};

const struct argp_child sx_job_args_options[] = {{&parser}, {0}};
