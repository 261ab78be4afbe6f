#ifndef SEXTANT_ENGINE_PROFILE_FEED_H
#define SEXTANT_ENGINE_PROFILE_FEED_H

#include "advice/kind_profile.h"
#include "engine/node_groups.h"

/* Tracks what the job_submit plugin's cache lacks: the node groups, and the dirty profiles, whose
 * runs have changed. Starts zeroed. */
struct sx_profile_feed {
    struct sx_dirty_profile *dirty;
    int64_t cursor;      /* in the table of runs */
    uint64_t types_hash; /* of the groups that the plugin has */
    int64_t cycle;       /* the same */
};

void sx_profile_feed_clear(struct sx_profile_feed *feed);

/* The plugin may have missed an answer, so all is to be sent again. */
void sx_profile_feed_resync(struct sx_profile_feed *feed);

/* More is known of this job's runs than when they were stored. */
void sx_profile_feed_touch(struct sx_profile_feed *feed, struct sx_engine *engine, int64_t job);

/* Marks the profiles of new runs as dirty, and all if the groups' types have changed. Returns 1 if
 * the groups are to be sent, 0 if not, or -1. */
int sx_profile_feed_poll(struct sx_profile_feed *feed, struct sx_engine *engine,
                         const struct sx_node_groups *groups, struct sx_error *err);

/* Takes the key of the profile that became dirty last. False if there is none. */
bool sx_profile_feed_next(struct sx_profile_feed *feed, struct sx_profile_key *key);

#endif
