#ifndef SEXTANT_TRACK_H
#define SEXTANT_TRACK_H

#include "common/table.h"
#include "predict/view.h"

/* Each kind's track record: its recent samples, and the fits that were made of them. */

struct sx_track {
    UT_hash_handle hh;
    struct {
        int64_t uid, kind;
    } key;
    struct sx_sample *samples; /* in the order in which they ended */
    struct sx_desk *desk;      /* its views, or NULL */
    long learned;              /* rises with each sample */
    int count;
    short seat;     /* among the pool's witnesses, from 1; or 0 */
    bool travelled; /* it has run on more than one type */
    bool opaque;    /* only its name is known, so two jobs of a variant may be unlike work */
};

/* Starts zeroed. Only the kinds that were last asked about keep their views. */
struct sx_tracks {
    struct sx_track *table;
    struct sx_desk *desks; /* the least recently used first */
    size_t bytes;          /* of those */
    long fits;             /* that were ever made */
};

void sx_tracks_clear(struct sx_tracks *all);

struct sx_track *sx_tracks_find(const struct sx_tracks *all, int64_t uid, int64_t kind);

/* Adds the sample, and the kind if it is new. NULL means ENOMEM. */
struct sx_track *sx_tracks_add(struct sx_tracks *all, int64_t uid, int64_t kind,
                               struct sx_sample sample);

void sx_tracks_remove(struct sx_tracks *all, struct sx_track *track);

/* Keeps so many of the latest samples: at least one, and no more than it has. */
void sx_track_trim(struct sx_track *track, int keep);

/* Whether so little was learned since then that working it out again is not worth the time. */
bool sx_track_is_as_at(const struct sx_track *track, long learned);

/* The kind's views, fresh enough for a task of this variant. They last until the next call. epoch
 * is the pool's. NULL means ENOMEM. */
struct sx_views *sx_tracks_views(struct sx_tracks *all, struct sx_track *track, int64_t variant,
                                 const struct sx_setting *setting, long epoch);

#endif
