#include "nodes/registry.h"

#include <math.h>

#include "common/array.h"
#include "common/hash.h"
#include "nodes/registry_state.h"

enum {
    MAX_COMPARED_PEERS = 31 /* against whose median a probe is slow */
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
    for (struct sx_known_node *node = registry->known; node; node = node->hh.next)
        node->index = -1;
    for (int i = 0; i < registry->origins.node_count; i++)
        registry->origins.nodes[i].hardware = -1;
    sx_listing_clear(&registry->listing);
    registry->hash = 0;
}

void sx_node_registry_destroy(struct sx_node_registry *registry)
{
    if (!registry)
        return;
    sx_listing_clear(&registry->listing);
    SX_HASHTAB_FREE(registry->known, free);
    sx_origins_clear(&registry->origins);
    sx_hardware_catalog_clear(&registry->catalog);
    free(registry->origin_types);
    free(registry);
}

void sx_node_registry_configure(struct sx_node_registry *registry,
                                const struct sx_type_config *config)
{
    registry->config = config;
    registry->catalog.ignored = config->ignored_features;
}

static struct sx_known_node *find_node(const struct sx_node_registry *registry, const char *name)
{
    struct sx_known_node *node;

    HASH_FIND_STR(registry->known, name, node);
    return node;
}

/* NULL means ENOMEM. */
static struct sx_known_node *find_or_add_node(struct sx_node_registry *registry, const char *name)
{
    struct sx_known_node *node = find_node(registry, name);
    size_t length = strlen(name);

    if (node || !(node = calloc(1, sizeof(*node) + length + 1)))
        return node;
    memcpy(node->name, name, length + 1);
    node->number = (int)HASH_COUNT(registry->known);
    node->admin_type = *name ? sx_type_config_type_of(registry->config, name) : NULL;
    node->index = -1;
    node->gpu_bytes = NAN;
    HASH_ADD_KEYPTR(hh, registry->known, node->name, length, node);
    if (SX_HASHTAB_ADDED(node))
        return node;
    free(node);
    return NULL;
}

/* Returns its number, or -1 (ENOMEM). A new one has no type yet. */
static int add_origin(struct sx_node_registry *registry, const struct sx_known_node *node,
                      int description)
{
    int origin = sx_origins_add(&registry->origins, node->number,
                                registry->catalog.descriptions[description].hardware);

    while (registry->origin_count <= origin)
        if (!SX_PUSH(registry->origin_types, registry->origin_count))
            return -1;
    if (origin >= 0)
        registry->origin_types[origin].node = node;
    return origin;
}

/* NULL means ENOMEM. */
static const char *resolve(struct sx_node_registry *registry, int origin)
{
    struct sx_origin_type *known = &registry->origin_types[origin];
    int hardware = sx_origins_resolve(&registry->origins, &registry->catalog, origin);
    const char *id = sx_node_type_refine_id(
        registry->catalog.items[hardware].id, known->node ? known->node->admin_type : NULL,
        known->node ? known->node->subtype : 0, &registry->catalog.strings);

    registry->moves += id && known->id && id != known->id;
    known->id = id ? id : known->id;
    return id;
}

struct sx_run_type sx_node_registry_run_type(struct sx_node_registry *registry, const char *node,
                                             const char *slurm_id)
{
    /* With no node, only the text knows the subtype. */
    if (!*node && sx_node_type_is_refined(slurm_id))
        return (struct sx_run_type){sx_strtab_intern(&registry->catalog.strings, slurm_id)};

    const struct sx_known_node *known = find_or_add_node(registry, node);
    int description = known ? sx_hardware_catalog_describe(&registry->catalog, slurm_id) : -1;
    int origin = description < 0 ? -1 : add_origin(registry, known, description);

    if (origin < 0)
        return (struct sx_run_type){0};
    if (registry->origin_types[origin].id)
        return (struct sx_run_type){registry->origin_types[origin].id, origin + 1};
    if (known->index >= 0) /* what the node once was may bear on other nodes' runs */
        registry->hash = 0;
    return (struct sx_run_type){resolve(registry, origin), origin + 1};
}

const char *sx_node_registry_refine(struct sx_node_registry *registry, const char *node,
                                    const char *slurm_id)
{
    return sx_node_registry_run_type(registry, node, slurm_id).id;
}

const char *sx_node_registry_origin_type(const struct sx_node_registry *registry, int origin)
{
    if (origin > registry->origin_count)
        return NULL;
    return registry->origin_types[origin - 1].id ? registry->origin_types[origin - 1].id : "";
}

long sx_node_registry_moves(const struct sx_node_registry *registry)
{
    return registry->moves;
}

static int list_node(struct sx_node_registry *registry, const struct sx_node *node, int index)
{
    struct sx_known_node *known = find_or_add_node(registry, node->name);
    int number = known ? sx_hardware_catalog_describe(&registry->catalog, node->slurm_type) : -1;

    if (number < 0 || add_origin(registry, known, number) < 0)
        return -1;

    const struct sx_description *description = &registry->catalog.descriptions[number];
    struct sx_listed_node *listed = &registry->listing.nodes[index];

    *listed = (struct sx_listed_node){.public = {.name = known->name,
                                                 .index = index,
                                                 .type = description->type,
                                                 .probe = known->probed ? &known->probe : NULL},
                                      .known = known,
                                      .description = number};
    known->index = index;
    registry->origins.nodes[known->number].hardware = description->hardware;
    return 0;
}

static bool is_probed_as(const struct sx_listed_node *node, int hardware)
{
    return node->public.hardware == hardware && node->public.probe && !node->known->admin_type;
}

/* Sets each node's hardware, and then mends the subtypes of each. */
static int group_nodes(struct sx_node_registry *registry)
{
    struct sx_listed_node *nodes = registry->listing.nodes,
                          *end = nodes + registry->listing.node_count;
    struct sx_subtype_member *members = NULL;
    bool probed = false;

    for (struct sx_listed_node *at = nodes; at < end; at++) {
        if (at->known)
            at->public.hardware =
                registry->origins.links[registry->catalog.descriptions[at->description].hardware]
                    .root;
        probed |= at->public.probe != NULL;
    }
    if (probed && !SX_NEW(members, registry->listing.node_count))
        return -1;
    for (int hardware = 0; members && hardware < registry->catalog.count; hardware++) {
        int count = 0, next = 0;

        for (const struct sx_listed_node *at = nodes; at < end; at++)
            if (is_probed_as(at, hardware))
                members[count++] = (struct sx_subtype_member){at->public.probe, at->known->subtype};
        sx_subtype_separate(members, count);
        for (const struct sx_listed_node *at = nodes; next < count; at++)
            if (is_probed_as(at, hardware))
                at->known->subtype = members[next++].subtype;
    }
    free(members);
    return 0;
}

static int set_type(struct sx_node_registry *registry, struct sx_listed_node *listed)
{
    const struct sx_known_node *known = listed->known;

    listed->public.type.origin = known->admin_type ? SX_NODE_TYPE_FROM_ADMIN
                                 : known->subtype  ? SX_NODE_TYPE_FROM_PROBE
                                                   : SX_NODE_TYPE_FROM_SLURM;
    listed->public.type.id =
        sx_node_type_refine_id(registry->catalog.items[listed->public.hardware].id,
                               known->admin_type, known->subtype, &registry->catalog.strings);
    return listed->public.type.id ? 0 : -1;
}

/* A sample counts while its node has the GPUs that it had then. */
static void find_gpu_bytes(struct sx_node_registry *registry, struct sx_listed_type *type)
{
    type->gpu_bytes = NAN;
    for (const struct sx_registered_node *at = type->public.first; at; at = at->next) {
        const struct sx_known_node *known = registry->listing.nodes[at->index].known;

        if (known->gpu_origin &&
            sx_node_registry_origin_type(registry, known->gpu_origin) == at->type.id)
            type->gpu_bytes = fmin(type->gpu_bytes, known->gpu_bytes);
    }
}

static int list_nodes(struct sx_node_registry *registry, const struct sx_snapshot *snapshot)
{
    struct sx_listing *listing = &registry->listing;

    clear_listing(registry);
    if (!SX_NEW(listing->nodes, snapshot->node_count))
        return -1;
    listing->node_count = snapshot->node_count;
    for (int i = 0; i < snapshot->node_count; i++)
        if (*snapshot->nodes[i].name && list_node(registry, &snapshot->nodes[i], i) < 0)
            return -1;
    if (sx_origins_link(&registry->origins, &registry->catalog) < 0 || group_nodes(registry) < 0)
        return -1;
    for (int origin = 0; origin < registry->origin_count; origin++)
        if (!resolve(registry, origin))
            return -1;
    for (int i = 0; i < listing->node_count; i++)
        if (listing->nodes[i].known && set_type(registry, &listing->nodes[i]) < 0)
            return -1;
    if (sx_listing_complete(registry, snapshot) < 0)
        return -1;
    for (int i = 0; i < listing->type_ids.count; i++)
        find_gpu_bytes(registry, &listing->types[i]);
    return 0;
}

/* Whether an earlier update has put a type's id in the place of Slurm's description. */
static bool has_type(const struct sx_node_registry *registry, const struct sx_node *node)
{
    const struct sx_strtab *strings = &registry->catalog.strings;
    int number = node->slurm_type ? sx_strtab_find(strings, node->type_id) : -1;

    return number >= 0 && strings->text[number] == node->type_id;
}

int sx_node_registry_update(struct sx_node_registry *registry, struct sx_snapshot *snapshot)
{
    const struct sx_listing *listing = &registry->listing;
    uint64_t hash = SX_HASH_START;

    for (int i = 0; i < snapshot->node_count; i++) {
        struct sx_node *node = &snapshot->nodes[i];

        if (!has_type(registry, node))
            node->slurm_type = node->type_id;
        hash = sx_hash_text(sx_hash_text(hash, node->name), node->slurm_type);
        hash = sx_hash_number(hash, (uint64_t)llrint(1e6 * fmax(node->billing, -1)));
    }

    bool changed = hash != registry->hash || snapshot->node_count != listing->node_count;

    if (changed && list_nodes(registry, snapshot) < 0) {
        clear_listing(registry);
        return -1;
    }
    registry->hash = hash;
    for (int i = 0; i < snapshot->node_count; i++)
        if (listing->nodes[i].known)
            snapshot->nodes[i].type_id = listing->nodes[i].public.type.id;
    return changed;
}

const struct sx_node_type *sx_node_registry_type_of(const struct sx_node_registry *registry,
                                                    const char *node)
{
    const struct sx_known_node *known = find_node(registry, node);

    return known && known->index >= 0 ? &registry->listing.nodes[known->index].public.type : NULL;
}

static struct sx_listed_type *find_type(const struct sx_node_registry *registry, const char *id)
{
    int number = sx_strtab_find(&registry->listing.type_ids, id);

    return number < 0 ? NULL : &registry->listing.types[number];
}

const struct sx_node_type *sx_node_registry_find(const struct sx_node_registry *registry,
                                                 const char *id)
{
    const struct sx_listed_type *type = find_type(registry, id);

    return type ? &type->public.first->type : NULL;
}

int sx_node_registry_type_count(const struct sx_node_registry *registry)
{
    return registry->listing.type_ids.count;
}

const struct sx_registered_node *sx_node_registry_first(const struct sx_node_registry *registry,
                                                        int type)
{
    return registry->listing.types[type].public.first;
}

const struct sx_registered_type *sx_node_registry_type(const struct sx_node_registry *registry,
                                                       int type)
{
    return &registry->listing.types[type].public;
}

const struct sx_node_sets *sx_node_registry_sets(const struct sx_node_registry *registry)
{
    return &registry->listing.sets;
}

bool sx_node_registry_uses(const struct sx_node_registry *registry, const struct sx_type_rule *rule)
{
    for (int i = 0; i < registry->listing.node_count; i++) {
        const struct sx_listed_node *node = &registry->listing.nodes[i];

        if (node->known &&
            (rule->nodes ? node->known->admin_type == rule->name : node->price_rule == rule))
            return true;
    }
    return false;
}

/* Up to max other probed nodes of a listed node's hardware, from the next one on. The caller frees
 * them. NULL means ENOMEM. */
static struct sx_subtype_member *peers_of(const struct sx_listing *listing, int index, int max,
                                          int *count)
{
    struct sx_subtype_member *peers = SX_NEW(peers, max);

    *count = 0;
    for (int step = 1; peers && *count < max && step < listing->node_count; step++) {
        const struct sx_listed_node *peer = &listing->nodes[(index + step) % listing->node_count];

        if (is_probed_as(peer, listing->nodes[index].public.hardware))
            peers[(*count)++] =
                (struct sx_subtype_member){peer->public.probe, peer->known->subtype};
    }
    return peers;
}

int sx_node_registry_choose_subtype(const struct sx_node_registry *registry,
                                    const struct sx_probe *probe, struct sx_error *err)
{
    const struct sx_known_node *node = find_node(registry, probe->node);
    struct sx_subtype_member *peers;
    int count;

    if (registry->listing.node_count == 0)
        return sx_fail(err, EAGAIN, "slurmctld has not told sextantd of its nodes yet");
    if (!node || node->index < 0)
        return sx_fail(err, ENOENT, "Slurm has no node '%.100s'; name it with --node", probe->node);
    if (!(peers = peers_of(&registry->listing, node->index, registry->listing.node_count, &count)))
        return sx_fail_memory(err);

    int subtype = sx_subtype_choose((struct sx_subtype_member){probe, node->subtype}, peers, count);

    free(peers);
    return subtype;
}

struct sx_probe_shortfall sx_node_registry_shortfall(const struct sx_node_registry *registry,
                                                     const struct sx_registered_node *node)
{
    struct sx_probe_shortfall shortfall = {0};
    int count;
    struct sx_subtype_member *peers =
        node->probe ? peers_of(&registry->listing, node->index, MAX_COMPARED_PEERS, &count) : NULL;

    if (peers)
        shortfall = sx_subtype_shortfall(node->probe, peers, count);
    free(peers);
    return shortfall;
}

int sx_node_registry_set_probe(struct sx_node_registry *registry, const struct sx_probe *probe,
                               int subtype)
{
    struct sx_known_node *node = find_or_add_node(registry, probe->node);
    const char *cpu_model = sx_strtab_intern(&registry->catalog.strings, probe->cpu_model);

    if (!node || !cpu_model)
        return -1;
    node->probe = *probe;
    node->probe.node = node->name;
    node->probe.cpu_model = cpu_model;
    node->probed = true;
    node->subtype = subtype;
    if (node->index >= 0)
        registry->listing.nodes[node->index].public.probe = &node->probe;
    registry->hash = 0;
    return 0;
}

int sx_node_registry_set_gpu_bytes(struct sx_node_registry *registry, const char *node,
                                   const char *slurm_id, double bytes)
{
    struct sx_run_type run_type = sx_node_registry_run_type(registry, node, slurm_id);
    struct sx_known_node *known = run_type.id ? find_or_add_node(registry, node) : NULL;

    if (!known)
        return -1;
    if (known->gpu_bytes == bytes && known->gpu_origin == run_type.origin)
        return 0;
    known->gpu_bytes = bytes;
    known->gpu_origin = run_type.origin;

    struct sx_listed_type *type = find_type(registry, run_type.id);

    if (type)
        find_gpu_bytes(registry, type);
    return 0;
}

double sx_node_registry_gpu_bytes(const struct sx_node_registry *registry,
                                  const struct sx_node_set *set)
{
    const struct sx_node_type *type = &set->type;
    struct sx_token model;

    if (sx_node_type_gpu_model(type, &model) != 1)
        return NAN;

    double bytes = sx_type_config_gpu_bytes(registry->config, sx_token_of(type->label));

    bytes = isnan(bytes) ? sx_type_config_gpu_bytes(registry->config, model) : bytes;
    return isnan(bytes) ? find_type(registry, type->id)->gpu_bytes : bytes;
}
