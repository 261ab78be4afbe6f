#include "engine/stage_delays.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/stats.h"
#include "engine/active_jobs.h"
#include "engine/state.h"

/* By how much the load to come may differ from the recent one. */
#define LOAD_LOG_SD 0.5

/* Others never get all of the CPUs for long. */
#define MAX_OTHERS_SHARE 0.9

/* The share of others' new jobs that are taken to go first where no job tells. */
#define ASSUMED_PASSING 0.2

enum {
    MAX_QUEUED_STAGES = 200 /* whose wait is estimated; those after take the last one's */
};

struct stage_work {
    const struct sx_job *job; /* of its first pending task that is ready, or else of its first */
    bool ready, running, placed;
    double width; /* the CPUs of its pending tasks, or their GPUs */
    int tasks;
};

/* The shares of other users' jobs that go before one of the pipeline's: none in a queue that is
 * first come, first served, and most for a heavy user under fair share. */
struct passing {
    double at_once, aged; /* from their submission, and once they have waited */
};

/* Where priorities only count down with each submission, an older job's higher one says nothing of
 * a new job's. So a job passes if it is ahead by more than the jobs in between. */
static struct passing passing_of(const struct sx_engine *engine, const struct sx_job *own)
{
    const struct sx_snapshot *snapshot = &engine->snapshot;
    int64_t partition = sx_waits_partition(own->partition);
    double jobs = 1, ready = 1, at_once = ASSUMED_PASSING, aged = 0;

    for (int j = 0; own->id > 0 && own->priority > 0 && j < snapshot->job_count; j++) {
        const struct sx_job *job = &snapshot->jobs[j];
        const struct sx_active_job *active = sx_engine_active_job(engine, job->id, job->task);
        int64_t needed = own->priority + SX_MAX(own->id - job->id, 0);

        if (!active || job->secondary_node || job->uid == own->uid ||
            active->partition != partition)
            continue;
        jobs++;
        at_once += active->wait.first_priority > needed;
        ready += job->state == SX_JOB_READY;
        aged += job->state == SX_JOB_READY && job->priority > needed;
    }
    return (struct passing){at_once / jobs, fmax(at_once / jobs, aged / ready)};
}

/* Returns about how long the pipeline will take. */
static double list_work(const struct sx_pipeline_problem *input, struct stage_work *work,
                        bool *running)
{
    const struct sx_problem *problem = input->problem;
    double cpu_s = 0, longest_s = 0, slots = 1;

    for (int n = 0; n < problem->node_count; n++)
        slots += problem->nodes[n].slots;
    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_task_ref *ref = &input->refs[t];

        running[t] = problem->tasks[t].background ||
                     (ref->job && ref->job->state == SX_JOB_RUNNING && ref->job->id);
        if (!ref->job || problem->tasks[t].stage < 0)
            continue;

        struct stage_work *stage = &work[problem->tasks[t].stage];
        double cpus = SX_MAX(SX_MAX(ref->job->req_cpus, ref->job->cpus), 1);
        double run_s = sx_problem_runtimes(problem, t)[0];
        bool ready = ref->ready && ref->job->state == SX_JOB_READY && ref->job->id;

        if (running[t]) {
            stage->running = true;
            continue;
        }
        if (!stage->job || (ready && !stage->ready))
            stage->job = ref->job;
        stage->ready |= ready;
        stage->placed |= sx_task_movable(&problem->tasks[t]);
        stage->width +=
            ref->job->gpus > 0 ? (double)ref->job->gpus * SX_MAX(ref->job->req_nodes, 1) : cpus;
        stage->tasks++;
        cpu_s += cpus * run_s;
        longest_s = fmax(longest_s, run_s);
    }
    return cpu_s / slots + longest_s;
}

static struct sx_traffic traffic_of(struct sx_engine *engine, const struct sx_job *job,
                                    double over_s)
{
    struct sx_active_job active = {.uid = job->uid,
                                   .request = sx_job_resources(job),
                                   .partition = sx_waits_partition(job->partition)};
    struct sx_wait_request request = sx_waits_request(&active, 0, NAN);

    return sx_wait_model_traffic(sx_waits_model(engine), &request, over_s, engine->snapshot.now);
}

/* Quantiles of an exponential distribution with a mean of 1. */
static double exponential_point(int point)
{
    return -log1p(-(point + 0.5) / SX_WAIT_POINTS);
}

/* While a stage waits for its parents, others' jobs take the CPUs that come free. If it keeps its
 * place ahead of them it waits for their ends, and for more of those the wider it is. If it does
 * not, or if Sextant cannot place it, it waits as new jobs do. */
static void add_later_wait(struct sx_stage_delay *delay, const struct stage_work *work,
                           struct sx_traffic traffic, double passing)
{
    double width = fmin(work->width / traffic.size, 1), as_new = work->placed ? passing : 1;
    double ahead_s = fmin(traffic.load, 1) * width * traffic.runtime_s;
    double new_s = traffic.load > 0 ? fmax(traffic.wait_s / M_LN2, ahead_s) : 0;

    for (int k = 0; k < SX_WAIT_POINTS; k++)
        delay->wait_s[k] = ((1 - as_new) * ahead_s + as_new * new_s) * exponential_point(k);
}

/* Others' jobs that pass the pipeline's take a share of the CPUs. */
static void set_stretch(struct sx_stage_delays *delays, struct sx_traffic traffic, double passing)
{
    for (int k = 0; k < SX_WAIT_POINTS; k++) {
        double share = passing * traffic.load *
                       exp(LOAD_LOG_SD * sx_stats_normal_quantile((k + 0.5) / SX_WAIT_POINTS));

        delays->stretch[k] = fmax(delays->stretch[k], 1 / (1 - fmin(share, MAX_OTHERS_SHARE)));
    }
}

int sx_stage_delays_prepare(struct sx_stage_delays *delays, struct sx_engine *engine,
                            struct sx_room *room, const struct sx_pipeline_problem *input)
{
    struct stage_work *work = NULL;
    struct sx_wait wait = {0};
    bool under_way = input->can_start;
    struct passing passing = {NAN, NAN};
    int queued = 0;

    *delays = (struct sx_stage_delays){0};
    for (int k = 0; k < SX_WAIT_POINTS; k++)
        delays->stretch[k] = 1;
    for (int t = 0; t < input->problem->task_count; t++)
        delays->stage_count = SX_MAX(delays->stage_count, input->problem->tasks[t].stage + 1);
    if (!SX_NEW(delays->stages, delays->stage_count) ||
        !SX_NEW(delays->running, input->problem->task_count) || !SX_NEW(work, delays->stage_count))
        return -1;

    double length_s = list_work(input, work, delays->running);

    for (int s = 0; s < delays->stage_count; s++)
        under_way |= work[s].running;
    for (int s = 0; s < delays->stage_count; s++) {
        struct sx_stage_delay *delay = &delays->stages[s];

        if (!work[s].job)
            continue;

        struct sx_traffic traffic = traffic_of(engine, work[s].job, length_s);

        if (isnan(passing.at_once))
            passing = passing_of(engine, work[s].job);
        set_stretch(delays, traffic, passing.at_once);
        delay->placed = work[s].placed;
        delay->waves =
            work[s].placed ? 1 : fmin(fmax(ceil(work[s].width / traffic.size), 1), work[s].tasks);
        delay->waits_now = work[s].ready && !(work[s].placed ? under_way : work[s].running);
        if (!work[s].ready && !work[s].running)
            add_later_wait(delay, &work[s], traffic, passing.aged);
        if (!delay->waits_now)
            continue;
        /* The plan has the tasks that it places wait for each other, so one wait serves them all.
         */
        if (!delays->reason && queued++ < (work[s].placed ? 1 : MAX_QUEUED_STAGES))
            delays->reason = sx_job_wait(engine, room, work[s].job, &wait);
        for (int k = 0; k < SX_WAIT_POINTS; k++)
            delay->wait_s[k] = wait.seconds[k];
        delays->waits = true;
        delays->basis = wait.basis;
    }
    free(work);
    return 0;
}

/* The plan's own wait, which the model's replaces. The stages that it places share one. */
static void find_first_starts(struct sx_stage_delays *delays, const struct sx_problem *problem,
                              const struct sx_timed_schedule *schedule)
{
    double placed_s = INFINITY;

    for (int s = 0; s < delays->stage_count; s++)
        delays->stages[s].planned = (struct sx_stage_span){.start = INFINITY};
    for (int t = 0; t < problem->task_count; t++) {
        if (problem->tasks[t].stage < 0)
            continue;

        struct sx_stage_delay *stage = &delays->stages[problem->tasks[t].stage];

        stage->planned.start = fmin(stage->planned.start, schedule->start[t]);
        stage->planned.end = fmax(stage->planned.end, schedule->end[t]);
        if (stage->waits_now && sx_task_movable(&problem->tasks[t]))
            placed_s = fmin(placed_s, schedule->start[t]);
    }
    delays->planned_wait_s = isinf(placed_s) ? 0 : placed_s;
}

/* A task is as late as the last of its parents, and then waits itself. */
static double start_delay_s(const struct sx_stage_delays *delays, const struct sx_problem *problem,
                            const struct sx_timed_schedule *schedule, const double *end_delay_s,
                            int t, int k)
{
    const struct sx_task *task = &problem->tasks[t];
    double planned = task->release, delayed = task->release;
    bool enters = true;

    for (int i = problem->first_parent[t]; i < problem->first_parent[t + 1]; i++) {
        int parent = problem->parents[i].task;

        planned = fmax(planned, schedule->end[parent]);
        delayed = fmax(delayed, schedule->end[parent] + end_delay_s[parent]);
        enters &= problem->tasks[parent].stage != task->stage;
    }
    if (task->stage < 0)
        return delayed - planned;

    const struct sx_stage_delay *stage = &delays->stages[task->stage];
    double replaced_s =
        enters && stage->waits_now && sx_task_movable(task) ? delays->planned_wait_s : 0;

    return delayed - planned + (enters ? stage->wait_s[k] - replaced_s : 0) +
           (delays->stretch[k] - 1) * fmax(schedule->start[t] - planned - replaced_s, 0);
}

static void spread_case(struct sx_stage_delays *delays, const struct sx_problem *problem,
                        const struct sx_timed_schedule *schedule, int k, double *end_delay_s)
{
    for (int s = 0; s < delays->stage_count; s++) {
        delays->stages[s].start_s[k] = INFINITY;
        delays->stages[s].end_s[k] = -INFINITY;
    }
    for (int i = 0; i < problem->task_count; i++) {
        int t = problem->topological[i], s = problem->tasks[t].stage;
        double start = schedule->start[t], end = schedule->end[t];
        double delay_s =
            delays->running[t] ? 0 : start_delay_s(delays, problem, schedule, end_delay_s, t, k);

        end_delay_s[t] = delay_s;
        if (s < 0)
            continue;

        struct sx_stage_delay *stage = &delays->stages[s];

        end_delay_s[t] += delays->running[t] ? 0 : (stage->waves - 1) * (end - start);
        stage->start_s[k] = fmin(stage->start_s[k], start + delay_s - stage->planned.start);
        stage->end_s[k] = fmax(stage->end_s[k], end + end_delay_s[t] - stage->planned.end);
    }
}

int sx_stage_delays_spread(struct sx_stage_delays *delays, const struct sx_problem *problem,
                           const struct sx_timed_schedule *schedule)
{
    double *end_delay_s = SX_NEW(end_delay_s, problem->task_count);

    if (!end_delay_s)
        return -1;
    find_first_starts(delays, problem, schedule);
    for (int k = 0; k < SX_WAIT_POINTS; k++)
        spread_case(delays, problem, schedule, k, end_delay_s);
    free(end_delay_s);
    return 0;
}

void sx_stage_delays_clear(struct sx_stage_delays *delays)
{
    free(delays->stages);
    free(delays->running);
    *delays = (struct sx_stage_delays){0};
}
