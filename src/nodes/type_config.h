#ifndef SEXTANT_NODES_TYPE_CONFIG_H
#define SEXTANT_NODES_TYPE_CONFIG_H

#include <stdbool.h>

#include "common/error.h"
#include "common/strtab.h"

/* What the admin says of node types in sextant.conf: price.NAME and type.NAME. Starts zeroed. */
struct sx_type_config {
    struct sx_type_rule {
        const char *name;
        const char *nodes; /* of a type; NULL for a price */
        double price;
    } * items;
    int count;
    struct sx_strtab strings;
};

/* An empty path is a file with no rules. Returns 0, or -1 with the file and line in err. Clear the
 * rules in either case. */
int sx_type_config_load(struct sx_type_config *rules, const char *path, struct sx_error *err);
void sx_type_config_clear(struct sx_type_config *rules);

/* The name of the first type that lists the node, or NULL. */
const char *sx_type_config_type(const struct sx_type_config *rules, const char *node);

/* The number of the first price whose name is in the list, which has commas; or -1. */
int sx_type_config_price(const struct sx_type_config *rules, const char *names);

/* Whether a list as Slurm writes it, such as "a[01-04,7],b1", names the node. */
bool sx_type_config_lists(const char *list, const char *node);

#endif
