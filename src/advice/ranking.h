#ifndef SEXTANT_ADVICE_RANKING_H
#define SEXTANT_ADVICE_RANKING_H

#include "proto/config.h"
#include "advice/node_group.h"
#include "advice/kind_profile.h"

/* Weighs the berths for one job. It allocates nothing and takes microseconds, as it runs under
 * slurmctld's locks. doc/advice.md describes the method. */

struct sx_candidate {
    const struct sx_node_group *group;
    struct sx_type_estimate estimate;
    bool allowed;  /* the job's request can be met there; otherwise wait and cost are NaN */
    bool possible; /* or it could, if the nodes that are down came back */
    bool in_time;  /* it should meet the deadline and the time limit */
    double wait_s, cost;
};

enum sx_match {
    SX_MATCH_NONE,
    SX_MATCH_SIMILAR,
    SX_MATCH_EXACT, /* the very same work has run */
};

struct sx_ranking {
    const struct sx_kind_profile *profile;
    const struct sx_job_request *request;
    enum sx_aim aim; /* the soonest, if the cheapest was wanted and nothing has a price */
    struct sx_candidate candidates[SX_MAX_NODE_GROUPS];
    int count;
    const struct sx_candidate *best; /* or NULL if the job fits no berth, or nothing is known */
    bool significant;                /* another berth that the job might get is clearly worse */
    bool best_is_usable;             /* the job can surely use the best, so that may be named */
    enum sx_match evidence;
    bool strong; /* the very same work has completed often enough for a lower limit */
};

/* The ruling points into all that it is given. */
void sx_ranking_make(struct sx_ranking *ranking, const struct sx_kind_profile *profile,
                     const struct sx_node_group *groups, int count,
                     const struct sx_job_request *request, enum sx_aim aim);

/* Whether the job could be sent there. */
typedef bool sx_candidate_filter(const struct sx_ranking *ranking,
                                 const struct sx_candidate *option, void *context);

/* Of the options that are reachable (all, if that is NULL): the best; and the untried one with
 * the greatest expected improvement on the ruling's best, if that is worth a run. Either may be
 * NULL. */
const struct sx_candidate *sx_ranking_best(const struct sx_ranking *ranking,
                                           sx_candidate_filter *reachable, void *context);
const struct sx_candidate *sx_ranking_explore(const struct sx_ranking *ranking,
                                              sx_candidate_filter *reachable, void *context);

/* Whether the job would gain more than noise by running on one option and not on the other. */
bool sx_ranking_beats(const struct sx_ranking *ranking, const struct sx_candidate *one,
                      const struct sx_candidate *other);

/* For each option, the probability that it is truly the best. */
void sx_ranking_chances(const struct sx_ranking *ranking, double *chances);

/* Writes the fewest features, joined by &, that tell the option's type from every other that the
 * job may use. False if there are none. */
bool sx_ranking_features(const struct sx_ranking *ranking, const struct sx_candidate *option,
                         char *text, size_t size);

/* Likewise, the first of the job's partitions that has no other type. */
bool sx_ranking_partition(const struct sx_ranking *ranking, const struct sx_candidate *option,
                          struct sx_token *partition);

#endif
