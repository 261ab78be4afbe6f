#ifndef SEXTANT_SPANK_STEP_H
#define SEXTANT_SPANK_STEP_H

#include <slurm/spank.h>

/* The plugin's work in slurmstepd: deciding whether to sample the step, and as whose. */

/* The sextant.conf that the arguments in plugstack.conf name, or NULL. */
const char *sx_step_config_path(int count, char **arguments);

/* Before any task, with those arguments. */
void sx_step_prepare(spank_t spank, int count, char **arguments);

/* For each task. */
void sx_step_task_forked(spank_t spank);
void sx_step_task_ended(void);

#endif
