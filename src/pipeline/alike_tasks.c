#include "pipeline/alike_tasks.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"

struct planned_slot {
    double start, end;
    int node, task;
};

static int by_start(const void *left, const void *right)
{
    const struct planned_slot *a = left, *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return a->node != b->node ? a->node - b->node : a->task - b->task;
}

static int by_index(const void *left, const void *right)
{
    return ((const struct sx_task_ref *)left)->task - ((const struct sx_task_ref *)right)->task;
}

static bool have_same_children(const struct sx_problem *problem, int a, int b)
{
    const int *first = problem->first_child;
    int count = first[a + 1] - first[a];
    bool same = count == first[b + 1] - first[b];

    for (int i = 0; same && i < count; i++)
        same = problem->children[first[a] + i].task == problem->children[first[b] + i].task;
    return same;
}

static bool are_alike(const struct sx_pipeline_problem *input, int a, int b)
{
    const struct sx_problem *problem = input->problem;
    const struct sx_task *one = &problem->tasks[a], *other = &problem->tasks[b];
    const struct sx_job *job = input->refs[a].job, *other_job = input->refs[b].job;
    size_t types = problem->type_count;

    return input->refs[a].ready && input->refs[b].ready && sx_task_movable(one) &&
           sx_task_movable(other) && job->id && job->id == other_job->id &&
           job->node_mask == other_job->node_mask && job->limit == other_job->limit &&
           one->cpus == other->cpus && one->gpus == other->gpus && one->memory == other->memory &&
           !memcmp(problem->runtime + a * types, problem->runtime + b * types,
                   types * sizeof(double)) &&
           have_same_children(problem, a, b);
}

int sx_alike_tasks_order(struct sx_pipeline_problem *input, const struct sx_timed_schedule *timed)
{
    int count = input->problem->task_count;
    struct planned_slot *slots = SX_NEW(slots, count);
    struct sx_task_ref *refs = slots ? SX_NEW(refs, count) : NULL;

    for (int first = 0, alike; refs && first < count; first += alike) {
        for (alike = 0;
             first + alike < count && (alike == 0 || are_alike(input, first, first + alike));
             alike++) {
            int t = first + alike;

            slots[alike] =
                (struct planned_slot){timed->start[t], timed->end[t], timed->plan.node[t], t};
            refs[alike] = input->refs[t];
        }
        sx_array_sort(slots, alike, sizeof(*slots), by_start);
        sx_array_sort(refs, alike, sizeof(*refs), by_index);
        for (int i = 0; i < alike; i++)
            input->refs[slots[i].task] = refs[i];
    }

    int rc = refs ? 0 : -1;

    free(slots);
    free(refs);
    return rc;
}
