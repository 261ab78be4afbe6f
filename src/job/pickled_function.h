#ifndef SEXTANT_JOB_PICKLED_FUNCTION_H
#define SEXTANT_JOB_PICKLED_FUNCTION_H

#include <stddef.h>

#include "job/kind.h"

/* Finds the name of the function in the start of one of submitit's pickles. It looks only at the
 * pickle's strings, and loads nothing. False if there is none. */
bool sx_pickled_function(const char *pickle, size_t size, char name[SX_MAX_LABEL]);

#endif
