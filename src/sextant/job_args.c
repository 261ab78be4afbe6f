#include "sextant/job_args.h"

#include <math.h>

enum {
    JSON = 0x200,
    INPUT_GIB
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct sx_job_args *query = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        query->deadline = query->input_bytes = NAN;
        return 0;
    case JSON:
        query->json = true;
        return 0;
    case INPUT_GIB:
        query->input_bytes = SX_GIB * sx_cli_number(state, "--input-gib", text, 0, 1e9);
        return 0;
    case ARGP_KEY_ARGS:
        query->job = state->argv[state->next];
        query->arguments = state->argv + state->next + 1;
        query->argument_count = state->argc - state->next - 1;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"input-gib", INPUT_GIB, "N", 0, "The size of the input"},
    {"json", JSON, NULL, 0, "Print one JSON object"},
    {0}};
static const struct argp parser = {options, parse_option};

const struct argp_child sx_job_args_options[] = {{&parser}, {0}};
