#include "sim/savings.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "plan/schedule_eval.h"
#include "plan/timed_schedule.h"
#include "sim/problem_sim.h"

#define SEARCH_S 0.005
#define MIN_RUN_S 0.1

struct savings_task {
    int64_t id; /* 0 for joins, and for others' jobs */
    int index;
    bool running; /* when the problem was made */
    int node;     /* on which it ran, or SX_NOWHERE if the problem lacks that */
    double seconds;
};

struct sx_savings {
    struct sx_problem *problem;
    struct savings_task *tasks;
    int collected; /* tasks before this one have their run */
    double since, last_end;
};

struct sx_savings *sx_savings_create(struct sx_pipeline_problem *input, double now)
{
    struct sx_savings *savings = input->trusted ? calloc(1, sizeof(*savings)) : NULL;

    if (!savings || !SX_NEW(savings->tasks, input->problem->task_count)) {
        free(savings);
        return NULL;
    }
    for (int t = 0; t < input->problem->task_count; t++) {
        const struct sx_job *job = input->refs[t].job;

        if (job)
            savings->tasks[t] = (struct savings_task){.id = job->id,
                                                      .index = input->refs[t].task,
                                                      .running = job->state == SX_JOB_RUNNING};
    }
    savings->since = savings->last_end = now;
    savings->problem = input->problem;
    input->problem = NULL;
    return savings;
}

void sx_savings_destroy(struct sx_savings *savings)
{
    if (!savings)
        return;
    sx_problem_destroy(savings->problem);
    free(savings->tasks);
    free(savings);
}

static int node_named(const struct sx_problem *problem, const char *name)
{
    for (int n = 0; n < problem->node_count; n++)
        if (!strcmp(problem->nodes[n].name, name))
            return n;
    return SX_NOWHERE;
}

bool sx_savings_collect(struct sx_savings *savings, sx_savings_run_lookup *lookup, void *context)
{
    for (; savings->collected < savings->problem->task_count; savings->collected++) {
        struct savings_task *task = &savings->tasks[savings->collected];
        struct sx_savings_run run;

        if (!task->id)
            continue;
        if (!lookup(context, task->id, task->index, &run))
            return false;
        task->node = node_named(savings->problem, run.node);
        task->seconds = fmax(task->running ? run.end - savings->since : run.seconds, MIN_RUN_S);
        savings->last_end = fmax(savings->last_end, run.end);
    }
    return true;
}

/* Each task's real run time over its estimate. Where its node is unknown, the planned one counts.
 */
static void find_factors(struct sx_savings *savings, const struct sx_schedule *plan, float *factor)
{
    const struct sx_problem *problem = savings->problem;

    for (int t = 0; t < problem->task_count; t++) {
        struct savings_task *task = &savings->tasks[t];

        if (task->node == SX_NOWHERE || !sx_task_movable(&problem->tasks[t]) ||
            isinf(sx_problem_duration(problem, t, task->node)))
            task->node = plan->node[t];
        factor[t] =
            task->id ? (float)(task->seconds / sx_problem_duration(problem, t, task->node)) : 1;
    }
}

/* The geometric mean of the factors of the tasks that ran on the type, or with -1 on any. */
static double mean_factor(const struct sx_savings *savings, const float *factor, int type)
{
    const struct sx_problem *problem = savings->problem;
    double sum = 0;
    int count = 0;

    for (int t = 0; t < problem->task_count; t++) {
        if (sx_task_movable(&problem->tasks[t]) &&
            (type < 0 || problem->nodes[savings->tasks[t].node].type == type)) {
            sum += logf(factor[t]);
            count++;
        }
    }
    return count > 0 ? exp(sum / count) : NAN;
}

/* An error that all tasks on a type share is the type's, and must not follow them to other types.
 * This moves it from their factors to the problem's run times. effect is scratch, by type. */
static void correct_types(struct sx_savings *savings, float *factor, double *effect)
{
    struct sx_problem *problem = savings->problem;
    double overall = mean_factor(savings, factor, -1);

    for (int type = 0; type < problem->type_count; type++) {
        effect[type] = mean_factor(savings, factor, type);
        effect[type] = isnan(effect[type]) ? overall : effect[type];
    }
    for (int t = 0; t < problem->task_count; t++) {
        if (!sx_task_movable(&problem->tasks[t]))
            continue;
        factor[t] /= (float)effect[problem->nodes[savings->tasks[t].node].type];
        for (int type = 0; type < problem->type_count; type++)
            sx_problem_runtimes(problem, t)[type] *= effect[type];
    }
}

/* Slurm takes tasks by id and index. An index is below 2^26. */
static double stock_makespan(const struct sx_savings *savings, const float *factor,
                             double *priority)
{
    struct sx_problem_sim stock = {
        .problem = savings->problem, .factor = factor, .priority = priority};

    for (int t = 0; t < savings->problem->task_count; t++)
        priority[t] = -(0x1p26 * (double)savings->tasks[t].id + savings->tasks[t].index);
    return sx_problem_sim_run(&stock);
}

bool sx_savings_simulate(struct sx_savings *savings, struct sx_savings_result *out)
{
    const struct sx_problem *problem = savings->problem;
    struct sx_plan_options options = {.threads = 1, .budget = SEARCH_S};
    struct sx_schedule_eval *eval = sx_schedule_eval_create(problem, SX_KERNEL_SCALAR);
    float *factor = SX_NEW(factor, problem->task_count);
    double *scratch = SX_NEW(scratch, SX_MAX(problem->type_count, problem->task_count));
    struct sx_timed_schedule timed;
    bool ok =
        sx_timed_schedule_make(&timed, problem, &options, NULL) == 0 && eval && factor && scratch;

    if (ok) {
        find_factors(savings, &timed.plan, factor);
        correct_types(savings, factor, scratch);
        sx_schedule_eval_load(eval, &timed.plan);
        out->plan_s = sx_schedule_eval_exact(eval, factor, timed.start, timed.end);
        out->stock_s = stock_makespan(savings, factor, scratch);
        out->real_s = savings->last_end - savings->since;
    }
    sx_timed_schedule_clear(&timed);
    sx_schedule_eval_destroy(eval);
    free(factor);
    free(scratch);
    return ok && !isnan(out->stock_s);
}
