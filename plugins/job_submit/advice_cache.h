#ifndef SEXTANT_JOB_SUBMIT_ADVICE_CACHE_H
#define SEXTANT_JOB_SUBMIT_ADVICE_CACHE_H

#include "advice/kind_profile.h"
#include "advice/node_group.h"
#include "proto/config.h"

/* The daemon's settings, node groups and profiles. A thread of its own polls for them, so that no
 * submission waits for the daemon. */
struct sx_advice_cache {
    enum sx_submit_mode mode;
    enum sx_aim aim;
    bool always_print;
    int max_explorations; /* for each kind */
    struct sx_node_group *groups;
    int group_count;
};

/* owner is the plugin's name, for the log. */
void sx_advice_cache_start(const char *owner);
void sx_advice_cache_stop(void);

/* NULL, and no lock, if the daemon is silent, paused or in shadow mode. */
struct sx_advice_cache *sx_advice_cache_lock(void);
void sx_advice_cache_unlock(void);

/* It needs the lock. The profile, which may be NULL, lasts until that is released. */
struct sx_kind_profile *sx_advice_cache_find(struct sx_profile_key key);

/* Tells the daemon what a job asks for, whose id is first_id or a later one. It takes the lock. */
void sx_advice_cache_report_request(struct sx_profile_key key, uint32_t first_id,
                                    const struct sx_job_request *request);

#endif
