#include "predict/predictor.h"

#include <math.h>

/* With no history and no hint, a task is taken to use a share of its time limit, up to an hour,
 * give or take a factor of three. */
#define SHARE_OF_LIMIT 0.3
#define MAX_ASSUMED_S 3600.0
#define ASSUMED_WITHOUT_LIMIT_S 60.0
#define ASSUMED_LOG_SD 1.2
#define HINT_LOG_SD 0.35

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
    struct sx_fallback fallback = {.value = ASSUMED_WITHOUT_LIMIT_S,
                                   .log_sd = job->key.hint > 0 ? HINT_LOG_SD : ASSUMED_LOG_SD,
                                   .input_bytes = sizes ? sizes->typical : NAN};

    if (job->key.hint > 0)
        fallback.value = job->key.hint;
    else if (job->limit > 0)
        fallback.value = fmin(SHARE_OF_LIMIT * (double)job->limit, MAX_ASSUMED_S);
    return (struct sx_job_predictor){
        .model = predictor->model, .job = job, .sizes = sizes, .fallback = fallback};
}

struct sx_estimate sx_job_predictor_estimate(const struct sx_job_predictor *predictor, int task,
                                             int type)
{
    const struct sx_job *job = predictor->job;
    struct sx_features features =
        sx_predictor_features(job->uid, job->id, task, &job->key, predictor->sizes);

    features.cpus = job->req_cpus;
    features.nodes = job->req_nodes;
    return sx_model_estimate(predictor->model, &features, type, &predictor->fallback);
}

double sx_job_predictor_mean(const struct sx_job_predictor *predictor, struct sx_predictive log)
{
    double limit_s = predictor->job->limit > 0 ? (double)predictor->job->limit : 1e9;

    return fmin(exp(log.mean + log.residual_sd * log.residual_sd / 2), limit_s) + SX_TURNAROUND_S;
}
