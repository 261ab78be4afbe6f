#ifndef SEXTANT_ENGINE_STATE_H
#define SEXTANT_ENGINE_STATE_H

#include "common/token_bucket.h"
#include "job/job_end.h"
#include "pipeline/warm_start.h"

struct sx_engine {
    struct sx_model *model;
    struct sx_predictor knowledge;
    struct sx_cached_sizes *sizes;
    struct sx_known_stage *stages;

    struct sx_snapshot snapshot; /* the latest; its time is 0 before the first */
    struct sx_pipelines pipelines;
    struct sx_warm_start memory;
    int64_t snapshots, runs, recovered, plans, starts;
    int steered;
    struct sx_token_bucket search; /* the seconds that planners may search */

    /* Each part's own state. */
    struct sx_node_registry *nodes;
    struct sx_usage_state *usage;
    struct sx_advisor *adviser;
    struct sx_tracked_pipeline *gains;
    bool paused;
};

#endif
