#ifndef SEXTANT_STORE_RUNS_BY_KIND_H
#define SEXTANT_STORE_RUNS_BY_KIND_H

#include "job/step.h"
#include "store/store.h"

/* The queries on the table of runs that advice needs. Failures return -1, and fill err. */

/* Visits up to limit runs that have a type, the latest first. They have the uid and the kind of
 * *wanted, and its exact hash unless that is 0. */
int sx_store_each_run_of_kind(struct sx_store *store, const struct sx_run *wanted, int limit,
                              sx_sampled_run_visitor *visit, void *context, struct sx_error *err);

/* Visits the uid and the key of some of the runs that were stored after the cursor, and moves that
 * on. A negative cursor stands so many rows before the end. */
int sx_store_each_new_run(struct sx_store *store, int64_t *cursor, sx_run_visitor *visit,
                          void *context, struct sx_error *err);

/* Reads the uid, the key, the nodes and the CPUs of a job's latest run. Returns 1, 0 if it has
 * none, or -1. */
int sx_store_find_job(struct sx_store *store, int64_t id, struct sx_run *run, struct sx_error *err);

#endif
