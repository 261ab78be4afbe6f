#ifndef SEXTANT_SPANK_INPUT_SCAN_H
#define SEXTANT_SPANK_INPUT_SCAN_H

#include "common/error.h"
#include "job/input_sizes.h"

/* Measures the inputs that --sextant-input names: a path, perhaps with %a, or @FILE.
 * A folder counts as the sum of its files. *missing receives how many listed paths do not exist.
 * The caller frees sizes->items in either case. Returns 0, or -1 if it found no input. */
int sx_input_scan(const char *pattern, struct sx_input_sizes *sizes, int *missing,
                  struct sx_error *err);

#endif
