#include "nodes/node_sets.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "nodes/name_tally.h"
#include "nodes/registry.h"

/* A set for each hardware and partition, before equal ones are dropped. */
struct partition_sets {
    struct sx_strtab keys;
    struct sx_node_sets sets; /* by the number of the key */
};

struct set_key {
    char text[SX_MAX_TYPE_ID + 16];
};

static struct set_key key_of(const struct sx_registered_node *node, struct sx_token partition)
{
    struct set_key key;

    snprintf(key.text, sizeof(key.text), "%d,%.*s", node->hardware, partition.length,
             partition.text);
    return key;
}

static int add_node(struct partition_sets *all, const struct sx_registered_node *node,
                    struct sx_token partition)
{
    int number = sx_strtab_add(&all->keys, key_of(node, partition).text);

    if (number < 0 || (number == all->sets.count && !SX_PUSH(all->sets.items, all->sets.count)))
        return -1;

    struct sx_node_set *set = &all->sets.items[number];

    if (set->count > 0 && set->nodes[set->count - 1] == node)
        return 0;
    if (!sx_array_push(&set->nodes, &set->count, sizeof(const struct sx_registered_node *)))
        return -1;
    set->nodes[set->count - 1] = node;
    return 0;
}

static int describe(struct sx_node_set *set, struct sx_strtab *strings)
{
    struct sx_name_tally features = {0}, partitions = {0};

    set->type = set->nodes[0]->type;
    for (int i = 0; i < set->count; i++) {
        sx_name_tally_add(&features, set->nodes[i]->type.features);
        sx_name_tally_add(&partitions, set->nodes[i]->type.partitions);
        set->type.price = fmax(set->type.price, set->nodes[i]->type.price);
    }
    set->type.features = sx_name_tally_list(&features, SX_NAMES_OF_ALL, strings);
    set->other_features = sx_name_tally_list(&features, SX_NAMES_OF_SOME, strings);
    set->type.partitions = sx_name_tally_list(&partitions, SX_NAMES_OF_ALL, strings);
    sx_name_tally_clear(&features);
    sx_name_tally_clear(&partitions);
    return set->type.features && set->other_features && set->type.partitions ? 0 : -1;
}

/* Each partition that has all its nodes has either more, or the very same. Returns 1, 0 if an
 * earlier set is the same, or -1 (ENOMEM). */
static int compare_with_others(const struct partition_sets *all, int number,
                               struct sx_strtab *strings)
{
    struct sx_node_set *set = &all->sets.items[number];
    const char *partitions = set->type.partitions;
    char wider[SX_MAX_TYPE_ID] = "";

    for (struct sx_token name; sx_token_next(&partitions, ",", &name);) {
        int other = sx_strtab_find(&all->keys, key_of(set->nodes[0], name).text);

        if (all->sets.items[other].count > set->count)
            sx_token_append(wider, sizeof(wider), ",", name);
        else if (other < number)
            return 0;
    }
    return (set->wider_partitions = sx_strtab_intern(strings, wider)) ? 1 : -1;
}

int sx_node_sets_add_type(struct sx_node_sets *sets, const struct sx_registered_node *first,
                          struct sx_strtab *strings)
{
    struct partition_sets all = {0};
    int rc = 0;

    for (const struct sx_registered_node *node = first; rc == 0 && node; node = node->next) {
        const char *partitions = node->type.partitions;

        if (!*partitions)
            rc = add_node(&all, node, (struct sx_token){"", 0});
        for (struct sx_token name; rc == 0 && sx_token_next(&partitions, ",", &name);)
            rc = add_node(&all, node, name);
    }
    for (int i = 0; rc >= 0 && i < all.sets.count; i++) {
        if ((rc = describe(&all.sets.items[i], strings)) < 0 ||
            (rc = compare_with_others(&all, i, strings)) <= 0)
            continue;
        if (!SX_PUSH(sets->items, sets->count)) {
            rc = -1;
            break;
        }
        sets->items[sets->count - 1] = all.sets.items[i];
        all.sets.items[i].nodes = NULL;
    }
    sx_strtab_clear(&all.keys);
    sx_node_sets_clear(&all.sets);
    return rc < 0 ? -1 : 0;
}

void sx_node_sets_clear(struct sx_node_sets *sets)
{
    for (int i = 0; i < sets->count; i++)
        free(sets->items[i].nodes);
    free(sets->items);
    *sets = (struct sx_node_sets){0};
}
