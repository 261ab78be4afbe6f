#ifndef SEXTANT_TERRAIN_H
#define SEXTANT_TERRAIN_H

#include "advise/advise.h"

/* The configurations as the methods see them, and what each workload has shown on them. */

/* All are logarithms, less their mean over the candidates. */
enum sx_trait {
    SX_TRAIT_CPUS, /* of the whole cluster */
    SX_TRAIT_MEMORY,
    SX_TRAIT_RATIO, /* memory over CPUs */
    SX_TRAIT_SPEED,
    SX_TRAIT_NODE, /* a node's CPUs */
    SX_TRAIT_DISK, /* these are for each CPU */
    SX_TRAIT_NET,
    SX_TRAIT_SPACE,
    SX_TRAITS
};

struct sx_spot {
    struct sx_setup setup;
    double trait[SX_TRAITS]; /* what is unknown of a type is taken as typical */
    double log_price;        /* of a second; free nodes count as very cheap */
    bool tried;
};

/* A workload's runs on one spot. */
struct sx_sighting {
    int spot;
    double log_time; /* the mean of those that completed; otherwise of the longest failure */
    int completed, failed;
};

/* One workload, at one size of input. */
struct sx_career {
    int workload;
    double input_gib;
    struct sx_sighting *sightings;
    int count;
};

/* Starts zeroed. */
struct sx_terrain {
    const struct sx_quest *quest;
    struct sx_spot *spots; /* the candidates, and then other setups that have run */
    int spot_count;
    struct sx_career own, *peers;
    int peer_count;
};

/* Of a long history it takes the latest runs. Returns 0, or -1 (ENOMEM). */
int sx_terrain_survey(struct sx_terrain *terrain, const struct sx_quest *quest,
                      struct sx_error *err);
void sx_terrain_clear(struct sx_terrain *terrain);

/* Whether it is a run of the quest's workload, on the same size of input. */
bool sx_terrain_is_own(const struct sx_terrain *terrain, const struct sx_trial *trial);

#endif
