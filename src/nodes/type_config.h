#ifndef SEXTANT_NODES_TYPE_CONFIG_H
#define SEXTANT_NODES_TYPE_CONFIG_H

#include "common/error.h"
#include "common/strtab.h"
#include "common/token.h"

/* What the admin says of node types in sextant.conf: price.NAME, type.NAME, gpu_memory.NAME and
 * ignore_features. Starts zeroed. */
struct sx_type_config {
    const char *ignored_features; /* patterns, or NULL; not owned */
    struct sx_type_rule {
        const char *name;
        const char *nodes; /* a type's host list; NULL for a price */
        double price;
    } * rules;
    int count;
    struct sx_gpu_rule {
        const char *name;
        double bytes;
    } * gpus;
    int gpu_count;
    struct sx_strtab strings;
};

/* These take a line's NAME and its value. They return 0, or -1 (EINVAL, ENOMEM). */
int sx_type_config_add_price(struct sx_type_config *config, const char *name, const char *value,
                             struct sx_error *err);
int sx_type_config_add_type(struct sx_type_config *config, const char *name, const char *value,
                            struct sx_error *err);
int sx_type_config_add_gpu_memory(struct sx_type_config *config, const char *name,
                                  const char *value, struct sx_error *err);
void sx_type_config_clear(struct sx_type_config *config);

/* The members of a struct sx_config_extras that read those lines into config. It is no function, as
 * this folder does not link with proto. */
#define SX_TYPE_CONFIG_EXTRAS(config)                                                              \
    .add_price = sx_type_config_add_price, .add_type = sx_type_config_add_type,                    \
    .add_gpu_memory = sx_type_config_add_gpu_memory, .types = (config)

/* The name of the first type that lists the node, or NULL. */
const char *sx_type_config_type_of(const struct sx_type_config *config, const char *node);

/* The first price whose name, in any case, is in the comma-separated list; or NULL. */
const struct sx_type_rule *sx_type_config_price_of(const struct sx_type_config *config,
                                                   const char *names);

/* The memory that is set for a GPU of that name, in any case; or NaN. */
double sx_type_config_gpu_bytes(const struct sx_type_config *config, struct sx_token name);

#endif
