#ifndef SEXTANT_INPUTS_SCAN_H
#define SEXTANT_INPUTS_SCAN_H

#include "common/error.h"
#include "inputs/finder.h"

/* The search on the real file system, which is this folder's only input and output. A child process
 * does it, since any call to a file system can hang, and a thread that hangs can keep its process
 * from ending. So the caller must have one thread. */

struct sx_input_scan {
    struct sx_input_search search;
    const char *script_path; /* is read if the search has no script; may be NULL */
    const char *pattern;     /* the value of --sextant-input, or NULL */
    bool finds;              /* or it only measures the pattern's */
};

/* The text of job/input_set.h, for the caller to free; NULL if it knows of no input. It gives up on
 * a file system that has not answered for 0.8 s. *remark gets what the user should know of the
 * pattern, or an empty text. */
char *sx_input_scan(const struct sx_input_scan *scan, struct sx_error *remark);

#endif
