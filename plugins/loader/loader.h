#ifndef SEXTANT_LOADER_LOADER_H
#define SEXTANT_LOADER_LOADER_H

/* The files that slurmctld finds in PluginDir are loaders. A loader knows none of Slurm's structs,
 * so any release can load it. It passes each call on to the real plugin, in the subfolder for the
 * running release, such as slurm-22.05.8. Where there is none, slurmctld runs as stock. */

#include "plugins/loader/release.h"

/* Loads and starts the real plugin of this file's name. NULL, with an error in Slurm's log, if that
 * fails; and NULL in any program but slurmctld. */
void *sx_loader_open(const char *file);

/* Stops a plugin. Accepts NULL. */
void sx_loader_close(void *handle);

/* One of a plugin's functions, or NULL. Accepts NULL. */
void *sx_loader_find(void *handle, const char *name);

#endif
