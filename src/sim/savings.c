#include "sim/savings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "sim/stock.h"
#include "plan/schedule_eval.h"
#include "plan/timed_schedule.h"

#define SEARCH_SECONDS 0.005
#define SHORTEST_RUN 0.1

struct sx_savings {
    struct sx_problem *problem;
    struct sx_timed_schedule timed;
    struct task_id {
        int64_t id; /* 0 for the planner's own steps, and for others' jobs */
        int task;
        bool running;
        int node; /* on which it ran, once it is settled */
    } * tasks;
    int *order;    /* the tasks by id and index */
    float *factor; /* by task: its real run time over the estimate */
    int settled;   /* tasks before this one have their factor */
    double since, last_end;
};

static int by_id_and_index(const void *left, const void *right, void *tasks)
{
    const struct task_id *a = (struct task_id *)tasks + *(const int *)left,
                         *b = (struct task_id *)tasks + *(const int *)right;

    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : a->task - b->task;
}

struct sx_savings *sx_savings_create(struct sx_pipeline_problem *input, double now)
{
    struct sx_plan_options options = {.threads = 1, .budget = SEARCH_SECONDS};
    int count = input->problem->task_count;

    if (!input->trusted)
        return NULL;

    struct sx_savings *savings = calloc(1, sizeof(*savings));

    if (!savings || !SX_NEW(savings->tasks, count) || !SX_NEW(savings->factor, count) ||
        !SX_NEW(savings->order, count) ||
        sx_timed_schedule_make(&savings->timed, input->problem, &options, NULL) < 0) {
        sx_savings_destroy(savings);
        return NULL;
    }
    for (int t = 0; t < count; t++) {
        const struct sx_job *job = input->refs[t].job;

        if (job)
            savings->tasks[t] =
                (struct task_id){job->id, input->refs[t].task, job->state == SX_JOB_RUNNING};
        savings->factor[t] = 1;
        savings->order[t] = t;
    }
    qsort_r(savings->order, count, sizeof(int), by_id_and_index, savings->tasks);
    savings->since = savings->last_end = now;
    savings->problem = input->problem;
    input->problem = NULL;
    return savings;
}

void sx_savings_destroy(struct sx_savings *savings)
{
    if (!savings)
        return;
    sx_timed_schedule_clear(&savings->timed);
    sx_problem_destroy(savings->problem);
    free(savings->tasks);
    free(savings->order);
    free(savings->factor);
    free(savings);
}

/* On a node that the problem lacks, or that it was not to use, the planned one stands in. */
static int node_named(const struct sx_savings *savings, int task, const char *name)
{
    const struct sx_problem *problem = savings->problem;

    for (int n = 0; sx_task_movable(&problem->tasks[task]) && n < problem->node_count; n++)
        if (!strcmp(problem->nodes[n].name, name))
            return n;
    return savings->timed.plan.node[task];
}

/* The geometric mean of the factors of the tasks that ran on the type, or with -1 on any. */
static double mean_factor(const struct sx_savings *savings, int type)
{
    const struct sx_problem *problem = savings->problem;
    double sum = 0;
    int count = 0;

    for (int t = 0; t < problem->task_count; t++) {
        if (sx_task_movable(&problem->tasks[t]) &&
            (type < 0 || problem->nodes[savings->tasks[t].node].type == type)) {
            sum += logf(savings->factor[t]);
            count++;
        }
    }
    return count > 0 ? exp(sum / count) : NAN;
}

/* What all tasks on a type had in common is the type's, and must not follow them to other types.
 * Returns false for ENOMEM, with nothing changed. */
static bool correct_types(struct sx_savings *savings)
{
    struct sx_problem *problem = savings->problem;
    double *effect = SX_NEW(effect, problem->type_count), overall = mean_factor(savings, -1);

    for (int type = 0; effect && type < problem->type_count; type++) {
        effect[type] = mean_factor(savings, type);
        effect[type] = isnan(effect[type]) ? overall : effect[type];
    }
    for (int t = 0; effect && t < problem->task_count; t++) {
        if (!sx_task_movable(&problem->tasks[t]))
            continue;
        savings->factor[t] /= (float)effect[problem->nodes[savings->tasks[t].node].type];
        for (int type = 0; type < problem->type_count; type++)
            sx_problem_runtimes(problem, t)[type] *= effect[type];
    }

    bool done = effect != NULL;

    free(effect);
    return done;
}

static double replay_plan(const struct sx_savings *savings)
{
    struct sx_schedule_eval *eval = sx_schedule_eval_create(savings->problem, SX_KERNEL_SCALAR);
    int count = savings->problem->task_count;
    double *times = SX_NEW(times, 2 * (size_t)count), makespan = NAN;

    if (eval && times) {
        sx_schedule_eval_load(eval, &savings->timed.plan);
        makespan = sx_schedule_eval_exact(eval, savings->factor, times, times + count);
    }
    free(times);
    sx_schedule_eval_destroy(eval);
    return makespan;
}

bool sx_savings_evaluate(struct sx_savings *savings, sx_savings_run_lookup *lookup, void *context,
                         struct sx_savings_result *out)
{
    for (; savings->settled < savings->problem->task_count; savings->settled++) {
        struct task_id *task = &savings->tasks[savings->settled];
        struct sx_savings_run run;

        if (!task->id)
            continue;
        if (!lookup(context, task->id, task->task, &run))
            return false;

        double seconds = task->running ? run.end - savings->since : run.seconds;

        task->node = node_named(savings, savings->settled, run.node);
        savings->factor[savings->settled] =
            (float)(fmax(seconds, SHORTEST_RUN) /
                    sx_problem_duration(savings->problem, savings->settled, task->node));
        savings->last_end = fmax(savings->last_end, run.end);
    }
    if (!correct_types(savings))
        return false;
    *out = (struct sx_savings_result){
        .stock_s = sx_stock_makespan(savings->problem, savings->order, savings->factor),
        .plan_s = replay_plan(savings),
        .real_s = savings->last_end - savings->since};
    return !isnan(out->stock_s) && !isnan(out->plan_s);
}
