#include "sim/stock.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "plan/resource_profile.h"

struct course {
    double end; /* NaN until it has started */
    int node, parents;
    bool over;
};

struct queue {
    const struct sx_problem *problem;
    const int *order;
    const float *factor;
    struct course *tasks;
    struct sx_resource_set *used; /* by node */
    double now, next;
};

static void occupy(struct queue *queue, int task, int node, int times)
{
    const struct sx_task *asked = &queue->problem->tasks[task];

    if (node == SX_NOWHERE || asked->cpus == 0)
        return;
    queue->used[node].slots += times * sx_task_slots(asked, &queue->problem->nodes[node]);
    queue->used[node].gpus += times * asked->gpus;
    queue->used[node].memory += times * asked->memory;
}

static int node_for(struct queue *queue, int task)
{
    const struct sx_problem *problem = queue->problem;
    const struct sx_task *asked = &problem->tasks[task];
    int best = SX_NOWHERE;

    for (int n = 0; n < problem->node_count; n++) {
        const struct sx_plan_node *node = &problem->nodes[n];
        const struct sx_resource_set *used = &queue->used[n];
        double release = sx_problem_release(problem, task, n);

        if (used->slots + sx_task_slots(asked, node) > node->slots ||
            used->gpus + asked->gpus > node->gpus || used->memory + asked->memory > node->memory ||
            !sx_problem_fits(problem, task, n))
            continue;
        if (release > queue->now)
            queue->next = fmin(queue->next, release);
        else if (best == SX_NOWHERE)
            best = n;
    }
    return best;
}

static void start(struct queue *queue, int task, int node)
{
    queue->tasks[task].node = node;
    queue->tasks[task].end = fmax(queue->now, queue->problem->tasks[task].release) +
                             queue->factor[task] * sx_problem_duration(queue->problem, task, node);
    occupy(queue, task, node, 1);
}

/* Ends what is due, starts what can, and finds the next moment at which anything may happen. */
static void step(struct queue *queue)
{
    const struct sx_problem *problem = queue->problem;
    int full = -1; /* a stage that has found no room */

    queue->next = INFINITY;
    for (int t = 0; t < problem->task_count; t++) {
        if (queue->tasks[t].over || !(queue->tasks[t].end <= queue->now))
            continue;
        queue->tasks[t].over = true;
        occupy(queue, t, queue->tasks[t].node, -1);
        for (int e = problem->first_child[t]; e < problem->first_child[t + 1]; e++)
            queue->tasks[problem->children[e].task].parents--;
    }
    for (int i = 0; i < problem->task_count; i++) {
        int t = queue->order[i], stage = problem->tasks[t].stage;
        struct course *task = &queue->tasks[t];
        bool ready = isnan(task->end) && task->parents == 0;

        if (ready && !sx_task_movable(&problem->tasks[t]))
            start(queue, t, problem->tasks[t].fixed);
        else if (ready && stage != full && (task->node = node_for(queue, t)) != SX_NOWHERE)
            start(queue, t, task->node);
        else if (ready)
            full = stage;
        queue->next = task->over ? queue->next : fmin(queue->next, task->end);
    }
}

double sx_stock_makespan(const struct sx_problem *problem, const int *order, const float *factor)
{
    struct queue queue = {.problem = problem, .order = order, .factor = factor};
    double makespan = NAN;

    if (SX_NEW(queue.tasks, problem->task_count) && SX_NEW(queue.used, problem->node_count)) {
        for (int t = 0; t < problem->task_count; t++) {
            queue.tasks[t] = (struct course){
                NAN, SX_NOWHERE, problem->first_parent[t + 1] - problem->first_parent[t]};
            if (problem->tasks[t].fixed != SX_NOWHERE && queue.tasks[t].parents == 0)
                start(&queue, t, problem->tasks[t].fixed);
        }
        for (; isfinite(queue.now); queue.now = queue.next)
            step(&queue);
        for (int t = 0; t < problem->task_count; t++)
            makespan = problem->tasks[t].background ? makespan : fmax(makespan, queue.tasks[t].end);
    }
    free(queue.tasks);
    free(queue.used);
    return makespan;
}
