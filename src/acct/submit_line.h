#ifndef SEXTANT_ACCT_SUBMIT_LINE_H
#define SEXTANT_ACCT_SUBMIT_LINE_H

#include "acct/jobs.h"

/* Adds the options in sacct's SubmitLine, which may be NULL, to the job's request. Those of a
 * script's #SBATCH lines are not there, so an option that is absent says nothing. */
void sx_submit_line_read(const char *line, struct sx_acct_job *job);

#endif
