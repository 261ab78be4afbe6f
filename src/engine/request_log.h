#ifndef SEXTANT_ENGINE_REQUEST_LOG_H
#define SEXTANT_ENGINE_REQUEST_LOG_H

#include "advice/kind_profile.h"

/* What the latest jobs asked for, as the job_submit plugin read it. Neither the history nor a
 * snapshot tells a job's constraint, its signal or the form of its memory option. Starts zeroed. */

enum {
    SX_MAX_LOGGED_REQUESTS = 16384
};

struct sx_request_log {
    struct sx_request_log_entry {
        int64_t uid, exact_hash;
        int64_t first_id; /* the plugin cannot know the job's id, which is this or a later one */
        char *request;    /* as JSON, or NULL if it was too long */
    } entries[SX_MAX_LOGGED_REQUESTS]; /* a ring */
    int next;
};

/* Takes the plugin's list. The oldest entries make room. */
void sx_request_log_add(struct sx_request_log *log, const json_object *list);

/* The request of the job with this key and id, for sx_job_request_read(); or NULL. The caller owns
 * it. */
json_object *sx_request_log_find(const struct sx_request_log *log, struct sx_profile_key key,
                                 int64_t id);

void sx_request_log_clear(struct sx_request_log *log);

#endif
