#ifndef SEXTANT_SPANK_STDERR_FILTER_H
#define SEXTANT_SPANK_STDERR_FILTER_H

/* Hides advice when a job is rejected. slurmctld decides on a job after the job_submit plugins, and
 * sends their message either way; sbatch then prints it as an error. So this passes on all that is
 * written to stderr, at once and unchanged, but for advice that is marked as an error. */

/* If this fails, stderr stays as it is. */
void sx_stderr_filter_start(void);

#endif
