#include "plan/schedule_eval.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

enum {
    SHARES = 2 /* memory and GPUs */
};

/* One task of a schedule, with all that does not depend on the draw looked up. */
struct eval_entry {
    int task, row, slots, taken;
    bool counts;
    double release, duration;
    double share[SHARES]; /* of the node's memory and GPUs */
    const struct sx_task_link
        *inputs; /* up to the next entry's, with the cost that is really paid */
};

struct sx_schedule_eval {
    const struct sx_problem *problem;
    enum sx_kernel kernel;
    struct eval_entry *entries;
    struct sx_task_link *inputs;
    /* A node's rows of the state: its last start, when each slot is free, and an infinity. */
    int *first_row, rows;
    void *state;
    float *ends;
};

#define SX_EACH_LANE(l) _Pragma("omp simd") for (size_t l = 0; l < WIDTH; l++)
#define NAME(x) x##_vector
#define REAL float
#define WIDTH SX_LANES
#define SLACK 1e-5F
#include "plan/schedule_eval_body.h"

#undef SX_EACH_LANE
#define SX_EACH_LANE(l) for (size_t l = 0; l < WIDTH; l++)
#define NAME(x) x##_scalar
#define REAL float
#define WIDTH 1
#define SLACK 1e-5F
#include "plan/schedule_eval_body.h"

#define NAME(x) x##_exact
#define REAL double
#define WIDTH 1
#define SLACK 1e-13
#include "plan/schedule_eval_body.h"

static void *aligned_rows(size_t rows)
{
    return aligned_alloc(64, (rows + 1) * SX_LANES * sizeof(float));
}

struct sx_schedule_eval *sx_schedule_eval_create(const struct sx_problem *problem,
                                                 enum sx_kernel kernel)
{
    struct sx_schedule_eval *eval = calloc(1, sizeof(*eval));

    if (!eval || !SX_NEW(eval->first_row, problem->node_count + 1))
        goto fail;
    eval->problem = problem;
    eval->kernel = kernel;
    for (int n = 0; n < problem->node_count; n++)
        eval->first_row[n + 1] = eval->rows += problem->nodes[n].slots + 2;
    if (!SX_NEW(eval->entries, problem->task_count + 1) ||
        !SX_NEW(eval->inputs, problem->edge_count) ||
        !(eval->state =
              aligned_rows((size_t)eval->rows * (problem->multi_resource ? 1 + SHARES : 1))) ||
        !(eval->ends = aligned_rows(problem->task_count)))
        goto fail;
    return eval;
fail:
    sx_schedule_eval_destroy(eval);
    return NULL;
}

void sx_schedule_eval_destroy(struct sx_schedule_eval *eval)
{
    if (!eval)
        return;
    free(eval->entries);
    free(eval->inputs);
    free(eval->first_row);
    free(eval->state);
    free(eval->ends);
    free(eval);
}

void sx_schedule_eval_load(struct sx_schedule_eval *eval, const struct sx_schedule *schedule)
{
    const struct sx_problem *problem = eval->problem;
    struct sx_task_link *input = eval->inputs;

    for (int i = 0; i < problem->task_count; i++) {
        int t = schedule->order[i], n = schedule->node[t];
        const struct sx_task *task = &problem->tasks[t];
        struct eval_entry *entry = &eval->entries[i];

        *entry = (struct eval_entry){.task = t,
                                     .counts = !task->background,
                                     .release = sx_problem_release(problem, t, n),
                                     .duration = sx_problem_duration(problem, t, n),
                                     .inputs = input};
        for (int e = problem->first_parent[t]; e < problem->first_parent[t + 1]; e++) {
            const struct sx_task_link *link = &problem->parents[e];
            bool moved = n == SX_NOWHERE || schedule->node[link->task] != n;

            *input++ = (struct sx_task_link){link->task, link->cost * moved};
        }
        if (task->cpus == 0)
            continue;

        const struct sx_plan_node *node = &problem->nodes[n];

        entry->row = eval->first_row[n];
        entry->slots = node->slots;
        entry->taken = sx_task_slots(task, node);
        if (problem->multi_resource) {
            entry->share[0] = task->memory > 0 ? task->memory / node->memory : 0;
            entry->share[1] = task->gpus > 0 ? (double)task->gpus / node->gpus : 0;
        }
    }
    eval->entries[problem->task_count].inputs = input;
}

SX_VECTORISED
static void evaluate_block(struct sx_schedule_eval *eval, const float *factor,
                           struct sx_schedule_eval_result *out)
{
    evaluate_vector(eval, factor, SX_LANES, NULL, eval->ends, out->makespan, out->total_end);
}

void sx_schedule_eval_block(struct sx_schedule_eval *eval, const float *factor, int draws,
                            struct sx_schedule_eval_result *out)
{
    if (eval->kernel != SX_KERNEL_SCALAR) {
        evaluate_block(eval, factor, out);
        return;
    }
    for (int draw = 0; draw < draws; draw++)
        evaluate_scalar(eval, factor + draw, SX_LANES, NULL, eval->ends, &out->makespan[draw],
                        &out->total_end[draw]);
}

double sx_schedule_eval_exact(struct sx_schedule_eval *eval, const float *factor, double *start,
                              double *end)
{
    const float one = 1;
    double makespan, total_end;

    evaluate_exact(eval, factor ? factor : &one, factor ? 1 : 0, start, end, &makespan, &total_end);
    return makespan;
}
