#include "pipeline/expected_jobs.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/error.h"

#define MAX_LOG_SCALE 2.0

/* A step's tasks in the problem, real and expected. */
struct step_tasks {
    int *items, count;
    double *log_scales; /* by item: how much longer it is than its step's usual job */
    int join;           /* the task that ends when they all have, or 0 until it is needed */
};

static int list_task(struct sx_task_builder *builder, struct step_tasks *tasks, int task,
                     double log_scale)
{
    int count = tasks->count;

    if (!SX_PUSH(tasks->log_scales, count) || !SX_PUSH(tasks->items, tasks->count))
        return sx_fail_memory(builder->err);
    tasks->log_scales[count - 1] = fmin(fmax(log_scale, -MAX_LOG_SCALE), MAX_LOG_SCALE);
    tasks->items[tasks->count - 1] = task;
    return 0;
}

static int add_edges(struct sx_task_builder *builder, const int *parents, int count, int child)
{
    for (int i = 0; i < count; i++)
        if (sx_problem_add_edge(builder->input->problem, parents[i], child, 0, builder->err) < 0)
            return -1;
    return 0;
}

static int follow_all(struct sx_task_builder *builder, struct step_tasks *parents, int child)
{
    if (!parents->join && ((parents->join = sx_task_builder_add_wait(builder, 0)) < 0 ||
                           add_edges(builder, parents->items, parents->count, parents->join) < 0))
        return -1;
    return add_edges(builder, &parents->join, 1, child);
}

/* The child is the step's expected job of this number, and share is how many parents each has.
 * Those for which none are left follow jobs that have just ended. */
static int follow_each(struct sx_task_builder *builder, const struct step_tasks *parents,
                       double share, int number, int child)
{
    int first = (int)fmin(floor(number * share), parents->count);
    int end = (int)fmin(ceil((number + 1) * share), parents->count);

    return add_edges(builder, parents->items + first, end - first, child);
}

/* Adds the wait from the parents' ends to the job's submission, and returns it; or -1. */
static int add_submission(struct sx_task_builder *builder, const struct sx_step_graph *graph,
                          struct step_tasks *tasks, int s, int number)
{
    const struct sx_graph_step *step = &graph->steps[s];
    int wait = sx_task_builder_add_wait(builder, step->lag_s), rc = wait;

    for (int p = 0; rc >= 0 && p < s; p++) {
        double share = (double)graph->steps[p].past_count / step->past_count;

        if (step->links[p] == SX_LINK_ALL && tasks[p].count > 0)
            rc = follow_all(builder, &tasks[p], wait);
        else if (step->links[p] == SX_LINK_EACH && tasks[p].count > 0)
            rc = follow_each(builder, &tasks[p], share, number, wait);
    }
    return rc < 0 ? -1 : wait;
}

static double log_seconds(const struct sx_task_builder *builder, const struct sx_job *job, int task)
{
    struct sx_job_predictor predictor = sx_job_predictor_for(builder->cluster->predictor, job);

    return sx_job_predictor_estimate(&predictor, task, builder->candidates->types[0]).log.mean;
}

/* A job's inputs do not exist yet. But if it follows one job alone, it is taken to be as much
 * longer than usual as that one is, so that the largest sample has the longest chain. */
static double inherited_log_scale(const struct sx_step_graph *graph, const struct step_tasks *tasks,
                                  int s, int number)
{
    for (int p = s - 1; p >= 0; p--)
        if (graph->steps[s].links[p] == SX_LINK_EACH && tasks[p].log_scales &&
            number < tasks[p].count && graph->steps[p].past_count == graph->steps[s].past_count)
            return tasks[p].log_scales[number];
    return 0;
}

static int add_step(struct sx_task_builder *builder, const struct sx_pipeline *pipeline,
                    struct step_tasks *tasks, int s, struct sx_plan_limits limits)
{
    struct sx_graph_step *step = &pipeline->graph->steps[s];
    int place = pipeline->stage_count + s;
    struct sx_stage_counts *counts = &builder->input->stages[place];

    step->job.manageable = limits.forecast;
    for (; counts->planned < step->expected && builder->input->problem->task_count < limits.tasks;
         counts->planned++) {
        int wait = add_submission(builder, pipeline->graph, tasks, s, counts->planned);
        int task = wait < 0 ? -1 : sx_task_builder_add_pending(builder, &step->job, -1, place);
        double log_scale = inherited_log_scale(pipeline->graph, tasks, s, counts->planned);

        if (task < 0 || add_edges(builder, &wait, 1, task) < 0 ||
            list_task(builder, &tasks[s], task, log_scale) < 0)
            return -1;
        for (int type = 0; type < builder->input->problem->type_count; type++)
            sx_problem_runtimes(builder->input->problem, task)[type] *= exp(log_scale);
    }
    counts->deferred = step->expected - counts->planned;
    return 0;
}

int sx_expected_jobs_add(struct sx_task_builder *builder, const struct sx_pipeline *pipeline,
                         struct sx_plan_limits limits)
{
    const struct sx_step_graph *graph = pipeline->graph;
    struct step_tasks tasks[SX_MAX_WORKFLOW_STEPS] = {0};
    int rc = 0;

    for (int t = 0; rc == 0 && t < builder->input->problem->task_count; t++) {
        const struct sx_job *job = builder->input->refs[t].job;
        const struct sx_graph_step *step = job ? sx_step_graph_find(graph, job->key.kind) : NULL;

        if (step)
            rc = list_task(builder, &tasks[step - graph->steps], t,
                           log_seconds(builder, job, builder->input->refs[t].task) -
                               log_seconds(builder, &step->job, -1));
    }
    for (int s = 0; rc == 0 && s < graph->count; s++)
        rc = add_step(builder, pipeline, tasks, s, limits);
    for (int s = 0; s < graph->count; s++) {
        free(tasks[s].items);
        free(tasks[s].log_scales);
    }
    return rc;
}
