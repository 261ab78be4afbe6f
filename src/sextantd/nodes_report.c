#include <math.h>

#include "common/array.h"
#include "sextantd/nodes_state.h"

/* What is said of a type: each is the median of its nodes. The first four have levels. */
enum figure {
    CPUS_PER_GIB,
    CPU_SPEED,
    DISK,
    NETWORK,
    LEVELS,
    MEMORY_SPEED = LEVELS,
    CPUS,
    MEMORY,
    GPUS,
    FIGURES
};

static const char *const figure_keys[FIGURES] = {"cpus_per_gib", "cpu_speed",   "disk_mbps",
                                                 "net_mbps",     "memory_mbps", "cpus",
                                                 "memory_bytes", "gpus"};
static const char *const level_keys[LEVELS] = {"cpu_to_memory", "cpu", "disk", "network"};

static double figure_of(struct sx_daemon *daemon, int host, enum figure figure)
{
    const struct sx_node *at = &daemon->engine->snapshot.nodes[host];
    const struct sx_known_node *node = sx_nodes_find(daemon->engine->nodes, at->name);

    if (figure == CPUS || figure == GPUS)
        return figure == CPUS ? at->cpus : at->gpus;
    if (figure == MEMORY || figure == CPUS_PER_GIB) {
        struct sx_type_text field =
            sx_types_field(sx_nodes_described(daemon, host), SX_TYPE_MEMORY);
        double mebibytes = strtod(field.text, NULL);

        /* 1 is Slurm's figure for a node with no RealMemory. */
        if (mebibytes <= 1)
            return NAN;
        return figure == MEMORY ? 0x1p20 * mebibytes : 1024 * at->cpus / mebibytes;
    }
    if (!node || !node->probed)
        return NAN;
    if (figure == DISK)
        return sqrt(node->probe.disk_read_mbps * node->probe.disk_write_mbps);
    return figure == CPU_SPEED ? node->probe.cpu_speed
           : figure == NETWORK ? node->probe.net_mbps
                               : node->probe.memory_mbps;
}

struct member {
    int type, host;
};

static int by_type(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return a->type != b->type ? a->type - b->type : a->host - b->host;
}

static void write_members(struct sx_daemon *daemon, const struct member *members, int count,
                          double *values, json_object *out)
{
    json_object *names = sx_json_set_array(out, "nodes");
    int probed = 0;

    for (int i = 0; i < count; i++) {
        json_object_array_add(
            names, json_object_new_string(daemon->engine->snapshot.nodes[members[i].host].name));
        probed += !isnan(figure_of(daemon, members[i].host, CPU_SPEED));
    }
    sx_json_set_number(out, "probed", probed);
    for (int figure = 0; figure < FIGURES; figure++) {
        int known = 0;

        for (int i = 0; i < count; i++) {
            values[known] = figure_of(daemon, members[i].host, figure);
            known += !isnan(values[known]);
        }
        sx_json_set_number(out, figure_keys[figure], sx_array_quantile(values, known, 0.5));
    }
}

static void write_type(struct sx_daemon *daemon, int number, json_object *out)
{
    const struct sx_node_type *type = &daemon->engine->nodes->types[number];
    const char *described = sx_nodes_described(daemon, type->host);
    int learned = sx_model_type(daemon->engine->model, daemon->engine->nodes->keys.text[number]);

    sx_json_set_string(out, "name", type->label);
    sx_json_set_string(out, "origin",
                       type->first->override ? "admin"
                       : type->first->part   ? "probe"
                                             : "slurm");
    sx_json_set_string(out, "features", sx_types_field(described, SX_TYPE_FEATURES).text);
    sx_json_set_string(out, "partitions", sx_types_field(described, SX_TYPE_PARTITIONS).text);
    sx_json_set_number(out, "price", type->price);
    sx_json_set_string(out, "price_source",
                       type->rule >= 0      ? "configured"
                       : isnan(type->price) ? NULL
                                            : "billing");
    sx_json_set_number(out, "speed",
                       learned < 0 ? NAN
                                   : 1 / sx_model_type_slowdown(daemon->engine->model, learned));
}

static void write_levels(json_object *types)
{
    double least[LEVELS] = {NAN, NAN, NAN, NAN}, most[LEVELS] = {NAN, NAN, NAN, NAN};

    for (int i = 0; i < LEVELS * sx_json_length(types); i++) {
        double value = sx_json_number(json_object_array_get_idx(types, i / LEVELS),
                                      figure_keys[i % LEVELS], NAN);

        least[i % LEVELS] = fmin(least[i % LEVELS], value);
        most[i % LEVELS] = fmax(most[i % LEVELS], value);
    }
    for (int i = 0; i < sx_json_length(types); i++) {
        json_object *type = json_object_array_get_idx(types, i);
        json_object *levels = sx_json_set_object(type, "levels");

        for (int f = 0; f < LEVELS; f++)
            sx_json_set_string(levels, level_keys[f],
                               sx_level_names[sx_level_of(sx_json_number(type, figure_keys[f], NAN),
                                                          least[f], most[f])]);
    }
}

/* The keys that have no effect are most likely misspelt. */
static void write_unused(struct sx_daemon *daemon, json_object *out)
{
    const struct sx_node_registry *nodes = daemon->engine->nodes;

    for (int r = 0; r < nodes->rules.count; r++) {
        const struct sx_type_rule *rule = &nodes->rules.items[r];
        bool used = false;
        char key[256];

        for (int t = 0; t < nodes->keys.count; t++)
            used |= rule->nodes ? nodes->types[t].first->override == rule->name
                                : nodes->types[t].rule == r;
        snprintf(key, sizeof(key), "%s.%s", rule->nodes ? "type" : "price", rule->name);
        if (!used)
            json_object_array_add(out, json_object_new_string(key));
    }
}

int sx_handle_nodes(struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    const struct sx_snapshot *snapshot = &daemon->engine->snapshot;

    if (snapshot->node_count == 0)
        return sx_fail(
            &rpc->err, EAGAIN,
            "slurmctld has not told sextantd of its nodes yet; is Sextant's sched plugin loaded?");
    if (snapshot->private_nodes && !rpc->admin)
        return sx_fail(&rpc->err, EACCES, "Slurm's PrivateData shows the nodes only to admins");

    json_object *types = sx_json_set_array(rpc->answer, "types");
    struct member *members = SX_NEW(members, snapshot->node_count);
    double *values = SX_NEW(values, snapshot->node_count);
    int count = 0, rc = members && values ? 0 : sx_fail_memory(&rpc->err);

    for (int h = 0; rc == 0 && h < snapshot->node_count; h++) {
        int type = sx_strtab_find(&daemon->engine->nodes->keys, snapshot->nodes[h].type_id);

        if (type >= 0)
            members[count++] = (struct member){type, h};
    }
    sx_array_sort(members, count, sizeof(*members), by_type);
    for (int first = 0, end = 0; first < count; first = end) {
        json_object *out = sx_json_push_object(types);

        while (end < count && members[end].type == members[first].type)
            end++;
        write_type(daemon, members[first].type, out);
        write_members(daemon, members + first, end - first, values, out);
    }
    write_levels(types);
    write_unused(daemon, sx_json_set_array(rpc->answer, "unused_keys"));
    free(members);
    free(values);
    return rc;
}
