#ifndef SEXTANT_NODES_TYPES_H
#define SEXTANT_NODES_TYPES_H

#include "common/strtab.h"
#include "nodes/probe.h"

/* Telling node types apart, naming them, and ranking them. */

/* A probed node, and the part of Slurm's type that it is in. Part 0 also has the unprobed nodes. */
struct sx_probed_node {
    const struct sx_probe *probe;
    int part;
};

/* The part for a newly probed node, given the other probed nodes of its type: that of the peer that
 * is most like it, or a new one if all are clearly unlike it. It leaves its old part only if it
 * must, or was alone there. */
int sx_types_part(struct sx_probed_node node, const struct sx_probed_node *peers, int count);

/* The text of a type as the plugins describe it: its fields, with a bar between them. */
enum sx_type_field {
    SX_TYPE_FEATURES,
    SX_TYPE_CPUS,
    SX_TYPE_MEMORY,
    SX_TYPE_GRES,
    SX_TYPE_PARTITIONS,
};

/* Returned by value. */
struct sx_type_text {
    char text[512];
};

struct sx_type_text sx_types_field(const char *described, enum sx_type_field field);

/* Gives each of the distinct described types the plainest label that tells it from the others, and
 * is not in taken. The labels are added to taken, and point into it. Returns 0, or -1 (ENOMEM). */
int sx_types_label(const struct sx_strtab *described, struct sx_strtab *taken, const char **labels);

enum sx_level {
    SX_LEVEL_UNKNOWN,
    SX_LEVEL_LOW,
    SX_LEVEL_MEDIUM,
    SX_LEVEL_HIGH,
};

/* By level; NULL for the unknown one. */
extern const char *const sx_level_names[];

/* Low in the first quarter of the range, high in the last, and otherwise medium, which is also the
 * level of all if they are within a tenth of each other. */
enum sx_level sx_level_of(double value, double least, double most);

#endif
