#ifndef SEXTANT_SEXTANTD_ADVICE_REQUESTS_H
#define SEXTANT_SEXTANTD_ADVICE_REQUESTS_H

#include "advice/node_group.h"
#include "advice/kind_profile.h"

/* What the latest jobs asked for, as the job_submit plugin read it. Neither the history nor a
 * snapshot tells a job's constraint, its signal or the form of its memory option. Starts zeroed. */

enum {
    SX_MAX_LOGGED_REQUESTS = 16384
};

struct sx_request_log {
    struct sx_request_log_entry {
        int64_t uid, exact_hash;
        int64_t first_id; /* the job's id is this or a later one */
        char *wish;       /* as JSON, or NULL if it was too long */
    } items[SX_MAX_LOGGED_REQUESTS];
    int next;
};

/* Takes the plugin's list. The oldest make room. */
void sx_request_log_add(struct sx_request_log *requests, const json_object *list);

/* The wish of the job with this key and id, or NULL. The caller owns it. */
json_object *sx_request_log_find(const struct sx_request_log *requests, struct sx_profile_key key,
                                 int64_t id);

void sx_request_log_clear(struct sx_request_log *requests);

#endif
