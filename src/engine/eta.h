#ifndef SEXTANT_ENGINE_ETA_H
#define SEXTANT_ENGINE_ETA_H

#include "engine/pipeline_lookup.h"
#include "pipeline/pipeline_problem.h"

/* When a pipeline will end. It takes two calls, so that the slow one needs no engine. */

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
    struct sx_eta_step *expected;
    int expected_count;
    bool predictable; /* no stage is blocked, too large to plan, or without a basis */
    bool ended;

    /* From sx_eta_forecast(). Seconds since the epoch; NaN if it has ended or is unpredictable. */
    double end_p50, end_p90;
    struct sx_eta_task *critical_path; /* parents first */
    int path_length;

    /* What the one leaves for the other. */
    struct sx_pipeline_problem problem;
    struct sx_eta_task *tasks;
    struct sx_plan_hint *hints;
    struct sx_plan_options options;
    double snapshot_time;
};

/* Both return 0, or -1. Clear the eta in either case. */
int sx_eta_prepare(struct sx_eta *eta, struct sx_engine *engine,
                   const struct sx_pipeline_lookup *lookup, struct sx_error *err);
int sx_eta_forecast(struct sx_eta *eta, struct sx_error *err);

/* Adds the list "expected" to an answer. */
void sx_eta_write_expected(const struct sx_eta *eta, json_object *answer);

/* Accepts a zeroed eta. */
void sx_eta_clear(struct sx_eta *eta);

#endif
