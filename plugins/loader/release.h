#ifndef SEXTANT_LOADER_RELEASE_H
#define SEXTANT_LOADER_RELEASE_H

#include <stdbool.h>
#include <stdint.h>

/* Slurm refuses a plugin whose plugin_version is not its own, and then slurmctld does not start,
 * or sbatch rejects the plugin's options. A plugin that links this has the version of whichever
 * Slurm loads it. So it must use none of Slurm's structs before it has compared the two. */
extern uint32_t plugin_version;

/* Whether the SPANK interface, which changes with major releases, is the one of this build. */
bool sx_release_fits_spank(void);

#endif
