#ifndef SEXTANT_POOL_H
#define SEXTANT_POOL_H

#include "predict/track.h"

/* Works out the node types' effects from the kinds that have run on more than one. The most
 * recently active of those are its witnesses. No one user can outvote the others. */

enum {
    SX_WITNESSES = 512
};

struct sx_witness {
    struct sx_track *track;
    int64_t uid;
    long called;    /* the pool's calls, when it last ran */
    long testified; /* the track's learned, when the evidence was taken */
    struct sx_evidence *evidence;
    int evidence_count;
};

/* Starts zeroed, but for the priors. */
struct sx_pool {
    const struct sx_priors *priors;
    struct sx_belief *types; /* by type: the effect on a kind that has not been there */
    struct sx_belief *told;  /* by type: the same with one user's hearsay */
    double *at_epoch;        /* by type: the effect's mean when the epoch began */
    int type_count;
    long epoch; /* rises when the beliefs have moved */
    struct sx_witness witnesses[SX_WITNESSES];
    int witness_count;
    long calls;
    long news; /* calls since the votes were counted; what cannot wait counts as many */
    struct sx_hearsay *hearsay;
};

void sx_pool_clear(struct sx_pool *pool);

/* Makes room for types up to this one. Returns 0, or -1 (ENOMEM). */
int sx_pool_cover(struct sx_pool *pool, int type);

/* The kind's samples have changed; or it is about to be removed. */
void sx_pool_call(struct sx_pool *pool, struct sx_track *track);
void sx_pool_dismiss(struct sx_pool *pool, struct sx_track *track);

/* Brings the beliefs up to date. */
void sx_pool_update(struct sx_pool *pool, struct sx_tracks *tracks);

/* Whether any kind has run on this type and on another. */
bool sx_pool_compares(const struct sx_pool *pool, int type);

/* See sx_model_hearsay(). */
int sx_pool_hearsay(struct sx_pool *pool, int64_t uid, int type, double effect);

/* For this user's fits. It lasts until the pool's next call. */
struct sx_setting sx_pool_setting(struct sx_pool *pool, int64_t uid);

#endif
