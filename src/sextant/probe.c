#include "nodes/probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/escape.h"
#include "common/units.h"
#include "proto/wire.h"
#include "proto/client.h"
#include "sextant/cli.h"
#include "sextant/commands.h"

enum {
    SAVE = 0x100,
    NODE,
    FOLDER,
    JSON
};

struct probe_options {
    const char *node, *folder;
    bool save, json;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct probe_options *opts = state->input;

    if (key == SAVE || key == JSON)
        *(key == SAVE ? &opts->save : &opts->json) = true;
    else if (key == NODE || key == FOLDER)
        *(key == NODE ? &opts->node : &opts->folder) = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static struct sx_shortstr figure(double value, const char *unit)
{
    struct sx_shortstr label = {"unknown"};

    if (!isnan(value))
        snprintf(label.text, sizeof(label.text), "%.0f%s", value, unit);
    return label;
}

static void print_probe(const struct sx_probe *probe, const char *folder)
{
    fputs("Node     ", stdout);
    sx_escape_print(stdout, probe->node);
    fputs("\nCPU      ", stdout);
    sx_escape_print(stdout, *probe->cpu_model ? probe->cpu_model : "unknown");
    printf("\n         sockets %s, cores %s, threads %s, largest cache %s\n",
           figure(probe->packages, "").text, figure(probe->cores, "").text,
           figure(probe->threads, "").text, sx_units_bytes(probe->cache_bytes).text);
    printf("         one core makes %.0f million steps a second\n", probe->cpu_speed);
    printf("Memory   %s, NUMA nodes %s; one core copies %.0f MB/s\n",
           sx_units_bytes(probe->memory_bytes).text, figure(probe->numa_nodes, "").text,
           probe->memory_mbps);
    printf("Disk     read %s, write %s, in ", figure(probe->disk_read_mbps, " MB/s").text,
           figure(probe->disk_write_mbps, " MB/s").text);
    sx_escape_print(stdout, folder);
    printf("\nNetwork  %s\n", figure(probe->net_mbps, " MB/s, the fastest link's rate").text);
}

/* Unlike sx_fields_write(), this keeps what is unknown, as null. */
static json_object *to_json(const struct sx_probe *probe)
{
    json_object *object = json_object_new_object();

    for (const struct sx_field *field = sx_probe_fields; field->name; field++)
        sx_json_set_string(object, field->name, NULL);
    sx_fields_write(sx_probe_fields, probe, object);
    return object;
}

static int save(const struct sx_probe *probe, struct sx_error *err)
{
    json_object *request = sx_wire_request("probe");

    sx_fields_write(sx_probe_fields, probe, sx_json_set_object(request, "probe"));

    json_object *answer = sx_client_call(request, err);
    int rc = answer ? 0 : -1;

    json_object_put(answer);
    return rc;
}

int sx_command_probe(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"save", SAVE, NULL, 0, "Give the result to sextantd (admins only)"},
        {"node", NODE, "NAME", 0, "Slurm's name for this node, if it is not the host's"},
        {"dir", FOLDER, "DIR", 0, "Time the disk that holds this folder ($TMPDIR, or /tmp)"},
        {"json", JSON, NULL, 0, "Print one JSON object"},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .doc = "Describes this node, and times its CPU, memory and disk. It takes about 2 s."};
    struct probe_options opts = {.node = getenv("SLURMD_NODENAME")};
    char model[SX_MAX_CPU_MODEL_TEXT];
    struct utsname host = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &opts);
    uname(&host);
    host.nodename[strcspn(host.nodename, ".")] = '\0';

    struct sx_probe probe = {.node = opts.node ? opts.node : host.nodename};
    const char *folder = opts.folder ? opts.folder : getenv("TMPDIR");

    folder = folder && *folder ? folder : "/tmp";
    if (sx_probe_time_disk(&probe, folder, &err) < 0) {
        if (opts.folder)
            return sx_cli_refuse(&err);
        sx_cli_warn("%s; name another folder with --dir", err.text);
    }
    if (sx_probe_describe(&probe, model, &err) < 0 || sx_probe_time_processor(&probe, &err) < 0 ||
        (opts.save && save(&probe, &err) < 0))
        return sx_cli_refuse(&err);
    if (opts.json)
        sx_cli_print_json(to_json(&probe));
    else
        print_probe(&probe, folder);
    return EXIT_SUCCESS;
}
