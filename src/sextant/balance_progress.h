#ifndef SEXTANT_SEXTANT_BALANCE_PROGRESS_H
#define SEXTANT_SEXTANT_BALANCE_PROGRESS_H

#include "balance/work_request.h"

/* One line of --progress, on stderr. */
void sx_balance_show_progress(const struct sx_work_reply *reply);

/* Asks the daemon about a job's work, and prints it. With watch, until the work has ended. */
int sx_balance_show_status(int64_t job, bool watch, bool json, struct sx_error *err);

#endif
