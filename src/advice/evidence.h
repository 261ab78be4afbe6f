#ifndef SEXTANT_ADVICE_EVIDENCE_H
#define SEXTANT_ADVICE_EVIDENCE_H

#include "advice/kind_profile.h"
#include "job/run.h"

/* What past runs prove of a job's needs, with no model. Runs come by their end, the latest first.
 */

/* A run, and what it counts for. */
struct sx_past_run {
    struct sx_run run; /* with its type refined */
    bool no_op;        /* it left at once, where the same work has otherwise taken far longer */
    bool recent;       /* of the latest submissions that did something */
    bool covered;      /* a lower limit must allow for it, as its input was no larger */
};

/* Sets the runs' flags, which start false, and fills in all of the profile that needs no model, but
 * for its burst and its explorations. An input size that it has is kept. Returns 0, or -1 (ENOMEM).
 */
int sx_evidence_summarize(struct sx_kind_profile *profile, struct sx_past_run *runs, int count);

/* Whether it did the work until its end, or until a limit stopped it. */
bool sx_evidence_is_sample(const struct sx_past_run *past);

/* What the run shows that its work needs, or NaN. */
double sx_evidence_time(const struct sx_past_run *past);
double sx_evidence_memory(const struct sx_past_run *past);

/* The most jobs that ran as one batch: side by side, or each as soon as another had ended. */
int sx_evidence_burst(const struct sx_past_run *runs, int count);

#endif
