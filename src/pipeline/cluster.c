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

struct sx_estimator sx_estimator_for(const struct sx_knowledge *knowledge, const struct sx_job *job)
{
    struct sx_estimator estimator = {knowledge->model,
                                     job,
                                     job->traits.inputs ? knowledge->sizes(knowledge->context, job)
                                                        : NULL,
                                     {ASSUMED_WITHOUT_LIMIT, BLIND_DOUBT, NAN}};

    if (job->traits.hint > 0)
        estimator.fallback = (struct sx_fallback){job->traits.hint, HINT_DOUBT, NAN};
    else if (job->limit > 0)
        estimator.fallback.value = fmin(SHARE_OF_LIMIT * (double)job->limit, MOST_ASSUMED);
    if (estimator.sizes)
        estimator.fallback.size = estimator.sizes->typical;
    return estimator;
}

struct sx_estimate sx_estimator_run(const struct sx_estimator *estimator, int task, int type)
{
    const struct sx_job *job = estimator->job;
    struct sx_subject subject =
        sx_subject_of(job->uid, job->id, task, &job->traits, estimator->sizes);

    return sx_model_estimate(estimator->model, &subject, type, &estimator->fallback);
}

struct sx_subject sx_subject_of(int64_t uid, int64_t id, int task, const struct sx_traits *traits,
                                const struct sx_sizes *sizes)
{
    return (struct sx_subject){.uid = uid,
                               .kind = traits->kind,
                               .family = traits->family,
                               .variant = traits->variant,
                               .run = task < 0 ? 0 : id,
                               .index = task,
                               .size = sx_sizes_find(sizes, traits->first, task)};
}

double sx_estimator_mean(const struct sx_estimator *estimator, struct sx_guess guess)
{
    double limit = estimator->job->limit > 0 ? (double)estimator->job->limit : 1e9;

    return fmin(exp(guess.mean + guess.spread * guess.spread / 2), limit) + HANDOVER;
}

struct sx_load sx_cluster_load(const struct sx_cluster *cluster, const struct sx_job *job, int host)
{
    const struct sx_node *node = &cluster->sites[host].node;
    struct sx_task task = {.cpus = SX_MAX(job->cpus, 1), .exclusive = job->exclusive};

    return (struct sx_load){job->suspended ? 0 : sx_task_slots(&task, node), job->gpus,
                            (double)job->memory};
}

void sx_cluster_turn_to(struct sx_cluster *cluster, int64_t uid)
{
    for (int h = 0; h < cluster->all->snapshot->host_count; h++) {
        cluster->sites[h].backlog = 0;
        cluster->sites[h].claimed = INFINITY;
    }
    cluster->user_starts = 0;
    for (int i = cluster->tenant_count - 1;
         i >= 0 && cluster->tenants[i].job->state != SX_JOB_RUNNING; i--)
        cluster->user_starts += cluster->tenants[i].job->uid == uid;
}

int sx_cluster_headroom(const struct sx_cluster *cluster, const struct sx_job *job)
{
    return job->limited ? SX_MAX(job->headroom - cluster->user_starts, 0) : INT_MAX;
}

bool sx_cluster_has_room(const struct sx_cluster *cluster, const struct sx_job *job, int host)
{
    return cluster->all->snapshot->access.text[job->access][host] == SX_ACCESS_NOW &&
           sx_job_limit(job) <= cluster->sites[host].claimed &&
           sx_cluster_headroom(cluster, job) > 0 &&
           sx_load_covers(cluster->sites[host].free, sx_cluster_load(cluster, job, host));
}

int sx_cluster_occupy(struct sx_cluster *cluster, const struct sx_job *job, int task, int host,
                      int pipeline)
{
    struct sx_tenant *tenant = SX_PUSH(cluster->tenants, cluster->tenant_count);
    struct sx_site *site = &cluster->sites[host];
    struct sx_load load = sx_cluster_load(cluster, job, host);

    if (!tenant)
        return -1;
    *tenant = (struct sx_tenant){job, task, pipeline, site->first_tenant, NAN, NAN};
    site->first_tenant = cluster->tenant_count - 1;
    site->tenant_count++;
    cluster->user_starts += job->state != SX_JOB_RUNNING;
    site->free = (struct sx_load){SX_MAX(site->free.slots - load.slots, 0),
                                  SX_MAX(site->free.gpus - load.gpus, 0),
                                  fmax(site->free.memory - load.memory, 0)};
    return 0;
}

const struct sx_tenant *sx_cluster_tenant(struct sx_cluster *cluster, int number, int host)
{
    struct sx_tenant *tenant = &cluster->tenants[number];
    const struct sx_job *job = tenant->job;
    const struct sx_node *node = &cluster->sites[host].node;

    if (!isnan(tenant->remaining))
        return tenant;

    struct sx_estimator estimator = sx_estimator_for(cluster->knowledge, job);
    struct sx_estimate estimate = sx_estimator_run(&estimator, tenant->task, node->type);
    struct sx_guess guess = estimate.log;
    /* Slurm cuts start times down to whole seconds. */
    double elapsed = job->state != SX_JOB_RUNNING
                         ? 0
                         : fmax(cluster->all->snapshot->now - (double)job->start - 0.5, 0);

    tenant->samples = estimate.samples;
    guess.spread = hypot(guess.spread, guess.doubt);
    tenant->late = elapsed > sx_estimate_quantile(&estimate, 0.95) * node->slowdown + 1;
    tenant->cv = sqrt(expm1(guess.spread * guess.spread));
    tenant->remaining = sx_noise_remaining(SX_NOISE_LOGNORMAL,
                                           node->slowdown * sx_estimator_mean(&estimator, guess),
                                           elapsed, &tenant->cv);
    if (job->limit > 0 && (double)job->limit > elapsed)
        tenant->remaining = fmin(tenant->remaining, (double)job->limit - elapsed);
    tenant->remaining = fmax(tenant->remaining, HANDOVER);
    return tenant;
}

int sx_cluster_init(struct sx_cluster *cluster, const struct sx_pipelines *all,
                    const struct sx_knowledge *knowledge)
{
    const struct sx_snapshot *snapshot = all->snapshot;

    *cluster = (struct sx_cluster){all, knowledge};
    if (!SX_NEW(cluster->sites, snapshot->host_count) ||
        !SX_NEW(cluster->work, snapshot->job_count))
        return -1;
    for (int h = 0; h < snapshot->host_count; h++) {
        const struct sx_host *host = &snapshot->hosts[h];
        struct sx_node node = {
            .name = host->name,
            .type = sx_model_type(knowledge->model, host->type),
            .slots = SX_MAX(SX_MIN(host->cpus, SX_MAX_SLOTS), 1),
            .grain = SX_MAX(host->threads, 1),
            .gpus = host->gpus,
            .memory = host->memory > 0 ? (double)host->memory : INFINITY,
            .slowdown = sx_model_node_slowdown(knowledge->model, host->name, snapshot->now),
        };

        if (node.type < 0)
            return -1;
        cluster->sites[h] =
            (struct sx_site){node, {node.slots, node.gpus, node.memory}, -1, .claimed = INFINITY};
    }
    for (int s = 0; s < all->stage_count; s++) {
        for (int j = 0; j < all->stages[s].job_count; j++) {
            const struct sx_job *job = all->stages[s].jobs[j];

            if (job->state == SX_JOB_RUNNING &&
                sx_cluster_occupy(cluster, job, job->task, job->host, all->stages[s].pipeline) < 0)
                return -1;
        }
    }
    return 0;
}

void sx_cluster_clear(struct sx_cluster *cluster)
{
    free(cluster->sites);
    free(cluster->tenants);
    free(cluster->work);
    *cluster = (struct sx_cluster){0};
}
