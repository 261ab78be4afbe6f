#ifndef SEXTANT_SPANK_STEP_H
#define SEXTANT_SPANK_STEP_H

#include <slurm/spank.h>

/* The plugin's work in slurmstepd: deciding whether to sample the step, and as whose. */

/* Before any task. The arguments are those in plugstack.conf. */
void sx_step_prepare(spank_t spank, int count, char **arguments);

/* For each task. */
void sx_step_task_forked(spank_t spank);
void sx_step_task_ended(void);

#endif
