#include "pipeline/manageable.h"

#include "plan/rank.h"

/* Shorter tasks lose more by waiting for a plan than it can win. */
#define MIN_TASK_S 1.5

/* Whether people have put some of its tasks before others, by --nice, scontrol top or a priority.
 * Stages that are not ready together have no order to keep. */
static bool has_given_order(const struct sx_pipeline *pipeline)
{
    const struct sx_job *ready = NULL, *last = NULL;

    for (int j = 0; j < pipeline->job_count; j++) {
        const struct sx_job *job = pipeline->jobs[j];

        if (job->state != SX_JOB_READY && job->state != SX_JOB_WAITING)
            continue;
        if ((last && last->id == job->id && last->precedence != job->precedence) ||
            (ready && job->state == SX_JOB_READY && ready->precedence != job->precedence))
            return true;
        last = job;
        ready = job->state == SX_JOB_READY ? job : ready;
    }
    return false;
}

/* Under a limit of one job, the order of all the user's jobs may matter. And a task that is held
 * while it waits for its limit would lose its turn to the next job under that limit. */
static bool is_at_limit(const struct sx_pipeline_plan *plan)
{
    int running = sx_pipeline_plan_running(plan);

    for (int t = 0; t < plan->problem->task_count; t++) {
        if (!sx_task_movable(&plan->problem->tasks[t]))
            continue;

        int headroom = sx_cluster_headroom(plan->cluster, plan->input->refs[t].job);

        if (headroom <= 1 - running || (headroom == 0 && plan->own->contested))
            return true;
    }
    return false;
}

/* Slurm does better alone with very short tasks, and with more starts than one answer may hold. */
static bool is_worth_managing(const struct sx_pipeline_plan *plan)
{
    const struct sx_problem *problem = plan->problem;
    int due = 0, ready = 0, brief = 0;

    for (int t = 0; t < problem->task_count; t++) {
        if (!sx_task_movable(&problem->tasks[t]))
            continue;
        due += sx_timed_schedule_due(plan->timed, problem, t);
        ready += plan->input->refs[t].ready;
        brief += plan->input->refs[t].ready && sx_rank_fastest(problem, t) < MIN_TASK_S;
    }
    return due <= 4 * SX_MAX_STARTS && (brief < ready || ready < SX_MAX_STARTS / 2);
}

bool sx_pipeline_is_manageable(const struct sx_pipeline_plan *plan)
{
    return is_worth_managing(plan) && !has_given_order(plan->own) && !is_at_limit(plan);
}
