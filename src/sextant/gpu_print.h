#ifndef SEXTANT_SEXTANT_GPU_PRINT_H
#define SEXTANT_SEXTANT_GPU_PRINT_H

#include "common/json.h"

/* Prints the "gpu" of the daemon's advice for people. Does nothing for a job without GPUs. */
void sx_gpu_print_advice(const json_object *answer);

#endif
