#ifndef SEXTANT_ADVICE_KIND_PROFILE_H
#define SEXTANT_ADVICE_KIND_PROFILE_H

#include <stdint.h>

#include "common/fields.h"
#include "job/class.h"

/* What a kind of job has shown, worked out beforehand so that sbatch need not wait for it. */

/* A run time in seconds, or a peak of memory on one node in bytes. NaN is unknown. */
struct sx_profile_quantiles {
    double p50, p90;
    double upper; /* covers p90 and each task of the latest submissions, with no margin */
    double
        worst_case; /* also covers each earlier run, and the doubt about a type that is untried */
};

/* How an amount grows with the input: its exponent above the dossier's size, and below it. */
struct sx_size_exponent {
    double above, below;
};

struct sx_type_estimate {
    int64_t type; /* see struct sx_node_group */
    int runs;     /* on this type */
    struct sx_profile_quantiles time, memory;
    double log_se;  /* the standard deviation of the logarithm of time.p50 */
    bool measured;  /* the work has completed on this type, with an input of this size */
    bool exploring; /* the plugin has sent a job to try it, since this was worked out */
};

struct sx_profile_key {
    int64_t uid, kind;
    int64_t exact_hash; /* or 0 for all of the kind's */
};

enum {
    SX_STRONG_REPEATS = 3, /* of the very same work, from which a limit may be lowered */
    SX_MAX_REPEAT_RANGES = 8,
    SX_MAX_PROFILE_RUNS = 4096, /* that a dossier is worked out from */
};

/* Array indexes that have run, and how often each has completed, up to SX_STRONG_REPEATS. A plain
 * job's index is -1. */
struct sx_repeat_range {
    int first, last, step, repeats;
};

struct sx_kind_profile {
    struct sx_profile_key key;
    int class; /* an enum sx_job_class */
    int runs;  /* of those that were looked at, the ones that ran to their end or their limit */
    int explorations;   /* that the kind has spent */
    double input_bytes; /* the input that the amounts are for, or NaN */
    struct sx_size_exponent time_exponent, memory_exponent;
    struct sx_type_estimate *estimates;
    int count;

    int nodes;                           /* the most that a run had */
    int burst;                           /* see sx_evidence_burst() */
    double time_hit_s, memory_hit_bytes; /* the highest limits at which a run was stopped, or NaN */
    double failed_peak_bytes;            /* the memory of a recent run that failed, or NaN */
    struct sx_repeat_range ranges[SX_MAX_REPEAT_RANGES]; /* none without a variant */
    int range_count;
    bool erratic; /* on one type its times differ widely, so its runs are not alike after all */
};

/* The showing on a type, for an input of that size, which may be NaN. False if there is none. */
bool sx_kind_profile_find(const struct sx_kind_profile *profile, int64_t type, double size,
                          struct sx_type_estimate *estimate);

/* Whether it tells nothing. */
bool sx_kind_profile_is_empty(const struct sx_kind_profile *profile);

/* Whether two inputs are as large as each other, or both unknown. */
bool sx_kind_profile_same_size(double one, double other);

/* How often each of these array indexes has completed, at the least; -1 if one has never run. */
int sx_kind_profile_repeats(const struct sx_kind_profile *profile, const char *indexes);

/* The reader returns 0, or -1 (ENOMEM, EINVAL). The caller frees the showings in either case. */
void sx_kind_profile_write(const struct sx_kind_profile *profile, json_object *object);
int sx_kind_profile_read(struct sx_kind_profile *profile, const json_object *object);

#endif
