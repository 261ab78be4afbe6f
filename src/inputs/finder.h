#ifndef SEXTANT_INPUTS_FINDER_H
#define SEXTANT_INPUTS_FINDER_H

#include "inputs/file_system.h"
#include "job/input_set.h"

/* What sbatch is about to submit. Any text may be NULL. */
struct sx_input_search {
    const char *script;
    char *const *arguments;    /* from the script's name on, up to NULL; may be NULL */
    char *const *environment;  /* sbatch's, up to NULL */
    const char *submit_folder; /* absolute */
    /* The values of sbatch's options. */
    const char *array, *chdir, *export, *input, *name;
};

/* Finds the files and folders that each task may read, and runs nothing. Fills in the set's
 * candidates and its signature, or leaves it as it is if it finds none. Its work is bounded, and
 * grows with the number of tasks. Returns 0, or -1 (ENOMEM). */
int sx_inputs_find(const struct sx_input_search *search, const struct sx_file_system *system,
                   struct sx_input_set *set);

#endif
