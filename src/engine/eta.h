#ifndef SEXTANT_ENGINE_ETA_H
#define SEXTANT_ENGINE_ETA_H

#include "engine/pipeline_lookup.h"
#include "engine/stage_delays.h"

/* When a pipeline and its stages will start and end. It takes two calls, so that the slow one needs
 * no engine. */

/* What a stage's run times rest on. */
enum sx_eta_basis {
    SX_ETA_INACTIVE, /* no task of it runs or is planned */
    SX_ETA_NO_BASIS,
    SX_ETA_HINT,
    SX_ETA_HISTORY,
};

struct sx_eta_stage {
    struct sx_stage_counts counts;
    enum sx_eta_basis basis;
    int place;                 /* in the problem, or -1 */
    struct sx_eta_times times; /* from sx_eta_forecast() */
};

/* The jobs of one step that a workflow's run is expected to submit. */
struct sx_eta_step {
    char name[256];
    int jobs, samples;
};

struct sx_eta_task {
    int64_t id; /* 0 for a task that only the planner has */
    int task;
};

struct sx_eta {
    /* From sx_eta_prepare(). */
    struct sx_eta_stage *stages; /* as in the lookup */
    int stage_count;
    struct sx_eta_step *expected;
    int expected_count;
    bool ended;

    /* From sx_eta_forecast(). */
    struct sx_job_eta whole;           /* its end is NaN if it has ended, or if there is a reason */
    struct sx_eta_task *critical_path; /* parents first */
    int path_length;

    /* What the one leaves for the other. */
    struct sx_pipeline_problem problem;
    bool lone;
    struct sx_stage_delays delays;
    struct sx_eta_task *tasks;
    struct sx_plan_hint *hints;
    struct sx_plan_options options;
    double snapshot_time;
};

/* Both return 0, or -1. Clear the eta in either case. */
int sx_eta_prepare(struct sx_eta *eta, struct sx_engine *engine,
                   const struct sx_pipeline_lookup *lookup, struct sx_error *err);
int sx_eta_forecast(struct sx_eta *eta, struct sx_error *err);

/* Accepts a zeroed eta. */
void sx_eta_clear(struct sx_eta *eta);

#endif
