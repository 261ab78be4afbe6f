#include "engine/job_estimate.h"

#include "engine/state.h"

static void write_quantiles(json_object *out, const struct sx_distribution *distribution)
{
    sx_json_set_number(out, "p50", sx_distribution_quantile(distribution, 0.5));
    sx_json_set_number(out, "p90", sx_distribution_quantile(distribution, 0.9));
}

const char *sx_job_estimate_basis(const struct sx_job_query *query,
                                  const struct sx_job_prediction *prediction)
{
    static const char *const bases[] = {[SX_EVIDENCE_NONE] = "cluster",
                                        [SX_EVIDENCE_USER] = "user",
                                        [SX_EVIDENCE_SIMILAR] = "similar",
                                        [SX_EVIDENCE_EXACT] = "exact"};

    return query->key.hint > 0 && prediction->evidence < SX_EVIDENCE_SIMILAR
               ? "hint"
               : bases[prediction->evidence];
}

void sx_job_estimate_write(struct sx_engine *engine, const struct sx_job_advice *advice,
                           json_object *object)
{
    int stage = advice->id ? sx_pipelines_stage(&engine->pipelines, advice->id) : -1;
    struct sx_job_query query = {.uid = advice->key.uid,
                                 .key = {.kind = advice->key.kind,
                                         .name_hash = advice->name_hash,
                                         .exact_hash = advice->key.exact_hash},
                                 .request = advice->request.resources,
                                 .partition = advice->request.partitions,
                                 .submit = engine->snapshot.now};

    if (stage >= 0)
        query = sx_job_query_of(engine->pipelines.stages[stage].jobs[0]);
    query.input_bytes = advice->request.input_bytes;

    struct sx_job_prediction prediction =
        sx_job_models_predict(engine->job_models, &query, engine->snapshot.now, NULL);

    sx_json_set_string(object, "basis", sx_job_estimate_basis(&query, &prediction));
    write_quantiles(sx_json_set_object(object, "runtime_s"), &prediction.runtime);
    write_quantiles(sx_json_set_object(object, "mem_bytes"), &prediction.memory);
}
