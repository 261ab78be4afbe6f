#ifndef SEXTANT_ADVICE_SUGGESTION_H
#define SEXTANT_ADVICE_SUGGESTION_H

#include "advice/counts.h"
#include "common/units.h"

/* The options that a job should ask for. A limit that is too low kills the job, so only strong
 * evidence lowers one, while any may raise it. doc/advice.md has the rules. */

enum sx_limit_fault {
    SX_LIMIT_FITS,
    SX_LIMIT_TOO_HIGH,
    SX_LIMIT_TOO_LOW,
};

struct sx_suggested_limit {
    double value;              /* seconds, or bytes on a node; NaN if the job should keep its own */
    enum sx_limit_fault fault; /* of the job's own, as far as the evidence goes */
};

struct sx_suggestion {
    struct sx_suggested_limit time, memory;
    struct sx_count_advice counts; /* if it is to change, the options are those for the new count */
    char options[256];             /* for sbatch, separated by spaces; or empty */
};

/* With may_constrain, an option may tie the job to its best type. Otherwise it gets limits that
 * hold on each type that it may get. */
struct sx_suggestion sx_suggestion_make(const struct sx_ranking *ranking, bool may_constrain);

#endif
