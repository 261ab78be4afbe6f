#ifndef SEXTANT_SIZING_H
#define SEXTANT_SIZING_H

#include "acct/accounts.h"
#include "common/units.h"

/* What a job should ask for, with a safety margin, given what it used. NaN where that is unknown,
 * or where the job did not run far enough to show it. */

double sx_sizing_cpus(const struct sx_account *job);
double sx_sizing_gpus(const struct sx_account *job);
double sx_sizing_memory(const struct sx_account *job); /* for the whole job */
double sx_sizing_time(const struct sx_account *job);

/* sbatch's options for such values. */
struct sx_label sx_sizing_cpus_option(const struct sx_account *job, double cpus);
struct sx_label sx_sizing_gpus_option(double gpus);
struct sx_label sx_sizing_memory_option(const struct sx_account *job, double bytes);

#endif
