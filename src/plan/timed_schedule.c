#include "plan/timed_schedule.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/error.h"
#include "plan/task_order.h"
#include "plan/schedule_eval.h"

static int last_input(const struct sx_timed_schedule *table, const struct sx_problem *problem,
                      int task)
{
    double latest = -1;
    int last = -1;

    for (int e = problem->first_parent[task]; e < problem->first_parent[task + 1]; e++) {
        const struct sx_task_link *link = &problem->parents[e];
        bool moved = table->plan.node[link->task] != table->plan.node[task];
        double arrival = table->end[link->task] + (moved ? link->cost : 0);

        if (arrival > latest) {
            latest = arrival;
            last = link->task;
        }
    }
    return last;
}

static void trace_path(struct sx_timed_schedule *table, const struct sx_problem *problem)
{
    int last = -1;

    for (int i = 0; i < problem->task_count; i++) {
        int task = table->plan.order[i];

        if (table->end[task] == table->makespan && !problem->tasks[task].background)
            last = task;
    }
    for (int task = last; task >= 0; task = last_input(table, problem, task))
        table->path_length++;
    for (int task = last, at = table->path_length; at > 0; task = last_input(table, problem, task))
        table->path[--at] = task;
}

int sx_timed_schedule_make(struct sx_timed_schedule *table, const struct sx_problem *problem,
                           const struct sx_plan_options *options, struct sx_error *err)
{
    int tasks = problem->task_count, rc = -1;
    struct sx_schedule_eval *replay = NULL;
    uint64_t *scratch = NULL;

    *table = (struct sx_timed_schedule){0};
    if (sx_schedule_init(&table->plan, tasks) == 0 &&
        sx_plan(problem, options, &table->plan, err) == 0 && SX_NEW(table->start, tasks) &&
        SX_NEW(table->end, tasks) && SX_NEW(table->path, tasks) &&
        SX_NEW(scratch, 2 * (size_t)tasks) &&
        (replay = sx_schedule_eval_create(problem, options->kernel))) {
        sx_schedule_eval_load(replay, &table->plan);
        table->makespan = sx_schedule_eval_exact(replay, NULL, table->start, table->end);
        sx_task_order_sort(table->start, 1, table->plan.order, table->plan.order, tasks, scratch);
        trace_path(table, problem);
        rc = 0;
    }
    sx_schedule_eval_destroy(replay);
    free(scratch);
    return rc < 0 ? sx_fail_memory(err) : 0;
}

void sx_timed_schedule_clear(struct sx_timed_schedule *table)
{
    sx_schedule_clear(&table->plan);
    free(table->start);
    free(table->end);
    free(table->path);
    *table = (struct sx_timed_schedule){0};
}
