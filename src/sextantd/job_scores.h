#ifndef SEXTANT_SEXTANTD_JOB_SCORES_H
#define SEXTANT_SEXTANTD_JOB_SCORES_H

/* The type that the last snapshot gave a node, or NULL. */
const char *sx_job_scores_type_of(void *daemon, const char *node);

#endif
