#ifndef SEXTANT_RULING_H
#define SEXTANT_RULING_H

#include "common/conf.h"
#include "counsel/berth.h"
#include "counsel/dossier.h"

/* Weighs the berths for one job. It allocates nothing and takes microseconds, as it runs under
 * slurmctld's locks. doc/advice.md describes the method. */

struct sx_option {
    const struct sx_berth *berth;
    struct sx_showing showing;
    bool allowed;  /* the job's request can be met there; otherwise wait and cost are NaN */
    bool possible; /* or it could, if the nodes that are down came back */
    bool in_time;  /* it should meet the deadline and the time limit */
    double wait, cost;
};

enum sx_match {
    SX_MATCH_NONE,
    SX_MATCH_SIMILAR,
    SX_MATCH_EXACT, /* the very same work has run */
};

struct sx_ruling {
    const struct sx_dossier *dossier;
    const struct sx_wish *wish;
    enum sx_aim aim; /* the soonest, if the cheapest was wanted and nothing has a price */
    struct sx_option options[SX_MOST_BERTHS];
    int count;
    const struct sx_option *best; /* or NULL if the job fits no berth, or nothing is known */
    bool matters;                 /* another berth that the job might get is clearly worse */
    bool sure;                    /* the job can surely use the best, so that may be named */
    enum sx_match evidence;
    bool strong; /* the very same work has completed often enough for a lower limit */
};

/* The ruling points into all that it is given. */
void sx_ruling_make(struct sx_ruling *ruling, const struct sx_dossier *dossier,
                    const struct sx_berth *berths, int count, const struct sx_wish *wish,
                    enum sx_aim aim);

/* Whether the job could be sent there. */
typedef bool sx_reachable(const struct sx_ruling *ruling, const struct sx_option *option,
                          void *context);

/* Of the options that are reachable (all, if that is NULL): the best; and the untried one with
 * the greatest expected improvement on the ruling's best, if that is worth a run. Either may be
 * NULL. */
const struct sx_option *sx_ruling_best(const struct sx_ruling *ruling, sx_reachable *reachable,
                                       void *context);
const struct sx_option *sx_ruling_trial(const struct sx_ruling *ruling, sx_reachable *reachable,
                                        void *context);

/* Whether the job would gain more than noise by running on one option and not on the other. */
bool sx_ruling_beats(const struct sx_ruling *ruling, const struct sx_option *one,
                     const struct sx_option *other);

/* For each option, the probability that it is truly the best. */
void sx_ruling_chances(const struct sx_ruling *ruling, double *chances);

/* Writes the fewest features, joined by &, that tell the option's type from every other that the
 * job may use. False if there are none. */
bool sx_ruling_features(const struct sx_ruling *ruling, const struct sx_option *option, char *text,
                        size_t size);

/* Likewise, the first of the job's partitions that has no other type. */
bool sx_ruling_partition(const struct sx_ruling *ruling, const struct sx_option *option,
                         struct sx_item *partition);

#endif
