#ifndef SEXTANT_DOSSIER_H
#define SEXTANT_DOSSIER_H

#include <stdint.h>

#include "common/record.h"

/* What a kind of job has shown, worked out beforehand so that sbatch need not wait for it. */

/* A run time in seconds, or a peak of memory on one node in bytes. NaN is unknown. */
struct sx_amount {
    double p50, p90;
    double need; /* covers p90 and each task of the latest submissions, with no margin */
    double most; /* also covers each earlier run, and the doubt about a type that is untried */
};

/* How an amount grows with the input: its exponent above the dossier's size, and below it. */
struct sx_growth {
    double above, below;
};

struct sx_showing {
    int64_t type; /* see struct sx_berth */
    int runs;     /* on this type */
    struct sx_amount time, memory;
    double doubt;  /* the standard deviation of the logarithm of time.p50 */
    bool measured; /* the work has completed on this type, with an input of this size */
    bool on_trial; /* the plugin has sent a job to try it, since this was worked out */
};

struct sx_dossier_key {
    int64_t uid, kind;
    int64_t variant; /* or 0 for all of the kind's */
};

enum {
    SX_STRONG_REPEATS = 3, /* of the very same work, from which a limit may be lowered */
    SX_MOST_RANGES = 8,
    SX_MOST_VARIANT_RUNS = 4096, /* that a dossier is worked out from */
};

/* Array indexes that have run, and how often each has completed, up to SX_STRONG_REPEATS. A plain
 * job's index is -1. */
struct sx_index_range {
    int first, last, step, repeats;
};

struct sx_dossier {
    struct sx_dossier_key key;
    int class;   /* an enum sx_bound */
    int runs;    /* of those that were looked at, the ones that ran to their end or their limit */
    int trials;  /* that the kind has spent */
    double size; /* the input that the amounts are for, or NaN */
    struct sx_growth time_growth, memory_growth;
    struct sx_showing *showings;
    int count;

    int nodes;                   /* the most that a run had */
    int burst;                   /* see sx_evidence_burst() */
    double time_hit, memory_hit; /* the highest limits at which a run was stopped, or NaN */
    double failed_peak;          /* the memory of a recent run that failed, or NaN */
    struct sx_index_range ranges[SX_MOST_RANGES]; /* none without a variant */
    int range_count;
    bool erratic; /* on one type its times differ widely, so its runs are not alike after all */
};

enum sx_bound {
    SX_BOUND_UNKNOWN,
    SX_BOUND_CPU,
    SX_BOUND_IO,
    SX_BOUND_MIXED,
};

/* By class: its name in JSON, and for people. Both are NULL for the unknown one. */
extern const char *const sx_bound_names[], *const sx_bound_words[];
enum sx_bound sx_bound_named(const char *name);

/* The showing on a type, for an input of that size, which may be NaN. False if there is none. */
bool sx_dossier_find(const struct sx_dossier *dossier, int64_t type, double size,
                     struct sx_showing *showing);

/* Whether it tells nothing. */
bool sx_dossier_is_empty(const struct sx_dossier *dossier);

/* Whether two inputs are as large as each other, or both unknown. */
bool sx_dossier_same_size(double one, double other);

/* How often each of these array indexes has completed, at the least; -1 if one has never run. */
int sx_dossier_repeats(const struct sx_dossier *dossier, const char *indexes);

/* The reader returns 0, or -1 (ENOMEM, EINVAL). The caller frees the showings in either case. */
void sx_dossier_write(const struct sx_dossier *dossier, json_object *object);
int sx_dossier_read(struct sx_dossier *dossier, const json_object *object);

#endif
