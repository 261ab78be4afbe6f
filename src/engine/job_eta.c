#include "engine/job_eta.h"

#include "common/array.h"
#include "common/stats.h"
#include "engine/active_jobs.h"
#include "engine/job_estimate.h"
#include "engine/state.h"

#define OVERDUE_S 60.0
#define NO_MEMORY "sextantd is out of memory"

enum {
    MIN_REGRESSION_RUNS = 5
};

bool sx_pipeline_is_lone_job(const struct sx_pipeline *pipeline)
{
    int records = 0;

    for (int j = 0; j < pipeline->job_count; j++) {
        const struct sx_job *job = pipeline->jobs[j];

        if (job->task >= 0 || *job->tasks || *job->dependency || job->key.inputs)
            return false;
        records += !job->secondary_node;
    }
    return records == 1 && !pipeline->graph;
}

static const char *why_it_cannot_start(const struct sx_job *job)
{
    if (job->state == SX_JOB_HELD)
        return "it is held";
    return job->state == SX_JOB_DEP_NEVER ? "its dependency can never be met" : NULL;
}

const char *sx_job_wait(struct sx_engine *engine, struct sx_room *room, const struct sx_job *job,
                        struct sx_wait *wait)
{
    const struct sx_active_job *active = sx_engine_active_job(engine, job->id, job->task);
    struct sx_wait_model *model = sx_waits_model(engine);
    double now = engine->snapshot.now, no_room_s = sx_room_wait_s(room, job);

    if (why_it_cannot_start(job))
        return why_it_cannot_start(job);
    if (isinf(no_room_s))
        return "no node that it may use is up";
    if (!active)
        return NO_MEMORY;
    if (active->wait.job) {
        double waited_s = active->wait.eligible > 0 ? now - active->wait.eligible : 0;

        *wait = sx_wait_model_estimate(model, active->wait.job, no_room_s, now);
        /* It should have started long ago, so something that no snapshot shows is in its way, such
         * as a licence. That is as likely as not to last as long again. */
        if (no_room_s == 0 && wait->p50_s < OVERDUE_S &&
            waited_s > 2 * OVERDUE_S + engine->snapshot.start_delay)
            *wait = sx_wait_model_estimate(model, active->wait.job, waited_s, now);
        return NULL;
    }

    struct sx_wait_request request = sx_waits_request(active, job->priority, now);

    return sx_wait_model_estimate_last(model, &request, (struct sx_unseen_jobs){0}, now, wait) < 0
               ? NO_MEMORY
               : NULL;
}

/* The wait and the run time are taken to be independent. */
static struct sx_eta_times times_of(const struct sx_wait *wait,
                                    const struct sx_distribution *runtime, double ready_at)
{
    double ends[SX_WAIT_POINTS * SX_DISTRIBUTION_POINTS];
    int count = 0;

    for (int r = 0; r < SX_DISTRIBUTION_POINTS; r++) {
        double run_s = expf(runtime->log_value[r]);

        for (int w = 0; w < SX_WAIT_POINTS; w++)
            ends[count++] = wait->seconds[w] + run_s;
    }

    double p50_s = sx_stats_median(ends, count), p90_s = ends[count * 9 / 10];

    return (struct sx_eta_times){.start_p50 = ready_at + wait->p50_s,
                                 .start_p90 = ready_at + wait->p90_s,
                                 .end_p50 = ready_at + fmax(p50_s, wait->p50_s),
                                 .end_p90 = ready_at + fmax(p90_s, wait->p90_s)};
}

/* As a plan does, it prefers the regression where that explains the kind's runs, as it knows the
 * speeds of nodes. A pending job is taken to get the first node that it may use. */
static void refine(struct sx_distribution *runtime, struct sx_engine *engine,
                   const struct sx_job *job)
{
    const struct sx_snapshot *snapshot = &engine->snapshot;
    int node = job->state == SX_JOB_RUNNING ? job->node : 0;
    struct sx_estimate estimate;

    while (job->state != SX_JOB_RUNNING && node < snapshot->node_count &&
           sx_eligibility_of(snapshot, job->node_mask, node) == SX_ELIGIBLE_NEVER)
        node++;
    if (node == snapshot->node_count ||
        sx_engine_predict(engine, job, -1, snapshot->nodes[node].type_id, &estimate) < 0 ||
        estimate.samples < MIN_REGRESSION_RUNS ||
        !sx_predictor_explains(&(struct sx_features){.input_bytes = NAN}, &estimate))
        return;
    *runtime = sx_distribution_lognormal(estimate.log.mean,
                                         hypot(estimate.log.residual_sd, estimate.log.mean_se));
    sx_distribution_cap(runtime, sx_job_resources(job).time_limit_s);
}

struct sx_job_eta sx_job_eta_of(struct sx_engine *engine, struct sx_room *room,
                                const struct sx_job *job)
{
    struct sx_job_query query = sx_job_query_of(job);
    double now = engine->snapshot.now, limit_s = query.request.time_limit_s;
    /* Jobs may have ended since its submission, which say more of it than was known then. */
    struct sx_job_prediction run = sx_job_models_predict(engine->job_models, &query, now, NULL);
    struct sx_job_eta eta = {.times = SX_ETA_UNKNOWN,
                             .runtime_basis = sx_job_estimate_basis(&query, &run)};
    struct sx_wait wait;

    refine(&run.runtime, engine, job);
    if (job->state == SX_JOB_RUNNING) {
        eta.times.end_p50 =
            now + sx_runtime_left_s(&run.runtime, limit_s, now - (double)job->start, 0.5);
        eta.times.end_p90 =
            now + sx_runtime_left_s(&run.runtime, limit_s, now - (double)job->start, 0.9);
    } else if (!(eta.reason = sx_job_wait(engine, room, job, &wait))) {
        eta.times = times_of(&wait, &run.runtime, fmax(now, (double)job->start));
        eta.waits = true;
        eta.wait_basis = wait.basis;
    }
    return eta;
}

/* Those left out are the newest, so no more of them are ahead than there are ids in between. */
static double others_ahead(const struct sx_snapshot *snapshot, const struct sx_job *job,
                           int own_ahead, int own_count)
{
    int64_t last = 0;

    for (const struct sx_job *at = snapshot->jobs; at < snapshot->jobs + snapshot->job_count; at++)
        if (at->state != SX_JOB_RUNNING && !at->in_pipeline && at->id < job->id)
            last = SX_MAX(last, at->id);
    return fmax(fmin(snapshot->unlisted - own_count, (double)(job->id - last - 1 - own_ahead)), 0);
}

struct sx_job_eta sx_job_eta_of_unlisted(struct sx_engine *engine, const struct sx_job *job,
                                         int own_ahead, int own_count)
{
    struct sx_job_query query = sx_job_query_of(job);
    double now = engine->snapshot.now;
    struct sx_job_prediction run = sx_job_models_predict(engine->job_models, &query, now, NULL);
    struct sx_job_eta eta = {.times = SX_ETA_UNKNOWN,
                             .runtime_basis = sx_job_estimate_basis(&query, &run),
                             .reason = why_it_cannot_start(job)};
    struct sx_active_job active = {.uid = job->uid,
                                   .request = query.request,
                                   .partition = sx_waits_partition(job->partition),
                                   .tasks = 1,
                                   .runtime = run.runtime};
    struct sx_wait_request request = sx_waits_request(&active, 0, now);
    struct sx_unseen_jobs unseen = {
        .all = own_ahead + others_ahead(&engine->snapshot, job, own_ahead, own_count),
        .own = own_ahead};
    struct sx_wait wait;

    if (job->state == SX_JOB_WAITING)
        eta.reason = "it waits for a dependency or a begin time, in a queue too long to follow";
    if (!eta.reason &&
        sx_wait_model_estimate_last(sx_waits_model(engine), &request, unseen, now, &wait) < 0)
        eta.reason = NO_MEMORY;
    if (!eta.reason) {
        eta.times = times_of(&wait, &run.runtime, now);
        eta.waits = true;
        eta.wait_basis = wait.basis;
    }
    if (!eta.reason && job->in_pipeline) {
        eta.times.end_p50 = eta.times.end_p90 = NAN;
        eta.reason = "you have too many arrays and dependent jobs pending for them to be followed";
    }
    return eta;
}
