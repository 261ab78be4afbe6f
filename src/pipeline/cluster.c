#include "pipeline/cluster.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "plan/noise.h"

#define HANDOVER 0.25 /* seconds from a task's end to the next one's start */

/* With no history and no hint, a task is taken to use a share of its time limit, up to an hour,
 * with a doubt of a factor of three or so. */
#define SHARE_OF_LIMIT 0.3
#define MOST_ASSUMED 3600.0
#define ASSUMED_WITHOUT_LIMIT 60.0
#define BLIND_DOUBT 1.2
#define HINT_DOUBT 0.35

struct sx_job_predictor sx_job_predictor_for(const struct sx_predictor *predictor,
                                             const struct sx_job *job)
{
    struct sx_job_predictor estimator = {predictor->model,
                                         job,
                                         job->key.inputs ? predictor->sizes(predictor->context, job)
                                                         : NULL,
                                         {ASSUMED_WITHOUT_LIMIT, BLIND_DOUBT, NAN}};

    if (job->key.hint > 0)
        estimator.fallback = (struct sx_fallback){job->key.hint, HINT_DOUBT, NAN};
    else if (job->limit > 0)
        estimator.fallback.value = fmin(SHARE_OF_LIMIT * (double)job->limit, MOST_ASSUMED);
    if (estimator.sizes)
        estimator.fallback.input_bytes = estimator.sizes->typical;
    return estimator;
}

struct sx_estimate sx_job_predictor_estimate(const struct sx_job_predictor *estimator, int task,
                                             int type)
{
    const struct sx_job *job = estimator->job;
    struct sx_features subject =
        sx_predictor_features(job->uid, job->id, task, &job->key, estimator->sizes);

    return sx_model_estimate(estimator->model, &subject, type, &estimator->fallback);
}

struct sx_features sx_predictor_features(int64_t uid, int64_t id, int task,
                                         const struct sx_job_key *traits,
                                         const struct sx_input_sizes *sizes)
{
    return (struct sx_features){.uid = uid,
                                .kind = traits->kind,
                                .name_hash = traits->name_hash,
                                .exact_hash = traits->exact_hash,
                                .array_id = task < 0 ? 0 : id,
                                .index = task,
                                .input_bytes = sx_input_sizes_find(sizes, traits->first, task)};
}

double sx_job_predictor_mean(const struct sx_job_predictor *estimator, struct sx_predictive guess)
{
    double limit = estimator->job->limit > 0 ? (double)estimator->job->limit : 1e9;

    return fmin(exp(guess.mean + guess.residual_sd * guess.residual_sd / 2), limit) + HANDOVER;
}

struct sx_resource_set sx_cluster_demand(const struct sx_cluster *cluster, const struct sx_job *job,
                                         int host)
{
    const struct sx_plan_node *node = &cluster->nodes[host].spec;
    struct sx_task task = {.cpus = SX_MAX(job->cpus, 1), .exclusive = job->exclusive};

    return (struct sx_resource_set){job->suspended ? 0 : sx_task_slots(&task, node), job->gpus,
                                    (double)job->memory};
}

void sx_cluster_turn_to(struct sx_cluster *cluster, int64_t uid)
{
    for (int h = 0; h < cluster->all->snapshot->node_count; h++) {
        cluster->nodes[h].queue_wait_s = 0;
        cluster->nodes[h].reserved_in_s = INFINITY;
    }
    cluster->user_starts = 0;
    for (int i = cluster->alloc_count - 1;
         i >= 0 && cluster->allocs[i].job->state != SX_JOB_RUNNING; i--)
        cluster->user_starts += cluster->allocs[i].job->uid == uid;
}

int sx_cluster_headroom(const struct sx_cluster *cluster, const struct sx_job *job)
{
    return job->limited ? SX_MAX(job->headroom - cluster->user_starts, 0) : INT_MAX;
}

bool sx_cluster_has_room(const struct sx_cluster *cluster, const struct sx_job *job, int host)
{
    return cluster->all->snapshot->node_masks.text[job->node_mask][host] == SX_ELIGIBLE_NOW &&
           sx_job_limit(job) <= cluster->nodes[host].reserved_in_s &&
           sx_cluster_headroom(cluster, job) > 0 &&
           sx_resource_set_covers(cluster->nodes[host].free, sx_cluster_demand(cluster, job, host));
}

int sx_cluster_allocate(struct sx_cluster *cluster, const struct sx_job *job, int task, int host,
                        int pipeline)
{
    struct sx_cluster_alloc *alloc = SX_PUSH(cluster->allocs, cluster->alloc_count);
    struct sx_cluster_node *state = &cluster->nodes[host];
    struct sx_resource_set load = sx_cluster_demand(cluster, job, host);

    if (!alloc)
        return -1;
    *alloc = (struct sx_cluster_alloc){job, task, pipeline, state->first_alloc, NAN, NAN};
    state->first_alloc = cluster->alloc_count - 1;
    state->alloc_count++;
    cluster->user_starts += job->state != SX_JOB_RUNNING;
    state->free = (struct sx_resource_set){SX_MAX(state->free.slots - load.slots, 0),
                                           SX_MAX(state->free.gpus - load.gpus, 0),
                                           fmax(state->free.memory - load.memory, 0)};
    return 0;
}

const struct sx_cluster_alloc *sx_cluster_predict_alloc(struct sx_cluster *cluster, int number,
                                                        int host)
{
    struct sx_cluster_alloc *alloc = &cluster->allocs[number];
    const struct sx_job *job = alloc->job;
    const struct sx_plan_node *node = &cluster->nodes[host].spec;

    if (!isnan(alloc->remaining_s))
        return alloc;

    struct sx_job_predictor estimator = sx_job_predictor_for(cluster->predictor, job);
    struct sx_estimate estimate = sx_job_predictor_estimate(&estimator, alloc->task, node->type);
    struct sx_predictive guess = estimate.log;
    /* Slurm cuts start times down to whole seconds. */
    double elapsed = job->state != SX_JOB_RUNNING
                         ? 0
                         : fmax(cluster->all->snapshot->now - (double)job->start - 0.5, 0);

    alloc->samples = estimate.samples;
    guess.residual_sd = hypot(guess.residual_sd, guess.mean_se);
    alloc->late = elapsed > sx_estimate_quantile(&estimate, 0.95) * node->slowdown + 1;
    alloc->cv = sqrt(expm1(guess.residual_sd * guess.residual_sd));
    alloc->remaining_s = sx_noise_remaining(
        SX_NOISE_LOGNORMAL, node->slowdown * sx_job_predictor_mean(&estimator, guess), elapsed,
        &alloc->cv);
    if (job->limit > 0 && (double)job->limit > elapsed)
        alloc->remaining_s = fmin(alloc->remaining_s, (double)job->limit - elapsed);
    alloc->remaining_s = fmax(alloc->remaining_s, HANDOVER);
    return alloc;
}

int sx_cluster_init(struct sx_cluster *cluster, const struct sx_pipelines *all,
                    const struct sx_predictor *predictor)
{
    const struct sx_snapshot *snapshot = all->snapshot;

    *cluster = (struct sx_cluster){all, predictor};
    if (!SX_NEW(cluster->nodes, snapshot->node_count) ||
        !SX_NEW(cluster->work, snapshot->job_count))
        return -1;
    for (int h = 0; h < snapshot->node_count; h++) {
        const struct sx_node *host = &snapshot->nodes[h];
        struct sx_plan_node node = {
            .name = host->name,
            .type = sx_model_type(predictor->model, host->type_id),
            .slots = SX_MAX(SX_MIN(host->cpus, SX_MAX_SLOTS), 1),
            .threads_per_core = SX_MAX(host->threads, 1),
            .gpus = host->gpus,
            .memory = host->memory > 0 ? (double)host->memory : INFINITY,
            .slowdown = sx_model_node_slowdown(predictor->model, host->name, snapshot->now),
        };

        if (node.type < 0)
            return -1;
        cluster->nodes[h] = (struct sx_cluster_node){
            node, {node.slots, node.gpus, node.memory}, -1, .reserved_in_s = INFINITY};
    }
    for (int s = 0; s < all->stage_count; s++) {
        for (int j = 0; j < all->stages[s].job_count; j++) {
            const struct sx_job *job = all->stages[s].jobs[j];

            if (job->state == SX_JOB_RUNNING &&
                sx_cluster_allocate(cluster, job, job->task, job->node, all->stages[s].pipeline) <
                    0)
                return -1;
        }
    }
    return 0;
}

void sx_cluster_clear(struct sx_cluster *cluster)
{
    free(cluster->nodes);
    free(cluster->allocs);
    free(cluster->work);
    *cluster = (struct sx_cluster){0};
}
