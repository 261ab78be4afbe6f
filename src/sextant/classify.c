#include <stdlib.h>
#include <string.h>

#include "classify/likeness.h"
#include "common/array.h"
#include "report/table.h"
#include "sextant/cli.h"
#include "sextant/commands.h"

enum {
    LIBRARY = 0x100,
    METRIC,
    OTHER_TYPE,
    JSON
};

struct request {
    const char *path, *library;
    struct sx_comparing how;
    bool json;
};

struct row {
    const char *run, *class, *nearest;
    double distance;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;

    if (key == LIBRARY)
        request->library = text;
    else if (key == METRIC)
        request->how.metric = sx_cli_choice(state, "--metric", text, sx_metric_names);
    else if (key == OTHER_TYPE)
        request->how.other_type = true;
    else if (key == JSON)
        request->json = true;
    else if (key == ARGP_KEY_END && request->how.other_type && !request->library)
        argp_error(state, "--other-type needs --library");
    else if (key == ARGP_KEY_SUCCESS && request->library && !strcmp(request->library, "-") &&
             !strcmp(request->path, "-"))
        argp_error(state, "only one of the files can be stdin");
    else
        return sx_cli_one_argument(state, key, text, "file of curves", &request->path);
    return 0;
}

static void show(const struct request *request, const struct row *rows, int count)
{
    const struct sx_table_column columns[] = {
        {"run", "RUN", SX_LOOK_TEXT, offsetof(struct row, run)},
        {"class", "CLASS", SX_LOOK_TEXT, offsetof(struct row, class)},
        {"nearest", request->library ? "NEAREST" : NULL, SX_LOOK_TEXT,
         offsetof(struct row, nearest)},
        {"distance", request->library ? "DISTANCE" : NULL, SX_LOOK_AMOUNT,
         offsetof(struct row, distance)},
        {0}};
    const struct sx_table table = {columns, rows, sizeof(*rows), count};
    struct sx_emitter emitter = {stdout};

    if (!request->json) {
        sx_table_print_text(&table, stdout);
        return;
    }
    sx_emit_open(&emitter, NULL, '{');
    sx_table_emit(&table, &emitter, "runs");
    sx_emit_close(&emitter, '}');
    putchar('\n');
}

static int classify(const struct request *request, struct sx_error *err)
{
    struct sx_gallery runs = {0}, library = {0};
    struct sx_likeness *found = NULL;
    struct row *rows = NULL;
    int rc = sx_gallery_read(&runs, request->path, err);

    if (rc == 0 && request->library)
        rc = sx_gallery_read(&library, request->library, err);
    if (rc == 0 && (!SX_NEW(found, runs.count) || !SX_NEW(rows, runs.count)))
        rc = sx_fail_memory(err);
    if (rc == 0 && (rc = sx_likeness_find(&runs, &library, request->how, found, err)) == 0) {
        for (int i = 0; i < runs.count; i++)
            rows[i] = (struct row){
                runs.runs[i].run, sx_curves_class(&runs.runs[i], request->how.metric),
                found[i].nearest < 0 ? NULL : library.runs[found[i].nearest].run, found[i].distance};
        show(request, rows, runs.count);
    }
    free(rows);
    free(found);
    sx_gallery_clear(&runs);
    sx_gallery_clear(&library);
    return rc;
}

int sx_command_classify(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"library", LIBRARY, "FILE", 0, "Known runs, among which to find each run's nearest"},
        {"metric", METRIC, "NAME", 0, "auto (the default), frechet, euclidean or lcss"},
        {"other-type", OTHER_TYPE, NULL, 0, "Look only at runs on another node type"},
        {"json", JSON, NULL, 0, "Print one JSON object"},
        {0}};
    static const struct argp parser = {
        options, parse_option, "FILE",
        "Says whether each run is CPU-bound, I/O-bound or mixed.\vFILE has a row for each sample: "
        "run, type, t_s, cpu, iowait, mem, disk_mbps, net_mbps."};
    struct request request = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &request);
    return classify(&request, &err) < 0 ? sx_cli_refuse(&err) : EXIT_SUCCESS;
}
