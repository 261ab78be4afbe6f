#ifndef SEXTANT_JOB_SIGNATURE_READER_H
#define SEXTANT_JOB_SIGNATURE_READER_H

#include "job/kind.h"

/* Fills kind->signature and kind->label, for a job that has a script. name is "" if the job's own
 * says nothing. It reads a bounded part of the job, and runs none of it.
 */
void sx_signature_read(struct sx_kind *kind, const struct sx_submission *job, const char *name);

#endif
