#include "plan/problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/error.h"
#include "plan/task_order.h"

struct sx_problem_edge {
    int parent, child;
    double cost;
};

struct sx_problem *sx_problem_create(int type_count, struct sx_error *err)
{
    struct sx_problem *problem = calloc(1, sizeof(*problem));

    if (!problem) {
        (void)sx_fail_memory(err);
        return NULL;
    }
    problem->type_count = SX_MAX(type_count, 1);
    return problem;
}

void sx_problem_destroy(struct sx_problem *problem)
{
    if (!problem)
        return;
    free(problem->nodes);
    free(problem->tasks);
    free(problem->runtime);
    free(problem->available_at);
    free(problem->edges);
    free(problem->first_parent);
    free(problem->first_child);
    free(problem->parents);
    free(problem->children);
    free(problem->topological);
    free(problem->type_share);
    sx_strtab_clear(&problem->stages);
    sx_strtab_clear(&problem->strings);
    free(problem);
}

static const char *intern(struct sx_problem *problem, const char *text)
{
    if (!text)
        return "";

    int number = sx_strtab_add(&problem->strings, text);

    return number < 0 ? NULL : problem->strings.text[number];
}

struct sx_plan_node *sx_problem_add_node(struct sx_problem *problem, const char *name, int type,
                                         struct sx_error *err)
{
    struct sx_plan_node *node = NULL;

    if (problem->node_count >= SX_MAX_NODES)
        sx_error_set(err, E2BIG, "more than the limit of %d nodes", SX_MAX_NODES);
    else if (!(name = intern(problem, name)) ||
             !(node = SX_PUSH(problem->nodes, problem->node_count)))
        (void)sx_fail_memory(err);
    else
        *node = (struct sx_plan_node){.name = name,
                                      .type = type,
                                      .slots = 1,
                                      .threads_per_core = 1,
                                      .memory = INFINITY,
                                      .slowdown = 1};
    return node;
}

/* Appends a row of infinities to a matrix. */
static double *push_row(double **matrix, int *rows, int columns)
{
    double *row = sx_array_push(matrix, rows, SX_MAX(columns, 1) * sizeof(double));

    for (int i = 0; row && i < columns; i++)
        row[i] = INFINITY;
    return row;
}

struct sx_task *sx_problem_add_task(struct sx_problem *problem, const char *id,
                                    struct sx_error *err)
{
    struct sx_task *task = NULL;
    int rows = problem->task_count;

    if (rows >= SX_MAX_TASKS)
        sx_error_set(err, E2BIG, "more than the limit of %d tasks", SX_MAX_TASKS);
    else if ((long long)rows * problem->type_count >= SX_MAX_RUNTIMES)
        sx_error_set(err, E2BIG, "tasks times node types is over the limit of %d", SX_MAX_RUNTIMES);
    else if (!(id = intern(problem, id)) ||
             !push_row(&problem->runtime, &rows, problem->type_count) ||
             !(task = SX_PUSH(problem->tasks, problem->task_count)))
        (void)sx_fail_memory(err);
    else
        *task = (struct sx_task){
            .id = id, .cpus = 1, .fixed = SX_NOWHERE, .availability = -1, .stage = -1};
    return task;
}

int sx_problem_add_delay(struct sx_problem *problem, const char *id, double seconds,
                         struct sx_error *err)
{
    struct sx_task *task = sx_problem_add_task(problem, id, err);
    int number = problem->task_count - 1;

    if (!task)
        return -1;
    task->cpus = 0;
    for (int type = 0; type < problem->type_count; type++)
        sx_problem_runtimes(problem, number)[type] = seconds;
    return number;
}

double *sx_problem_add_availability(struct sx_problem *problem, struct sx_error *err)
{
    double *row =
        push_row(&problem->available_at, &problem->availability_count, problem->node_count);

    if (!row)
        (void)sx_fail_memory(err);
    return row;
}

int sx_problem_add_edge(struct sx_problem *problem, int parent, int child, double cost,
                        struct sx_error *err)
{
    struct sx_problem_edge *edge = SX_PUSH(problem->edges, problem->edge_count);

    if (!edge)
        return sx_fail_memory(err);
    *edge = (struct sx_problem_edge){.parent = parent, .child = child, .cost = cost};
    return 0;
}

bool sx_problem_fits(const struct sx_problem *problem, int task, int node)
{
    return sx_task_fits(&problem->tasks[task], &problem->nodes[node]) &&
           isfinite(sx_problem_duration(problem, task, node)) &&
           isfinite(sx_problem_release(problem, task, node));
}

/* Groups the edges by child (upward) or by parent. */
static void index_edges(const struct sx_problem *problem, bool upward, int *first,
                        struct sx_task_link *links)
{
    for (int e = 0; e < problem->edge_count; e++)
        first[upward ? problem->edges[e].child : problem->edges[e].parent]++;
    for (int t = 0; t < problem->task_count; t++)
        first[t + 1] += first[t];
    for (int e = problem->edge_count - 1; e >= 0; e--) {
        const struct sx_problem_edge *edge = &problem->edges[e];

        links[--first[upward ? edge->child : edge->parent]] =
            (struct sx_task_link){upward ? edge->parent : edge->child, edge->cost};
    }
}

/* Only the first `sorted` tasks of the topological order could be sorted. */
static int name_cycle(const struct sx_problem *problem, int sorted, struct sx_error *err)
{
    bool *is_sorted;
    int task = 0, *next = SX_NEW(next, problem->task_count);

    if (!SX_NEW(is_sorted, problem->task_count) || !next) {
        free(is_sorted);
        free(next);
        return sx_fail_memory(err);
    }
    for (int i = 0; i < sorted; i++)
        is_sorted[problem->topological[i]] = true;
    for (int t = 0; t < problem->task_count; t++)
        for (int e = problem->first_parent[t]; e < problem->first_parent[t + 1]; e++)
            if (!is_sorted[problem->parents[e].task])
                next[task = t] = problem->parents[e].task;
    /* Every task left over has a parent left over, so a long enough walk ends on the cycle. */
    for (int i = 0; i < problem->task_count; i++)
        task = next[task];
    if (next[task] == task)
        sx_error_set(err, ELOOP, "task '%s' waits for itself, which is a cycle",
                     problem->tasks[task].id);
    else
        sx_error_set(err, ELOOP,
                     "task '%s' is on a cycle: it waits for '%s', which leads back to it",
                     problem->tasks[task].id, problem->tasks[next[task]].id);
    free(is_sorted);
    free(next);
    return -1;
}

static int sort_tasks(struct sx_problem *problem, struct sx_error *err)
{
    double *priority = SX_NEW(priority, problem->task_count);

    if (!priority)
        return sx_fail_memory(err);
    for (int t = 0; t < problem->task_count; t++)
        priority[t] = problem->tasks[t].fixed != SX_NOWHERE;

    int sorted = sx_task_order_topological(problem, priority, problem->topological);

    free(priority);
    if (sorted < 0)
        return sx_fail_memory(err);
    return sorted < problem->task_count ? name_cycle(problem, sorted, err) : 0;
}

static bool same_needs(const struct sx_task *a, const struct sx_task *b)
{
    return a->cpus == b->cpus && a->gpus == b->gpus && a->memory == b->memory &&
           a->exclusive == b->exclusive && a->availability == b->availability &&
           a->fixed == b->fixed;
}

/* Counts by type the nodes that have room for the task, and sets multi_resource. */
static void count_usable(struct sx_problem *problem, int t, int *usable)
{
    const struct sx_task *task = &problem->tasks[t];
    bool fixed = task->fixed != SX_NOWHERE;

    memset(usable, 0, problem->type_count * sizeof(*usable));
    if (task->cpus == 0) {
        usable[0] = 1;
        return;
    }
    for (int n = fixed ? task->fixed : 0; n < (fixed ? task->fixed + 1 : problem->node_count);
         n++) {
        const struct sx_plan_node *node = &problem->nodes[n];

        if (!sx_task_fits(task, node) || isinf(sx_problem_release(problem, t, n)))
            continue;
        usable[node->type]++;
        problem->multi_resource |=
            task->gpus > 0 || task->memory * node->slots > node->memory * sx_task_slots(task, node);
    }
}

static int refuse_task(const struct sx_problem *problem, int t, struct sx_error *err)
{
    const struct sx_task *task = &problem->tasks[t];
    bool typed = false;

    for (int n = 0; n < problem->node_count; n++)
        typed |= isfinite(sx_problem_duration(problem, t, n));
    if (!typed)
        return sx_fail(err, EINVAL,
                       "task '%s' fits on no node: it has no run time for any node's type",
                       task->id);
    return sx_fail(
        err, EINVAL,
        "task '%s' fits on no node: it asks for %d CPUs, %.0f bytes of memory and %d GPUs",
        task->id, task->cpus, task->memory, task->gpus);
}

static int find_type_shares(struct sx_problem *problem, struct sx_error *err)
{
    int *usable = SX_NEW(usable, problem->type_count), rc = 0;

    if (!usable)
        return sx_fail_memory(err);
    for (int t = 0; t < problem->task_count && rc == 0; t++) {
        double *runtime = sx_problem_runtimes(problem, t);
        int total = 0;

        if (t == 0 || !same_needs(&problem->tasks[t], &problem->tasks[t - 1]))
            count_usable(problem, t, usable);
        for (int type = 0; type < problem->type_count; type++)
            total += isfinite(runtime[type]) ? usable[type] : 0;
        if (total == 0)
            rc = refuse_task(problem, t, err);
        for (int type = 0; total > 0 && type < problem->type_count; type++) {
            if (isfinite(runtime[type]))
                problem->type_share[(size_t)t * problem->type_count + type] =
                    (float)usable[type] / (float)total;
            if (usable[type] == 0 && problem->tasks[t].cpus > 0)
                runtime[type] = INFINITY;
        }
    }
    free(usable);
    return rc;
}

int sx_problem_seal(struct sx_problem *problem, struct sx_error *err)
{
    int tasks = problem->task_count;

    if (!SX_NEW(problem->first_parent, tasks + 1) || !SX_NEW(problem->first_child, tasks + 1) ||
        !SX_NEW(problem->parents, problem->edge_count) ||
        !SX_NEW(problem->children, problem->edge_count) || !SX_NEW(problem->topological, tasks) ||
        !SX_NEW(problem->type_share, (size_t)tasks * problem->type_count))
        return sx_fail_memory(err);
    index_edges(problem, true, problem->first_parent, problem->parents);
    index_edges(problem, false, problem->first_child, problem->children);
    return sort_tasks(problem, err) < 0 ? -1 : find_type_shares(problem, err);
}
