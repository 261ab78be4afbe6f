#ifndef SEXTANT_DOSSIER_H
#define SEXTANT_DOSSIER_H

#include <stdint.h>

#include "common/record.h"

/* What a kind of job has shown, worked out beforehand so that sbatch need not wait for it. */

/* A run time in seconds, or a peak of memory on one node in bytes. NaN is unknown. */
struct sx_amount {
    double p50, p90;
    double need; /* covers p90 and each task of the latest submissions, with no margin */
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
    bool on_trial; /* the plugin has sent a job to try it, since this was worked out */
};

struct sx_dossier_key {
    int64_t uid, kind;
    int64_t variant; /* or 0 for all of the kind's */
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

/* The reader returns 0, or -1 (ENOMEM, EINVAL). The caller frees the showings in either case. */
void sx_dossier_write(const struct sx_dossier *dossier, json_object *object);
int sx_dossier_read(struct sx_dossier *dossier, const json_object *object);

#endif
