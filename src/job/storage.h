#ifndef SEXTANT_JOB_STORAGE_H
#define SEXTANT_JOB_STORAGE_H

#include "job/input_sizes.h"
#include "job/run.h"
#include "job/stage_record.h"
#include "job/step.h"
#include "job/task_interval.h"

struct sx_error;
struct sx_store;

/* Where the engine keeps what must outlast it. Any callback may be NULL. Each has the contract of
 * the function in src/store whose name is sx_store_ and its own. */
struct sx_storage {
    int (*begin)(struct sx_store *store, struct sx_error *err);
    int (*end)(struct sx_store *store, int rc, struct sx_error *err);

    int (*add_run)(struct sx_store *store, struct sx_run *run, struct sx_error *err);
    int (*update_run)(struct sx_store *store, const struct sx_run *run, struct sx_error *err);
    int (*each_run)(struct sx_store *store, sx_run_visitor *visit, void *context,
                    struct sx_error *err);
    int (*each_run_of_kind)(struct sx_store *store, const struct sx_run *wanted, int limit,
                            sx_sampled_run_visitor *visit, void *context, struct sx_error *err);
    int (*each_new_run)(struct sx_store *store, int64_t *cursor, sx_run_visitor *visit,
                        void *context, struct sx_error *err);
    int (*find_job)(struct sx_store *store, int64_t id, struct sx_run *run, struct sx_error *err);
    int (*each_step)(struct sx_store *store, const struct sx_run *run, sx_step_visitor *visit,
                     void *context, struct sx_error *err);
    int (*count_explorations)(struct sx_store *store, int64_t uid, int64_t kind,
                              struct sx_error *err);
    bool (*is_balance_job)(struct sx_store *store, int64_t uid, int64_t id);

    int (*add_input_sizes)(struct sx_store *store, int64_t uid, int64_t inputs, const char *encoded,
                           double now, struct sx_error *err);
    bool (*find_input_sizes)(struct sx_store *store, int64_t uid, int64_t inputs,
                             struct sx_input_sizes *sizes);

    int (*add_stage)(struct sx_store *store, const struct sx_stage_record *stage,
                     struct sx_error *err);
    bool (*find_stage)(struct sx_store *store, int64_t id, struct sx_stage_record *stage);
    int (*each_stage)(struct sx_store *store, int64_t id, sx_stage_record_visitor *visit,
                      void *context, struct sx_error *err);
    int (*merge_pipelines)(struct sx_store *store, int64_t uid, int64_t from, int64_t to,
                           struct sx_error *err);
    int (*add_planned_task)(struct sx_store *store, const struct sx_task_interval *task,
                            struct sx_error *err);
};

#endif
