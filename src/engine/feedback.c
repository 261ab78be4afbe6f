#include "engine/feedback.h"

#include <math.h>

#include "engine/state.h"

bool sx_engine_expects_runs(const struct sx_engine *engine, int64_t id)
{
    const struct sx_pipelines *all = &engine->pipelines;
    int stage = sx_pipelines_stage(all, id);

    for (int j = 0; stage >= 0 && j < all->stages[stage].job_count; j++)
        if (all->stages[stage].jobs[j]->state != SX_JOB_DEP_NEVER)
            return true;
    return false;
}

bool sx_engine_blame_node(struct sx_engine *engine, struct sx_run *runs, int count, double usual_s,
                          double factor, double now)
{
    struct sx_features features = {.uid = runs->uid,
                                   .kind = runs->key.kind,
                                   .exact_hash = runs->key.exact_hash,
                                   .array_id = runs->id};

    if (!sx_model_can_compare_nodes(engine->predictor.model, &features, usual_s, factor))
        return false;
    for (struct sx_run *run = runs; run < runs + count; run++) {
        features.kind = run->key.kind;
        features.index = run->task;
        sx_model_reassign_node_effect(engine->predictor.model, &features, run->node,
                                      run->node_effect, log(factor), now);
        run->node_effect = log(factor);
    }
    return true;
}
