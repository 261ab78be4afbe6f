#include "pipeline/savings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "pipeline/stock.h"
#include "plan/replay.h"
#include "plan/timetable.h"

#define SEARCH_SECONDS 0.005

struct sx_savings {
    struct sx_problem *problem;
    struct sx_timetable table;
    struct task_id {
        int64_t id; /* 0 for the planner's own steps, and for others' jobs */
        int task;
        bool running;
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

struct sx_savings *sx_savings_create(struct sx_outlook *outlook, double now)
{
    struct sx_plan_options options = {.threads = 1, .budget = SEARCH_SECONDS};
    int count = outlook->problem->task_count;

    for (int t = 0; t < count; t++)
        if (sx_task_movable(&outlook->problem->tasks[t]) && !outlook->origins[t].trusted)
            return NULL;

    struct sx_savings *savings = calloc(1, sizeof(*savings));

    if (!savings || !SX_NEW(savings->tasks, count) || !SX_NEW(savings->factor, count) ||
        !SX_NEW(savings->order, count) ||
        sx_timetable_make(&savings->table, outlook->problem, &options, NULL) < 0) {
        sx_savings_destroy(savings);
        return NULL;
    }
    for (int t = 0; t < count; t++) {
        const struct sx_job *job = outlook->origins[t].job;

        if (job)
            savings->tasks[t] =
                (struct task_id){job->id, outlook->origins[t].task, job->state == SX_JOB_RUNNING};
        savings->factor[t] = 1;
        savings->order[t] = t;
    }
    qsort_r(savings->order, count, sizeof(int), by_id_and_index, savings->tasks);
    savings->since = savings->last_end = now;
    savings->problem = outlook->problem;
    outlook->problem = NULL;
    return savings;
}

void sx_savings_destroy(struct sx_savings *savings)
{
    if (!savings)
        return;
    sx_timetable_clear(&savings->table);
    sx_problem_destroy(savings->problem);
    free(savings->tasks);
    free(savings->order);
    free(savings->factor);
    free(savings);
}

/* On a node that the problem lacks, or that it was not to use, the planned one stands in. */
static double estimate_on(const struct sx_savings *savings, int task, const char *name)
{
    const struct sx_problem *problem = savings->problem;
    int node = savings->table.plan.node[task];

    for (int n = 0; sx_task_movable(&problem->tasks[task]) && n < problem->node_count; n++)
        if (!strcmp(problem->nodes[n].name, name))
            node = n;
    return sx_problem_duration(problem, task, node);
}

static double replay_plan(const struct sx_savings *savings)
{
    struct sx_replay *replay = sx_replay_create(savings->problem, SX_KERNEL_SCALAR);
    int count = savings->problem->task_count;
    double *times = SX_NEW(times, 2 * (size_t)count), makespan = NAN;

    if (replay && times) {
        sx_replay_load(replay, &savings->table.plan);
        makespan = sx_replay_exact(replay, savings->factor, times, times + count);
    }
    free(times);
    sx_replay_destroy(replay);
    return makespan;
}

bool sx_savings_settle(struct sx_savings *savings, sx_task_run_lookup *lookup, void *context,
                       struct sx_settlement *out)
{
    for (; savings->settled < savings->problem->task_count; savings->settled++) {
        const struct task_id *task = &savings->tasks[savings->settled];
        struct sx_task_run run;

        if (!task->id)
            continue;
        if (!lookup(context, task->id, task->task, &run))
            return false;

        double seconds = task->running ? run.end - savings->since : run.seconds;

        savings->factor[savings->settled] =
            (float)(fmax(seconds, 0) / estimate_on(savings, savings->settled, run.node));
        savings->last_end = fmax(savings->last_end, run.end);
    }
    *out = (struct sx_settlement){
        .stock = sx_stock_makespan(savings->problem, savings->order, savings->factor),
        .plan = replay_plan(savings),
        .real = savings->last_end - savings->since};
    return !isnan(out->stock) && !isnan(out->plan);
}
