#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "balance/partitioner.h"
#include "common/array.h"
#include "common/escape.h"
#include "common/units.h"
#include "render/json_writer.h"
#include "sextant/cli.h"
#include "sextant/commands.h"

enum {
    HEADER = 0x100,
    FORCE,
    JSON
};

struct partition_args {
    struct sx_partitioner_opts split;
    int factor;
    bool json;
};

static char separator_of(struct argp_state *state, const char *text)
{
    if (!strcasecmp(text, "tab") || !strcmp(text, "\\t"))
        return '\t';
    if (strlen(text) != 1 || strchr("\"\n\r", *text))
        argp_error(state, "--separator takes one character, or 'tab', not '%s'", text);
    return *text;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct partition_args *request = state->input;
    struct sx_partitioner_opts *split = &request->split;

    if (key == 'n')
        split->workers = sx_cli_integer(state, "--workers", text, 1, SX_MAX_PARTS);
    else if (key == 'x')
        request->factor = sx_cli_integer(state, "--factor", text, 1, SX_MAX_PARTS);
    else if (key == 'o')
        split->folder = text;
    else if (key == 'k')
        split->field = sx_cli_integer(state, "--key", text, 1, 10000);
    else if (key == 't')
        split->separator = separator_of(state, text);
    else if (key >= HEADER && key <= JSON)
        *(bool *[]){&split->header, &split->force, &request->json}[key - HEADER] = true;
    else if (key == ARGP_KEY_ARGS)
        split->inputs = state->argv + state->next;
    else if (key == ARGP_KEY_SUCCESS && (!split->workers || !split->folder))
        argp_error(state, "needs %s", split->workers ? "--output FOLDER" : "--workers N");
    else if (key == ARGP_KEY_SUCCESS &&
             (split->count = split->workers * request->factor) > SX_MAX_PARTS)
        argp_error(state, "%d partitions are over the limit of %d", split->count, SX_MAX_PARTS);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void emit(const struct sx_part_file *parts, int count)
{
    struct sx_json_writer writer = {stdout};

    sx_json_write_open(&writer, NULL, '{');
    sx_json_write_open(&writer, "partitions", '[');
    for (const struct sx_part_file *part = parts; part < parts + count; part++) {
        if (part->records == 0)
            continue;
        sx_json_write_open(&writer, NULL, '{');
        sx_json_write_string(&writer, "path", part->path);
        sx_json_write_number(&writer, "bytes", (double)part->bytes);
        sx_json_write_number(&writer, "records", (double)part->records);
        sx_json_write_string(&writer, "heavy_key", part->key);
        sx_json_write_close(&writer, '}');
    }
    sx_json_write_close(&writer, ']');
    sx_json_write_close(&writer, '}');
    putchar('\n');
}

static void show(const struct partition_args *request, const struct sx_part_file *parts)
{
    const struct sx_partitioner_opts *split = &request->split;
    double bytes = 0, records = 0, largest = 0;
    int files = 0;

    for (const struct sx_part_file *part = parts; part < parts + split->count; part++) {
        bytes += (double)part->bytes;
        records += (double)part->records;
        largest = SX_MAX(largest, (double)part->bytes);
        files += part->records > 0;
    }
    for (const struct sx_part_file *part = parts; part < parts + split->count; part++)
        if (part->key)
            sx_cli_warn(
                "the key '%.80s' is too heavy to balance: it has %.0f%% of the data, and one "
                "of %d workers should get %.0f%%. Combine its records in the map, or split it",
                part->key, 100 * (double)part->key_bytes / bytes, split->workers,
                100.0 / split->workers);
    if (request->json) {
        emit(parts, split->count);
        return;
    }
    printf("%.0f records, %s, in %d partitions of at most %s. Their list is ", records,
           sx_units_bytes(bytes).text, files, sx_units_bytes(largest).text);
    sx_escape_print(stdout, split->folder);
    puts("/items.txt");
}

int sx_command_partition(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"workers", 'n', "N", 0, "How many will share the work"},
        {"factor", 'x', "X", 0, "Partitions for each worker (3)"},
        {"output", 'o', "FOLDER", 0, "Where the partitions go, and their list, items.txt"},
        {"key", 'k', "N", 0, "The key's field (1)"},
        {"separator", 't', "C", 0, "Between fields (a tab); a space stands for any blanks"},
        {"header", HEADER, NULL, 0, "Each file has a header, which every partition gets"},
        {"force", FORCE, NULL, 0, "Replace the partitions that are in the folder"},
        {"json", JSON, NULL, 0, "Print one JSON object"},
        {0}};
    static const struct argp parser = {
        options, parse_option, "--workers N --output FOLDER [FILE...]",
        "Cuts lines into partitions by their key, ready for sextant balance."};
    struct partition_args request = {{.inputs = (char *[]){"-", NULL}, .field = 1}, .factor = 3};
    struct sx_error err;
    struct rlimit files;

    argp_parse(&parser, argc, argv, 0, NULL, &request);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    struct sx_part_file *parts = SX_NEW(parts, request.split.count);
    int rc = parts ? sx_partitioner_run(&request.split, parts, &err) : sx_fail_memory(&err);

    if (rc == 0)
        show(&request, parts);
    for (int p = 0; parts && p < request.split.count; p++) {
        free(parts[p].path);
        free(parts[p].key);
    }
    free(parts);
    return rc < 0 ? sx_cli_refuse(&err) : EXIT_SUCCESS;
}
