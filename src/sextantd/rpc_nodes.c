#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "nodes/type_summary.h"
#include "sextantd/daemon.h"
#include "store/probes.h"

static int load_probe(void *stored, void *registry)
{
    const struct sx_probe_row *row = stored;
    json_object *object = json_tokener_parse(row->probe);
    struct sx_probe probe;

    sx_fields_read(sx_probe_fields, &probe, object);
    probe.node = row->node;

    int rc = sx_node_registry_set_probe(registry, &probe, row->subtype);

    json_object_put(object);
    return rc;
}

static int handle_probe(struct sx_rpc *rpc)
{
    struct sx_node_registry *registry = sx_engine_nodes(rpc->daemon->engine);
    json_object *object = sx_json_get(rpc->request, "probe");
    struct sx_probe probe;

    sx_fields_read(sx_probe_fields, &probe, object);

    struct sx_probe_row row = {.node = probe.node,
                               .probe = sx_json_text(object),
                               .subtype =
                                   sx_node_registry_choose_subtype(registry, &probe, &rpc->err)};

    if (row.subtype < 0 ||
        (row.probe && sx_store_put_probe(rpc->daemon->store, &row, &rpc->err) < 0))
        return -1;
    if (!row.probe || sx_node_registry_set_probe(registry, &probe, row.subtype) < 0)
        return sx_fail_memory(&rpc->err);
    return 0;
}

static void write_type(json_object *out, const struct sx_registered_node *node,
                       struct sx_model *model)
{
    static const char *const origins[] = {"slurm", "probe", "admin"};
    const struct sx_node_type *type = &node->type;
    int number = sx_model_type(model, type->id);

    sx_json_set_string(out, "name", type->label);
    sx_json_set_string(out, "origin", origins[type->origin]);
    sx_json_set_string(out, "features", type->features);
    sx_json_set_string(out, "partitions", type->partitions);
    sx_json_set_number(out, "price", type->price);
    sx_json_set_string(out, "price_source",
                       type->price_is_configured ? "configured"
                       : isnan(type->price)      ? NULL
                                                 : "billing");
    sx_json_set_number(out, "speed", number < 0 ? NAN : 1 / sx_model_type_slowdown(model, number));
    for (json_object *names = sx_json_set_array(out, "nodes"); names && node; node = node->next)
        json_object_array_add(names, json_object_new_string(node->name));
}

static void write_summary(json_object *out, const struct sx_type_summary *summary)
{
    /* In the order of enum sx_type_figure. */
    static const char *const figures[SX_FIGURE_COUNT] = {"cpus_per_gib", "cpu_speed",   "disk_mbps",
                                                         "net_mbps",     "memory_mbps", "cpus",
                                                         "memory_bytes", "gpus"};
    static const char *const levels[] = {"cpu_to_memory", "cpu", "disk", "network"};

    sx_json_set_number(out, "probed", summary->probed);
    for (int i = 0; i < SX_COUNT(figures); i++)
        sx_json_set_number(out, figures[i], summary->medians[i]);
    out = sx_json_set_object(out, "levels");
    for (int i = 0; i < SX_COUNT(levels); i++)
        sx_json_set_string(out, levels[i], sx_level_names[summary->levels[i]]);
}

/* A key that has no effect is most likely misspelt. */
static void write_unused_keys(json_object *out, const struct sx_daemon *daemon)
{
    for (int i = 0; out && i < daemon->type_config.count; i++) {
        const struct sx_type_rule *rule = &daemon->type_config.rules[i];
        char key[256];

        snprintf(key, sizeof(key), "%s.%s", rule->nodes ? "type" : "price", rule->name);
        if (!sx_node_registry_uses(sx_engine_nodes(daemon->engine), rule))
            json_object_array_add(out, json_object_new_string(key));
    }
}

static int handle_nodes(struct sx_rpc *rpc)
{
    struct sx_engine *engine = rpc->daemon->engine;
    const struct sx_node_registry *registry = sx_engine_nodes(engine);
    const struct sx_snapshot *snapshot = sx_engine_snapshot(engine);
    struct sx_type_summary *summaries;

    if (snapshot->node_count == 0)
        return sx_fail(&rpc->err, EAGAIN, SX_NO_NODES_YET);
    if (snapshot->private_nodes && !rpc->admin)
        return sx_fail(&rpc->err, EACCES, "Slurm's PrivateData shows the nodes only to admins");
    if (!(summaries = sx_type_summary_list(registry, snapshot)))
        return sx_fail_memory(&rpc->err);

    json_object *types = sx_json_set_array(rpc->answer, "types");

    for (int i = 0; i < sx_node_registry_type_count(registry); i++) {
        json_object *out = sx_json_push_object(types);

        write_type(out, sx_node_registry_first(registry, i), sx_engine_model(engine));
        write_summary(out, &summaries[i]);
    }
    write_unused_keys(sx_json_set_array(rpc->answer, "unused_keys"), rpc->daemon);
    free(summaries);
    return 0;
}

static int open_module(struct sx_daemon *daemon, struct sx_error *err)
{
    struct sx_node_registry *registry = sx_engine_nodes(daemon->engine);

    sx_node_registry_configure(registry, &daemon->type_config);
    return sx_store_each_probe(daemon->store, load_probe, registry, err) < 0 ? -1 : 0;
}

static const struct sx_route routes[] = {
    {.type = "probe", .sender = SX_ADMIN, .handle = handle_probe},
    {.type = "nodes", .sender = SX_ANY_USER, .handle = handle_nodes},
    {0},
};

const struct sx_module sx_nodes_module = {.routes = routes, .open = open_module};
