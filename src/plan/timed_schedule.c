#include "plan/timed_schedule.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/error.h"
#include "plan/task_order.h"
#include "plan/schedule_eval.h"

static int last_input(const struct sx_timed_schedule *timed, const struct sx_problem *problem,
                      int task)
{
    double latest = -1;
    int last = -1;

    for (int e = problem->first_parent[task]; e < problem->first_parent[task + 1]; e++) {
        const struct sx_task_link *link = &problem->parents[e];
        bool moved = timed->plan.node[link->task] != timed->plan.node[task];
        double arrival = timed->end[link->task] + (moved ? link->cost : 0);

        if (arrival > latest) {
            latest = arrival;
            last = link->task;
        }
    }
    return last;
}

static void trace_path(struct sx_timed_schedule *timed, const struct sx_problem *problem)
{
    int last = -1;

    for (int i = 0; i < problem->task_count; i++) {
        int task = timed->plan.order[i];

        if (timed->end[task] == timed->makespan && !problem->tasks[task].background)
            last = task;
    }
    for (int task = last; task >= 0; task = last_input(timed, problem, task))
        timed->path_length++;
    for (int task = last, at = timed->path_length; at > 0; task = last_input(timed, problem, task))
        timed->path[--at] = task;
}

int sx_timed_schedule_make(struct sx_timed_schedule *timed, const struct sx_problem *problem,
                           const struct sx_plan_options *options, struct sx_error *err)
{
    int tasks = problem->task_count, rc = -1;
    struct sx_schedule_eval *eval = NULL;
    uint64_t *scratch = NULL;

    *timed = (struct sx_timed_schedule){0};
    if (sx_schedule_init(&timed->plan, tasks) == 0 &&
        (timed->work_s = sx_plan(problem, options, &timed->plan)) >= 0 &&
        SX_NEW(timed->start, tasks) && SX_NEW(timed->end, tasks) && SX_NEW(timed->path, tasks) &&
        SX_NEW(scratch, 2 * (size_t)tasks) &&
        (eval = sx_schedule_eval_create(problem, options->kernel))) {
        sx_schedule_eval_load(eval, &timed->plan);
        timed->makespan = sx_schedule_eval_exact(eval, NULL, timed->start, timed->end);
        sx_task_order_sort(timed->start, 1, timed->plan.order, timed->plan.order, tasks, scratch);
        trace_path(timed, problem);
        rc = 0;
    }
    sx_schedule_eval_destroy(eval);
    free(scratch);
    return rc < 0 ? sx_fail_memory(err) : 0;
}

void sx_timed_schedule_clear(struct sx_timed_schedule *timed)
{
    sx_schedule_clear(&timed->plan);
    free(timed->start);
    free(timed->end);
    free(timed->path);
    *timed = (struct sx_timed_schedule){0};
}
