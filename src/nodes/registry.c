#include "nodes/registry.h"

#include <math.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/hashtab.h"
#include "nodes/label.h"
#include "nodes/subtype.h"

/* A node that a snapshot, a run or a probe has named. It is never dropped. */
struct known_node {
    UT_hash_handle hh;
    const char *admin_type; /* its name in sextant.conf, or NULL */
    int subtype;
    int index; /* in the latest snapshot, or -1 */
    bool probed;
    struct sx_probe probe;
    char name[];
};

struct listed_type {
    struct sx_registered_node *first, *last;
    const struct known_node *known;        /* the first node */
    const struct sx_type_rule *price_rule; /* or NULL */
    double billing;                        /* the highest of its nodes' */
};

struct sx_node_registry {
    const struct sx_type_config *config;
    struct known_node *known;
    struct sx_strtab strings;

    /* The listing of the latest snapshot. It is made again only if its hash changes. */
    uint64_t hash;
    struct sx_registered_node *nodes; /* by index; a gap in Slurm's table has no name */
    int node_count;
    struct sx_strtab type_ids;
    struct listed_type *types; /* by the number of the id */
};

struct sx_node_registry *sx_node_registry_create(void)
{
    static const struct sx_type_config no_rules;
    struct sx_node_registry *registry = calloc(1, sizeof(*registry));

    if (registry)
        registry->config = &no_rules;
    return registry;
}

static void clear_listing(struct sx_node_registry *registry)
{
    for (struct known_node *node = registry->known; node; node = node->hh.next)
        node->index = -1;
    sx_strtab_clear(&registry->type_ids);
    free(registry->nodes);
    free(registry->types);
    registry->nodes = NULL;
    registry->types = NULL;
    registry->node_count = 0;
    registry->hash = 0;
}

void sx_node_registry_destroy(struct sx_node_registry *registry)
{
    if (!registry)
        return;
    clear_listing(registry);
    SX_HASHTAB_FREE(registry->known, free);
    sx_strtab_clear(&registry->strings);
    free(registry);
}

void sx_node_registry_configure(struct sx_node_registry *registry,
                                const struct sx_type_config *config)
{
    registry->config = config;
}

static struct known_node *find_node(const struct sx_node_registry *registry, const char *name)
{
    struct known_node *node;

    HASH_FIND_STR(registry->known, name, node);
    return node;
}

/* NULL means ENOMEM. */
static struct known_node *find_or_add_node(struct sx_node_registry *registry, const char *name)
{
    struct known_node *node = find_node(registry, name);
    size_t length = strlen(name);

    if (node || !(node = calloc(1, sizeof(*node) + length + 1)))
        return node;
    memcpy(node->name, name, length + 1);
    node->admin_type = *name ? sx_type_config_type_of(registry->config, name) : NULL;
    node->index = -1;
    HASH_ADD_KEYPTR(hh, registry->known, node->name, length, node);
    if (SX_HASHTAB_ADDED(node))
        return node;
    free(node);
    return NULL;
}

const char *sx_node_registry_refine(struct sx_node_registry *registry, const char *node,
                                    const char *slurm_id)
{
    const struct known_node *known = find_or_add_node(registry, node);

    return known ? sx_node_type_refine_id(slurm_id, known->admin_type, known->subtype,
                                          &registry->strings)
                 : NULL;
}

static int list_node(struct sx_node_registry *registry, const struct sx_node *node, int index)
{
    struct sx_registered_node *listed = &registry->nodes[index];
    struct known_node *known = find_or_add_node(registry, node->name);

    if (!known || sx_node_type_parse(&listed->type, node->slurm_type, &registry->strings) < 0 ||
        !(listed->type.id = sx_node_registry_refine(registry, node->name, node->slurm_type)))
        return -1;

    int number = sx_strtab_add(&registry->type_ids, listed->type.id);

    if (number < 0)
        return -1;
    listed->name = known->name;
    listed->index = known->index = index;
    listed->probe = known->probed ? &known->probe : NULL;
    listed->type.origin = known->admin_type ? SX_NODE_TYPE_FROM_ADMIN
                          : known->subtype  ? SX_NODE_TYPE_FROM_PROBE
                                            : SX_NODE_TYPE_FROM_SLURM;

    struct listed_type *type = &registry->types[number];

    if (type->last)
        type->last->next = listed;
    else
        *type = (struct listed_type){.first = listed, .known = known, .billing = NAN};
    type->last = listed;
    type->billing = fmax(type->billing, node->billing);
    return 0;
}

/* Labels and prices a type's first node. base is the label of Slurm's type, or the admin's. */
static int label_and_price(struct sx_node_registry *registry, struct listed_type *listed,
                           const char *base)
{
    struct sx_node_type *type = &listed->first->type;
    char label[256];

    snprintf(label, sizeof(label), type->origin == SX_NODE_TYPE_FROM_PROBE ? "%s/%d" : "%s", base,
             listed->known->subtype + 1);

    const char *names[] = {label, base, type->features, type->partitions};

    for (int i = 0; !listed->price_rule && i < SX_COUNT(names); i++)
        listed->price_rule = sx_type_config_price_of(registry->config, names[i]);
    type->price_is_configured = listed->price_rule;
    type->price = listed->price_rule ? listed->price_rule->price : listed->billing;
    return (type->label = sx_strtab_intern(&registry->strings, label)) ? 0 : -1;
}

/* Subtypes share the label of Slurm's type, and no label of Slurm's may be one of the admin's. */
static int label_types(struct sx_node_registry *registry)
{
    struct listed_type *types = registry->types, *end = types + registry->type_ids.count;
    struct sx_node_type *unrefined = SX_NEW(unrefined, end - types);
    struct sx_strtab slurm_ids = {0}, labels = {0};
    int rc = unrefined ? 0 : -1;

    for (const struct listed_type *at = types; rc >= 0 && at < end; at++) {
        if (at->known->admin_type)
            rc = sx_strtab_add(&labels, at->known->admin_type);
        else if ((rc = sx_strtab_add(&slurm_ids, at->first->type.slurm_id)) >= 0)
            unrefined[rc] = at->first->type;
    }
    if (rc >= 0)
        rc = sx_label_types(unrefined, slurm_ids.count, &labels);
    for (struct listed_type *at = types; rc >= 0 && at < end; at++)
        rc = label_and_price(
            registry, at,
            at->known->admin_type
                ? at->known->admin_type
                : unrefined[sx_strtab_find(&slurm_ids, at->first->type.slurm_id)].label);
    free(unrefined);
    sx_strtab_clear(&slurm_ids);
    sx_strtab_clear(&labels);
    return rc;
}

static int list_nodes(struct sx_node_registry *registry, const struct sx_snapshot *snapshot)
{
    clear_listing(registry);
    if (!SX_NEW(registry->nodes, snapshot->node_count) ||
        !SX_NEW(registry->types, snapshot->node_count))
        return -1;
    registry->node_count = snapshot->node_count;
    for (int i = 0; i < snapshot->node_count; i++)
        if (*snapshot->nodes[i].name && list_node(registry, &snapshot->nodes[i], i) < 0)
            return -1;
    if (label_types(registry) < 0)
        return -1;
    for (int i = 0; i < snapshot->node_count; i++) {
        struct sx_node_type *own = &registry->nodes[i].type;
        const struct sx_node_type *first = own->id ? sx_node_registry_find(registry, own->id) : own;

        own->label = first->label;
        own->price = first->price;
        own->price_is_configured = first->price_is_configured;
    }
    return 0;
}

int sx_node_registry_update(struct sx_node_registry *registry, struct sx_snapshot *snapshot)
{
    uint64_t hash = SX_HASH_START;

    for (int i = 0; i < snapshot->node_count; i++) {
        struct sx_node *node = &snapshot->nodes[i];

        node->slurm_type = node->type_id;
        hash = sx_hash_text(sx_hash_text(hash, node->name), node->slurm_type);
        hash = sx_hash_number(hash, (uint64_t)llrint(1e6 * fmax(node->billing, -1)));
    }
    if ((hash != registry->hash || snapshot->node_count != registry->node_count) &&
        list_nodes(registry, snapshot) < 0) {
        clear_listing(registry);
        return -1;
    }
    registry->hash = hash;
    for (int i = 0; i < snapshot->node_count; i++)
        if (registry->nodes[i].name)
            snapshot->nodes[i].type_id = registry->nodes[i].type.id;
    return 0;
}

const struct sx_node_type *sx_node_registry_type_of(const struct sx_node_registry *registry,
                                                    const char *node)
{
    const struct known_node *known = find_node(registry, node);

    return known && known->index >= 0 ? &registry->nodes[known->index].type : NULL;
}

const struct sx_node_type *sx_node_registry_find(const struct sx_node_registry *registry,
                                                 const char *id)
{
    int number = sx_strtab_find(&registry->type_ids, id);

    return number < 0 ? NULL : &registry->types[number].first->type;
}

int sx_node_registry_type_count(const struct sx_node_registry *registry)
{
    return registry->type_ids.count;
}

const struct sx_registered_node *sx_node_registry_first(const struct sx_node_registry *registry,
                                                        int type)
{
    return registry->types[type].first;
}

bool sx_node_registry_uses(const struct sx_node_registry *registry, const struct sx_type_rule *rule)
{
    for (int i = 0; i < registry->type_ids.count; i++)
        if (rule->nodes ? registry->types[i].known->admin_type == rule->name
                        : registry->types[i].price_rule == rule)
            return true;
    return false;
}

int sx_node_registry_choose_subtype(const struct sx_node_registry *registry,
                                    const struct sx_probe *probe, struct sx_error *err)
{
    const struct known_node *node = find_node(registry, probe->node);
    struct sx_subtype_member *peers;
    int count = 0;

    if (registry->node_count == 0)
        return sx_fail(err, EAGAIN, "slurmctld has not told sextantd of its nodes yet");
    if (!node || node->index < 0)
        return sx_fail(err, ENOENT, "Slurm has no node '%.100s'; name it with --node", probe->node);
    if (!SX_NEW(peers, registry->node_count))
        return sx_fail_memory(err);
    for (const struct known_node *peer = registry->known; peer; peer = peer->hh.next)
        if (peer != node && peer->index >= 0 && peer->probed && !peer->admin_type &&
            registry->nodes[peer->index].type.slurm_id ==
                registry->nodes[node->index].type.slurm_id)
            peers[count++] = (struct sx_subtype_member){&peer->probe, peer->subtype};

    int subtype = sx_subtype_choose((struct sx_subtype_member){probe, node->subtype}, peers, count);

    free(peers);
    return subtype;
}

int sx_node_registry_set_probe(struct sx_node_registry *registry, const struct sx_probe *probe,
                               int subtype)
{
    struct known_node *node = find_or_add_node(registry, probe->node);
    const char *cpu_model = sx_strtab_intern(&registry->strings, probe->cpu_model);

    if (!node || !cpu_model)
        return -1;
    node->probe = *probe;
    node->probe.node = node->name;
    node->probe.cpu_model = cpu_model;
    node->probed = true;
    node->subtype = subtype;
    if (node->index >= 0)
        registry->nodes[node->index].probe = &node->probe;
    registry->hash = 0;
    return 0;
}

double sx_node_registry_gpu_bytes(const struct sx_node_registry *registry,
                                  const struct sx_node_type *type, struct sx_token model)
{
    double bytes = sx_type_config_gpu_bytes(
        registry->config, (struct sx_token){type->label, (int)strlen(type->label)});

    return isnan(bytes) ? sx_type_config_gpu_bytes(registry->config, model) : bytes;
}
