#include "predict/predictor.h"

#include <math.h>

/* Between a kind's runs, on the log scale. Beyond it they have several modes. */
#define MAX_EXPLAINED_SD 0.6

struct sx_features sx_predictor_features(int64_t uid, int64_t id, int task,
                                         const struct sx_job_key *key,
                                         const struct sx_input_sizes *sizes)
{
    return (struct sx_features){.uid = uid,
                                .kind = key->kind,
                                .name_hash = key->name_hash,
                                .exact_hash = key->exact_hash,
                                .array_id = task < 0 ? 0 : id,
                                .index = task,
                                .input_bytes = sx_input_sizes_find(sizes, key->first, task)};
}

struct sx_job_predictor sx_job_predictor_for(const struct sx_predictor *predictor,
                                             const struct sx_job *job)
{
    const struct sx_input_sizes *sizes =
        job->key.inputs ? predictor->sizes(predictor->context, job) : NULL;
    struct sx_fallback fallback = predictor->fallback(predictor->context, job);

    fallback.input_bytes = sizes ? sizes->typical : NAN;
    return (struct sx_job_predictor){.model = predictor->model,
                                     .job = job,
                                     .sizes = sizes,
                                     .has_new_inputs =
                                         job->key.inputs && predictor->has_new_inputs &&
                                         predictor->has_new_inputs(predictor->context, job),
                                     .fallback = fallback};
}

struct sx_estimate sx_job_predictor_estimate(const struct sx_job_predictor *predictor, int task,
                                             int type)
{
    const struct sx_job *job = predictor->job;
    struct sx_features features =
        sx_predictor_features(job->uid, job->id, task, &job->key, predictor->sizes);

    features.has_new_inputs = predictor->has_new_inputs;
    features.cpus = job->req_cpus;
    features.nodes = job->req_nodes;

    struct sx_estimate estimate =
        sx_model_estimate(predictor->model, &features, type, &predictor->fallback);

    if (estimate.samples > 0 && !job->key.hint && !sx_predictor_explains(&features, &estimate)) {
        features.kind = features.name_hash = 0;
        estimate.log =
            sx_model_estimate(predictor->model, &features, type, &predictor->fallback).log;
    }
    return estimate;
}

bool sx_predictor_explains(const struct sx_features *features, const struct sx_estimate *estimate)
{
    return features->array_id || !isnan(features->input_bytes) ||
           !(estimate->log.residual_sd > MAX_EXPLAINED_SD);
}

double sx_job_predictor_mean(const struct sx_job_predictor *predictor, struct sx_predictive log)
{
    double limit_s = predictor->job->limit > 0 ? (double)predictor->job->limit : 1e9;

    return fmin(exp(log.mean + log.residual_sd * log.residual_sd / 2), limit_s) + SX_TURNAROUND_S;
}
