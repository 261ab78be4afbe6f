#ifndef SEXTANT_SPANK_SUBMITIT_H
#define SEXTANT_SPANK_SUBMITIT_H

#include "job/kind.h"

/* submitit runs `sbatch FOLDER/.submission_file_ID.sh`, with one script for all functions, and has
 * just written the function to FOLDER/ID.pkl. Finds its name, if this is such an sbatch. */
bool sx_submitit_function(char name[SX_MAX_LABEL]);

#endif
