#ifndef SEXTANT_SEXTANT_SBATCH_HELP_H
#define SEXTANT_SEXTANT_SBATCH_HELP_H

#include "job/sbatch_directives.h"

/* A site's plugins and a newer Slurm add options, which `sbatch --help` lists. Returns -1, with the
 * line in err, if the script has one that is not there. Without sbatch, any option passes. */
int sx_sbatch_help_check(const struct sx_sbatch_directives *directives, const char *path,
                         struct sx_error *err);

#endif
