#ifndef SEXTANT_ENGINE_JOB_ADVICE_H
#define SEXTANT_ENGINE_JOB_ADVICE_H

#include "advice/ranking.h"
#include "engine/config_search.h"
#include "engine/profile_builder.h"

/* The advice for one job or script, as `sextant advise` and `sextant predict` show it. Failures
 * return -1, and fill err. */
struct sx_job_advice {
    /* The caller sets these, and zeroes the rest. For a job that has been submitted, it sets the id
     * and an empty request, perhaps with a deadline and an input's size. */
    int64_t id; /* 0 for a script */
    struct sx_profile_key key;
    int64_t name_hash;
    struct sx_job_request request;
    const char *inputs_text; /* a script's, as job/input_set.h has it; or NULL */

    int64_t inputs; /* the key of a job's */
    struct sx_node_groups groups;
    struct sx_profile_builder *builder;
    struct sx_config_search *search;
    struct sx_kind_profile profile; /* the builder's, with the search's scaling */
    json_object *logged;            /* that the request points into, or NULL */
    struct sx_ranking ranking;
};

/* Finds the job, if it is the owner's or owner is negative (ENOENT), and starts on the profile that
 * the plugin would use for it. The caller then takes the builder through its other two steps.
 * Clear the advice in either case. */
int sx_job_advice_prepare(struct sx_job_advice *advice, struct sx_engine *engine,
                          const struct sx_node_groups *groups, const struct sx_request_log *log,
                          int64_t owner, struct sx_error *err);

/* Starts the optimiser's search, once the profile is built. */
int sx_job_advice_search(struct sx_job_advice *advice, struct sx_engine *engine,
                         struct sx_error *err);

/* Runs that search, if there is one, and makes the ranking. It does not touch the engine. */
int sx_job_advice_rank(struct sx_job_advice *advice, enum sx_aim aim, struct sx_error *err);

void sx_job_advice_clear(struct sx_job_advice *advice);

#endif
