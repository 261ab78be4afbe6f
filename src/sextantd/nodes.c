#include "sextantd/nodes.h"

#include <math.h>

#include "common/array.h"
#include "common/hash.h"
#include "sextantd/nodes_state.h"

const char *sx_nodes_keep(struct sx_strtab *strings, const char *text)
{
    int number = sx_strtab_add(strings, text);

    return number < 0 ? NULL : strings->text[number];
}

struct sx_known_node *sx_nodes_find(struct sx_node_registry *nodes, const char *name)
{
    struct sx_known_node *node;
    size_t length = strlen(name);

    HASH_FIND(hh, nodes->known, name, length, node);
    if (node || !(node = calloc(1, sizeof(*node) + length + 1)))
        return node;
    memcpy(node->name, name, length);
    node->override = sx_type_config_type(&nodes->rules, name);
    HASH_ADD_KEYPTR(hh, nodes->known, node->name, length, node);
    if (SX_HASHTAB_ADDED(node))
        return node;
    free(node);
    return NULL;
}

/* A part adds a field to Slurm's type. The admin's type has only that field, as it may join nodes
 * that Slurm describes differently. */
const char *sx_nodes_type(struct sx_daemon *daemon, const char *name, const char *described)
{
    const struct sx_known_node *node = *name ? sx_nodes_find(daemon->engine->nodes, name) : NULL;
    char text[1024];

    if (!node || (!node->override && !node->part))
        return described;
    if (node->override)
        snprintf(text, sizeof(text), "|||||%s", node->override);
    else if (*sx_types_field(described, SX_TYPE_PARTITIONS + 1).text)
        return described;
    else
        snprintf(text, sizeof(text), "%s|%d", described, node->part);

    const char *kept = sx_nodes_keep(&daemon->engine->nodes->strings, text);

    return kept ? kept : described;
}

static void forget_types(struct sx_node_registry *nodes)
{
    sx_strtab_clear(&nodes->keys);
    sx_strtab_clear(&nodes->labels);
    free(nodes->types);
    nodes->types = NULL;
    nodes->signature = 0;
}

/* Lists the types. Until a rule says otherwise, each has the highest billing of its nodes. */
static int list_types(struct sx_node_registry *nodes, const struct sx_snapshot *snapshot,
                      struct sx_strtab *families)
{
    if (!SX_NEW(nodes->types, snapshot->node_count))
        return -1;
    for (int h = 0; h < snapshot->node_count; h++) {
        const struct sx_node *host = &snapshot->nodes[h];

        if (!*host->name)
            continue;

        const struct sx_known_node *node = sx_nodes_find(nodes, host->name);
        int number = sx_strtab_add(&nodes->keys, host->type_id);

        if (!node || number < 0 ||
            (node->override ? sx_strtab_add(&nodes->labels, node->override)
                            : sx_strtab_add(families, nodes->described[h])) < 0)
            return -1;
        if (!nodes->types[number].first)
            nodes->types[number] = (struct sx_node_type){.first = node, .host = h, .price = NAN};
        nodes->types[number].price = fmax(nodes->types[number].price, host->billing);
    }
    return 0;
}

/* family is the label of Slurm's type, or the admin's. */
static int finish_type(struct sx_node_registry *nodes, struct sx_node_type *type,
                       const char *family)
{
    const char *described = nodes->described[type->host];
    struct sx_type_text features = sx_types_field(described, SX_TYPE_FEATURES);
    struct sx_type_text partitions = sx_types_field(described, SX_TYPE_PARTITIONS);
    char label[256];

    snprintf(label, sizeof(label), type->first->part && !type->first->override ? "%s/%d" : "%s",
             family, type->first->part + 1);

    const char *names[] = {label, family, features.text, partitions.text};

    type->rule = -1;
    for (int i = 0; type->rule < 0 && i < SX_COUNT(names); i++)
        type->rule = sx_type_config_price(&nodes->rules, names[i]);
    if (type->rule >= 0)
        type->price = nodes->rules.items[type->rule].price;
    return (type->label = sx_nodes_keep(&nodes->labels, label)) ? 0 : -1;
}

static int learn_types(struct sx_node_registry *nodes, const struct sx_snapshot *snapshot)
{
    struct sx_strtab families = {0};
    const char **labels = NULL;
    int rc = list_types(nodes, snapshot, &families) < 0 || !SX_NEW(labels, families.count)
                 ? -1
                 : sx_types_label(&families, &nodes->labels, labels);

    for (int i = 0; rc == 0 && i < nodes->keys.count; i++) {
        struct sx_node_type *type = &nodes->types[i];

        rc = finish_type(nodes, type,
                         type->first->override
                             ? type->first->override
                             : labels[sx_strtab_find(&families, nodes->described[type->host])]);
    }
    free(labels);
    sx_strtab_clear(&families);
    return rc;
}

void sx_nodes_refine(struct sx_daemon *daemon)
{
    struct sx_node_registry *nodes = daemon->engine->nodes;
    struct sx_snapshot *snapshot = &daemon->engine->snapshot;
    uint64_t signature = SX_HASH_START;

    free(nodes->described);
    nodes->host_count = SX_NEW(nodes->described, snapshot->node_count) ? snapshot->node_count : 0;
    for (int h = 0; h < nodes->host_count; h++) {
        struct sx_node *host = &snapshot->nodes[h];

        nodes->described[h] = host->type_id;
        host->type_id = sx_nodes_type(daemon, host->name, host->type_id);
        signature = sx_hash_text(sx_hash_text(signature, host->name), nodes->described[h]);
        signature = sx_hash_number(signature, (uint64_t)llrint(1e6 * fmax(host->billing, -1)));
    }
    if (signature == nodes->signature)
        return;
    forget_types(nodes);
    if (nodes->described && learn_types(nodes, snapshot) == 0)
        nodes->signature = signature;
    else
        forget_types(nodes);
}

const char *sx_nodes_label(struct sx_daemon *daemon, const char *type)
{
    int number = sx_strtab_find(&daemon->engine->nodes->keys, type);

    return number < 0 ? type : daemon->engine->nodes->types[number].label;
}

double sx_nodes_price(struct sx_daemon *daemon, const char *type)
{
    int number = sx_strtab_find(&daemon->engine->nodes->keys, type);

    return number < 0 ? NAN : daemon->engine->nodes->types[number].price;
}

const char *sx_nodes_described(struct sx_daemon *daemon, int host)
{
    return host < daemon->engine->nodes->host_count ? daemon->engine->nodes->described[host]
                                                    : daemon->engine->snapshot.nodes[host].type_id;
}

static int open_nodes(struct sx_daemon *daemon, struct sx_error *err)
{
    if (!SX_NEW(daemon->engine->nodes, 1))
        return sx_fail_memory(err);
    if (sx_type_config_load(&daemon->engine->nodes->rules, daemon->config.path, err) < 0)
        return -1;
    return sx_nodes_load_probes(daemon, err);
}

static void close_nodes(struct sx_daemon *daemon)
{
    struct sx_node_registry *nodes = daemon->engine->nodes;

    if (!nodes)
        return;
    forget_types(nodes);
    SX_HASHTAB_FREE(nodes->known, free);
    sx_type_config_clear(&nodes->rules);
    sx_strtab_clear(&nodes->strings);
    free(nodes->described);
    free(nodes);
}

static const struct sx_route routes[] = {
    {"probe", SX_ADMIN, sx_handle_probe},
    {"nodes", SX_ANY_USER, sx_handle_nodes},
    {0},
};

const struct sx_module sx_nodes_module = {routes, open_nodes, close_nodes};
