#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "common/escape.h"
#include "common/units.h"
#include "proto/client.h"
#include "proto/wire.h"
#include "render/table.h"
#include "sextant/cli.h"
#include "sextant/commands.h"

enum {
    JSON = 0x100,
    FORGET
};

struct kinds_args {
    const char *forget;
    bool json;
};

struct listed_kind {
    const char *kind, *end, *last_job_name;
    double runs, runtime_s;
};

struct kind_listing {
    const json_object *kinds;
    struct listed_kind row;
    struct sx_shortstr end;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct kinds_args *args = state->input;

    if (key == JSON)
        args->json = true;
    else if (key == FORGET && args->forget)
        argp_error(state, "--forget takes one kind at a time");
    else if (key == FORGET)
        args->forget = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const void *make_row(void *context, int index)
{
    struct kind_listing *listing = context;
    const json_object *kind = json_object_array_get_idx(listing->kinds, index);
    time_t end = (time_t)sx_json_number(kind, "last_end", 0);
    struct tm local;
    bool dated = localtime_r(&end, &local) &&
                 strftime(listing->end.text, sizeof(listing->end.text), "%F %R", &local);

    listing->row =
        (struct listed_kind){.kind = sx_json_string(kind, "kind", NULL),
                             .end = dated ? listing->end.text : NULL,
                             .last_job_name = sx_json_string(kind, "last_job_name", NULL),
                             .runs = sx_json_number(kind, "runs", NAN),
                             .runtime_s = sx_json_number(kind, "runtime_s", NAN)};
    return &listing->row;
}

static void print_kinds(const json_object *kinds)
{
    static const struct sx_table_column columns[] = {
        {"kind", "Kind", SX_TABLE_TEXT, offsetof(struct listed_kind, kind)},
        {"runs", "Runs", SX_TABLE_COUNT, offsetof(struct listed_kind, runs)},
        {"runtime_s", "Recent mean", SX_TABLE_DURATION, offsetof(struct listed_kind, runtime_s)},
        {"end", "Last ended", SX_TABLE_TEXT, offsetof(struct listed_kind, end)},
        {"job", "Last job", SX_TABLE_TEXT, offsetof(struct listed_kind, last_job_name)},
        {0}};
    struct kind_listing listing = {.kinds = kinds};

    if (sx_json_length(kinds) == 0)
        puts("No job of yours has ended yet.");
    else
        sx_table_print_text(&(struct sx_table){.columns = columns,
                                               .count = sx_json_length(kinds),
                                               .make_row = make_row,
                                               .context = &listing},
                            stdout);
}

int sx_command_kinds(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"forget", FORGET, "KIND", 0, "Forget what the runs of this kind have taught"},
        {"json", JSON, NULL, 0, "Print one JSON object"},
        {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .doc = "Lists the kinds into which Sextant has sorted your jobs.\v"
               "To choose a job's kind yourself, give sbatch --sextant-kind=NAME."};
    struct kinds_args args = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &args);

    json_object *request = sx_wire_request(args.forget ? "forget" : "kinds");

    sx_json_set_string(request, "kind", args.forget);

    json_object *answer = sx_client_call(request, &err);
    double runs = sx_json_number(answer, "runs", 0);

    if (!answer)
        return sx_cli_refuse(&err);
    if (args.json) {
        sx_cli_print_json(answer);
        return EXIT_SUCCESS;
    }
    if (args.forget) {
        printf("Forgot %.0f run%s of ", runs, runs == 1 ? "" : "s");
        sx_escape_print(stdout, args.forget);
        puts(".");
    } else {
        print_kinds(sx_json_get(answer, "kinds"));
    }
    json_object_put(answer);
    return EXIT_SUCCESS;
}
