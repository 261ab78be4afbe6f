#ifndef SEXTANT_ADVICE_EVIDENCE_H
#define SEXTANT_ADVICE_EVIDENCE_H

#include "advice/kind_profile.h"

/* What past runs prove of a job's needs, with no model. Runs come by their end, the latest first.
 */

enum sx_run_end {
    SX_END_COMPLETED,
    SX_END_TIMEOUT,
    SX_END_OUT_OF_MEMORY,
    SX_END_FAILED,
    SX_END_OTHER, /* such as cancelled */
};

struct sx_past_run {
    int64_t id, exact_hash;
    int task, nodes;
    int type;  /* the model's number */
    int class; /* an enum sx_job_class */
    enum sx_run_end end;
    double start, seconds, input_bytes, peak_bytes;

    /* sx_evidence_summarize() sets these. */
    bool no_op;   /* it left at once, where the same work has otherwise taken far longer */
    bool recent;  /* of the latest submissions that did something */
    bool covered; /* a lower limit must allow for it, as its input was no larger */
};

/* Marks the runs, and fills in all of the dossier that needs no model, but for its burst and its
 * trials. A size that it has is kept. Returns 0, or -1 (ENOMEM). */
int sx_evidence_summarize(struct sx_kind_profile *profile, struct sx_past_run *runs, int count);

/* What the run shows that its work needs, or NaN. */
double sx_evidence_time(const struct sx_past_run *run);
double sx_evidence_memory(const struct sx_past_run *run);

/* The most jobs that ran as one batch: side by side, or each as soon as another had ended. */
struct sx_interval {
    double start, end;
};
int sx_evidence_burst(const struct sx_interval *runs, int count);

#endif
