#ifndef SEXTANT_JOB_SUBMIT_RECENT_H
#define SEXTANT_JOB_SUBMIT_RECENT_H

#include "plugins/common/compat.h"

/* What each user has lately submitted of each kind. It has a fixed size, and forgets the oldest.
 * Call these from job_submit(), with the advice cache locked. */
struct sx_recent;

struct sx_recent *sx_recent_find(uint32_t uid, int64_t kind);

/* Counts the job if it is to queue now, and returns the length of the burst that it is part of. */
int sx_recent_count(struct sx_recent *recent, const job_desc_msg_t *job);

/* Whether advice was printed within the last minute. That for a job which Slurm then refused was
 * not. */
bool sx_recent_was_advised(const struct sx_recent *recent);
void sx_recent_note_advice(struct sx_recent *recent, const job_desc_msg_t *job);

/* A job that apply mode has sent to an untried type. The type's id must last. */
struct sx_exploration {
    int number; /* from 1, among the kind's; 0 for none */
    const char *type_id;
};

/* Slurm may yet refuse the job, or only test it. So the kind's next submission takes what was
 * noted, and gets none unless the job exists. */
void sx_recent_note_exploration(struct sx_recent *recent, struct sx_exploration exploration);
struct sx_exploration sx_recent_take_exploration(struct sx_recent *recent);

#endif
