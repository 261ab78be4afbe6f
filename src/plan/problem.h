#ifndef SEXTANT_PLAN_PROBLEM_H
#define SEXTANT_PLAN_PROBLEM_H

#include <stdbool.h>
#include <stddef.h>

#include "common/strtab.h"

struct sx_error;

enum {
    SX_MAX_TASKS = 1000000,
    SX_MAX_NODES = 20000,
    SX_MAX_SLOTS = 4096,
    SX_MAX_RUNTIMES = 50000000, /* tasks times node types */
    SX_NOWHERE = -1,
};
#define SX_MAX_SECONDS 1e12

enum sx_noise_model {
    SX_NOISE_NORMAL, /* cut off at half and at one and a half times the mean */
    SX_NOISE_LOGNORMAL,
    SX_NOISE_NONE,
};

struct sx_plan_node {
    const char *name;
    int type;
    int slots;
    int threads_per_core; /* slots are handed out in multiples of this */
    int gpus;
    double memory;   /* bytes */
    double slowdown; /* multiplies its type's run times */
};

struct sx_task {
    const char *id;
    /* 0 makes a delay task, which takes time but no resources, such as the join of an array. It
     * runs nowhere, or on its fixed node, and lasts its run time on type 0. */
    int cpus;
    int gpus;
    double memory;
    bool exclusive;      /* takes every slot of its node */
    bool background;     /* only occupies its node: its end is not part of the makespan */
    int fixed;           /* the node on which it is already running, or SX_NOWHERE */
    int availability;    /* its row of sx_problem.available_at, or -1 for any node at any time */
    int stage;           /* its number in sx_problem.stages, or -1 */
    double release;      /* the earliest start */
    double cv;           /* the run time's standard deviation over its mean */
    double stage_log_sd; /* log standard deviation of an error that its whole stage shares */
};

/* One end of a dependency. The cost is paid only between different nodes. */
struct sx_task_link {
    int task;
    double cost;
};

/* What is to be planned. The fields are open, as the kernels' inner loops read them.
 * Build it with the calls below, seal it, and then treat it as read-only. */
struct sx_problem {
    enum sx_noise_model noise;
    int type_count, node_count, task_count, availability_count, edge_count;
    struct sx_plan_node *nodes;
    struct sx_task *tasks;
    double *runtime;      /* [task][type], the mean; INFINITY where it cannot run */
    double *available_at; /* [row][node], when the node may be used; INFINITY for never */
    struct sx_strtab stages, strings;
    struct sx_problem_edge *edges;

    /* Set by sx_problem_seal(). */
    int *first_parent, *first_child; /* [task_count + 1], into parents and children */
    struct sx_task_link *parents, *children;
    int *topological; /* running tasks first, and otherwise as close to the given order as can be */
    float *type_share; /* [task][type], the part of the task's usable nodes that are of this type */
    bool multi_resource; /* whether memory or GPUs can run out before slots do */
};

/* The caller owns the result. NULL on failure (ENOMEM). */
struct sx_problem *sx_problem_create(int type_count, struct sx_error *err);

/* Accepts NULL. */
void sx_problem_destroy(struct sx_problem *problem);

/* These add an element with neutral defaults, for the caller to fill in, or give NULL with
 * ENOMEM or E2BIG. The pointer lasts until the next call. Names are copied, and may be NULL.
 * A new task can run on no type, and a new row of availability allows no node.
 * Add all nodes before any such row. */
struct sx_plan_node *sx_problem_add_node(struct sx_problem *problem, const char *name, int type,
                                         struct sx_error *err);
struct sx_task *sx_problem_add_task(struct sx_problem *problem, const char *id,
                                    struct sx_error *err);
double *sx_problem_add_availability(struct sx_problem *problem, struct sx_error *err);

/* Adds a delay task (see sx_task.cpus) and returns its number, or -1. */
int sx_problem_add_delay(struct sx_problem *problem, const char *id, double seconds,
                         struct sx_error *err);

/* Makes child wait for parent. Returns 0, or -1 (ENOMEM). */
int sx_problem_add_edge(struct sx_problem *problem, int parent, int child, double cost,
                        struct sx_error *err);

/* Checks and indexes the problem. Returns 0, or -1 with the task named in err:
 *   ELOOP   the dependencies form a cycle
 *   EINVAL  a task fits on no node */
int sx_problem_seal(struct sx_problem *problem, struct sx_error *err);

/* Whether the task could ever run on the node. */
bool sx_problem_fits(const struct sx_problem *problem, int task, int node);

static inline double *sx_problem_runtimes(const struct sx_problem *problem, int task)
{
    return &problem->runtime[(size_t)task * problem->type_count];
}

static inline double sx_problem_duration(const struct sx_problem *problem, int task, int node)
{
    const double *runtime = sx_problem_runtimes(problem, task);

    if (problem->tasks[task].cpus == 0)
        return runtime[0];
    return runtime[problem->nodes[node].type] * problem->nodes[node].slowdown;
}

/* The earliest start, parents aside. */
static inline double sx_problem_release(const struct sx_problem *problem, int task, int node)
{
    const struct sx_task *t = &problem->tasks[task];
    double available_at =
        t->availability < 0 || node < 0
            ? 0
            : problem->available_at[(size_t)t->availability * problem->node_count + node];

    return available_at > t->release ? available_at : t->release;
}

/* The slots that the task takes on the node. */
static inline int sx_task_slots(const struct sx_task *task, const struct sx_plan_node *node)
{
    if (task->exclusive && task->cpus <= node->slots)
        return node->slots;
    return node->threads_per_core == 1 ? task->cpus
                                       : (task->cpus + node->threads_per_core - 1) /
                                             node->threads_per_core * node->threads_per_core;
}

static inline bool sx_task_fits(const struct sx_task *task, const struct sx_plan_node *node)
{
    return sx_task_slots(task, node) <= node->slots && task->memory <= node->memory &&
           task->gpus <= node->gpus;
}

/* Whether the planner chooses where the task runs. */
static inline bool sx_task_movable(const struct sx_task *task)
{
    return task->cpus > 0 && task->fixed == SX_NOWHERE;
}

#endif
