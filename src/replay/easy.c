#include "replay/easy.h"

#include <stdlib.h>

#include "common/array.h"
#include "replay/summary.h"
#include "sim/sim.h"

#define SLOWDOWN_THRESHOLD_S 10.0

static double runtime_of(void *runtimes, const struct sx_sim_event *start)
{
    return ((const double *)runtimes)[start->job];
}

static void average(const struct sx_sim *sim, const struct sx_sim_input *input,
                    struct sx_easy_result *result)
{
    double waits = 0, slowdowns = 0;

    for (int j = 0; j < input->job_count; j++) {
        struct sx_sim_result run = sx_sim_result(sim, j, 0);
        double submit = input->jobs[j].submit;

        waits += run.start - submit;
        slowdowns += fmax((run.end - submit) / fmax(run.end - run.start, SLOWDOWN_THRESHOLD_S), 1);
    }
    result->jobs = input->job_count;
    result->mean_wait_s = sx_share(waits, input->job_count);
    result->mean_bounded_slowdown = sx_share(slowdowns, input->job_count);
}

int sx_easy_simulate(const struct sx_job_log *log, struct sx_easy_result *result,
                     struct sx_error *err)
{
    if (!(log->machine_cpus >= 1 && log->machine_cpus <= SX_MAX_RESOURCE_COUNT))
        return sx_fail(err, EINVAL,
                       "EASY takes a log in SWF whose header has a MaxProcs of 1 to %d",
                       SX_MAX_RESOURCE_COUNT);

    /* Any processors will do for a job, so they are all one node. */
    struct sx_sim_node machine = {.cpus = (int)log->machine_cpus};
    struct sx_sim_input input = {.config = sx_sim_config_easy(),
                                 .nodes = &machine,
                                 .node_count = 1,
                                 .user_count = 1,
                                 .runtime = runtime_of};
    struct sx_sim_job *jobs = NULL;
    struct sx_sim *sim = NULL;
    double *runtimes = NULL;

    if (SX_NEW(jobs, log->count) && SX_NEW(runtimes, log->count)) {
        for (const struct sx_logged_job *job = log->jobs; job < log->jobs + log->count; job++) {
            if (isnan(job->submit + job->seconds + job->request.time_limit_s) ||
                !(job->request.cpus <= machine.cpus))
                continue;
            runtimes[input.job_count] = job->seconds;
            jobs[input.job_count++] = (struct sx_sim_job){.submit = job->submit - log->jobs->submit,
                                                          .limit_s = job->request.time_limit_s,
                                                          .cpus = (int)ceil(job->request.cpus)};
        }
        input.jobs = jobs;
        input.context = runtimes;
        sim = sx_sim_play(&input, err);
    }

    int rc = sim ? 0 : sx_fail_memory(err);

    if (sim)
        average(sim, &input, result);
    result->left_out = log->count - input.job_count;
    sx_sim_destroy(sim);
    free(runtimes);
    free(jobs);
    return rc;
}
