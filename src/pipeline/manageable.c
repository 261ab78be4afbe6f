#include "pipeline/manageable.h"

#include "pipeline/queue.h"
#include "plan/rank.h"

/* Tasks this short lose more by waiting for a plan than it can win. */
#define MIN_TASK_S 1.5

/* Whether people have put some of its tasks before others, by --nice, scontrol top or a priority.
 * Stages that are not ready together have no order to keep. */
static bool has_given_order(const struct sx_pipelines *all, int pipeline)
{
    const struct sx_job *ready = NULL;

    for (int s = all->items[pipeline].first_stage; s >= 0; s = all->stages[s].next) {
        const struct sx_job *sibling = NULL;

        for (int j = 0; j < all->stages[s].job_count; j++) {
            const struct sx_job *job = all->stages[s].jobs[j];

            if (job->state != SX_JOB_READY && job->state != SX_JOB_WAITING)
                continue;
            if ((sibling && sibling->precedence != job->precedence) ||
                (ready && job->state == SX_JOB_READY && ready->precedence != job->precedence))
                return true;
            sibling = job;
            ready = job->state == SX_JOB_READY ? job : ready;
        }
    }
    return false;
}

/* Under a limit of one job, the order of all the user's jobs may matter. And a task that is held
 * while it waits for its limit would lose its turn to the next job under that limit. */
static bool is_left_to_limit(const struct sx_cluster *cluster, int pipeline,
                             const struct sx_pipeline_problem *input)
{
    bool contested = sx_queue_is_contested(cluster->all, pipeline);
    int running = 0;

    for (int s = 0; s < cluster->all->items[pipeline].stage_count; s++)
        running += input->stages[s].running;
    for (int t = 0; t < input->problem->task_count; t++) {
        if (!sx_task_movable(&input->problem->tasks[t]))
            continue;

        int headroom = sx_cluster_headroom(cluster, input->refs[t].job);

        if (headroom <= 1 - running || (headroom == 0 && contested))
            return true;
    }
    return false;
}

/* Slurm does better alone with very short tasks, and with more starts than one answer may hold. */
static bool is_worth_managing(const struct sx_pipeline_problem *input,
                              const struct sx_timed_schedule *timed)
{
    const struct sx_problem *problem = input->problem;
    int due = 0, ready = 0, brief = 0;

    for (int t = 0; t < problem->task_count; t++) {
        if (!sx_task_movable(&problem->tasks[t]))
            continue;
        due += sx_timed_schedule_due(timed, problem, t);
        ready += input->refs[t].ready;
        brief += input->refs[t].ready && sx_rank_fastest(problem, t) < MIN_TASK_S;
    }
    return due <= 4 * SX_MAX_STARTS && (brief < ready || ready < SX_MAX_STARTS / 2);
}

bool sx_pipeline_is_manageable(const struct sx_cluster *cluster, int pipeline,
                               const struct sx_pipeline_problem *input,
                               const struct sx_timed_schedule *timed)
{
    return is_worth_managing(input, timed) && !has_given_order(cluster->all, pipeline) &&
           !is_left_to_limit(cluster, pipeline, input);
}
