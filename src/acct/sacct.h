#ifndef SEXTANT_SACCT_H
#define SEXTANT_SACCT_H

#include "acct/read.h"

/* Runs sacct with these further arguments, which end with NULL, and adds what it prints to the
 * accounts. Returns 0, or -1 with sacct's own message in err. */
int sx_sacct_run(struct sx_accounts *accounts, const char *const *arguments,
                 const struct sx_reading *reading, struct sx_error *err);

#endif
