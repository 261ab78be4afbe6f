#ifndef SEXTANT_STORE_RUNS_H
#define SEXTANT_STORE_RUNS_H

#include "job/run.h"
#include "store/store.h"

/* The table of finished runs. A run is known by its id, its task and its start. */

/* SQL: the row is of a run that was stopped within its first second, and :end is of a later one. */
#define SX_RUNS_SUPERSEDED "(end < start + 1 AND end < :end AND NOT counts_for_time(state))"

/* Stores a run, or improves its row. Sets run->is_new if it did either.
 * Returns 1 if it added a row, 0 if not, or -1. */
int sx_store_add_run(struct sx_store *store, struct sx_run *run, struct sx_error *err);

/* Stores what the model has added to a run: its node_effect and its imputed_s. */
int sx_store_update_run(struct sx_store *store, const struct sx_run *run, struct sx_error *err);

/* Visits what the model needs of all runs, in the order of their coming. Returns their number. */
int sx_store_each_run(struct sx_store *store, sx_run_visitor *visit, void *context,
                      struct sx_error *err);

/* Visits the node and the times of the latest run that has the id, task and uid of *wanted, ended
 * after wanted->end, and was neither cancelled nor interrupted. Returns 1, 0 if there is none, or
 * -1. */
int sx_store_find_run(struct sx_store *store, const struct sx_run *wanted, sx_run_visitor *visit,
                      void *context, struct sx_error *err);

/* Whether the job's tasks have shared their work through `sextant balance`. */
bool sx_store_is_balance_job(struct sx_store *store, int64_t uid, int64_t id);

/* Deletes some of the runs that were seen before the cutoff, and returns their number. For each of
 * their kinds, it passes to forget how many runs that count are left, up to the model's limit. */
int sx_store_purge_runs(struct sx_store *store, double cutoff,
                        void (*forget)(void *context, int64_t uid, int64_t kind, int left),
                        void *context, struct sx_error *err);

#endif
