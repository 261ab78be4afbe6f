#ifndef SEXTANT_TRACK_H
#define SEXTANT_TRACK_H

#include "common/table.h"
#include "predict/study.h"

/* Each kind's track record: its recent samples, and the fits that were made of them. */

/* A fit that was made for a variant, one of its runs, and tasks with or without a size. */
struct sx_view {
    int64_t variant;
    uint32_t run;
    bool sized;
    struct sx_study study;
    int samples;
    uint32_t only_run;   /* if all its samples are of one array */
    long learned, epoch; /* the kind's and the pool's, when it was made */
};

struct sx_track {
    UT_hash_handle hh;
    struct {
        int64_t uid, kind;
    } key;
    struct sx_sample *samples; /* oldest first */
    struct sx_desk *desk;      /* its views, or NULL */
    long learned;              /* rises with each sample */
    int count;
    short seat;     /* among the pool's witnesses, from 1; or 0 */
    bool travelled; /* it has run on more than one type */
};

/* Starts zeroed. Only the kinds that were last asked about keep their views. */
struct sx_tracks {
    struct sx_track *table;
    struct sx_desk **desks;
    int desk_count, next_desk;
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

/* The fit for tasks like this one, which lasts until the next call. NULL means ENOMEM. */
const struct sx_view *sx_tracks_view(struct sx_tracks *all, struct sx_track *track,
                                     const struct sx_sample *task, struct sx_setting setting,
                                     long epoch);

#endif
