#include "plan/schedule_eval.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

enum {
    SHARES = 2
}; /* memory and GPUs */

/* One task of a schedule, with all that does not depend on the draw looked up. */
struct move {
    int task, row, slots, taken;
    bool counts;
    double release, duration;
    double share[SHARES];             /* of the node's memory and GPUs */
    const struct sx_task_link *waits; /* up to the next move's, with the cost that is really paid */
};

struct sx_schedule_eval {
    const struct sx_problem *problem;
    enum sx_kernel kernel;
    struct move *moves;
    struct sx_task_link *waits;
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
    struct sx_schedule_eval *replay = calloc(1, sizeof(*replay));

    if (!replay || !SX_NEW(replay->first_row, problem->node_count + 1))
        goto fail;
    replay->problem = problem;
    replay->kernel = kernel;
    for (int n = 0; n < problem->node_count; n++)
        replay->first_row[n + 1] = replay->rows += problem->nodes[n].slots + 2;
    if (!SX_NEW(replay->moves, problem->task_count + 1) ||
        !SX_NEW(replay->waits, problem->edge_count) ||
        !(replay->state =
              aligned_rows((size_t)replay->rows * (problem->multi_resource ? 1 + SHARES : 1))) ||
        !(replay->ends = aligned_rows(problem->task_count)))
        goto fail;
    return replay;
fail:
    sx_schedule_eval_destroy(replay);
    return NULL;
}

void sx_schedule_eval_destroy(struct sx_schedule_eval *replay)
{
    if (!replay)
        return;
    free(replay->moves);
    free(replay->waits);
    free(replay->first_row);
    free(replay->state);
    free(replay->ends);
    free(replay);
}

void sx_schedule_eval_load(struct sx_schedule_eval *replay, const struct sx_schedule *schedule)
{
    const struct sx_problem *problem = replay->problem;
    struct sx_task_link *wait = replay->waits;

    for (int i = 0; i < problem->task_count; i++) {
        int t = schedule->order[i], n = schedule->node[t];
        const struct sx_task *task = &problem->tasks[t];
        struct move *move = &replay->moves[i];

        *move = (struct move){.task = t,
                              .counts = !task->background,
                              .release = sx_problem_release(problem, t, n),
                              .duration = sx_problem_duration(problem, t, n),
                              .waits = wait};
        for (int e = problem->first_parent[t]; e < problem->first_parent[t + 1]; e++) {
            const struct sx_task_link *link = &problem->parents[e];
            bool moved = n == SX_NOWHERE || schedule->node[link->task] != n;

            *wait++ = (struct sx_task_link){link->task, link->cost * moved};
        }
        if (task->cpus == 0)
            continue;

        const struct sx_plan_node *node = &problem->nodes[n];

        move->row = replay->first_row[n];
        move->slots = node->slots;
        move->taken = sx_task_slots(task, node);
        if (problem->multi_resource) {
            move->share[0] = task->memory > 0 ? task->memory / node->memory : 0;
            move->share[1] = task->gpus > 0 ? (double)task->gpus / node->gpus : 0;
        }
    }
    replay->moves[problem->task_count].waits = wait;
}

SX_VECTORISED
static void play_block(struct sx_schedule_eval *replay, const float *factor,
                       struct sx_schedule_eval_result *out)
{
    play_vector(replay, factor, SX_LANES, NULL, replay->ends, out->makespan, out->total_end);
}

void sx_schedule_eval_block(struct sx_schedule_eval *replay, const float *factor, int draws,
                            struct sx_schedule_eval_result *out)
{
    if (replay->kernel != SX_KERNEL_SCALAR) {
        play_block(replay, factor, out);
        return;
    }
    for (int draw = 0; draw < draws; draw++)
        play_scalar(replay, factor + draw, SX_LANES, NULL, replay->ends, &out->makespan[draw],
                    &out->total_end[draw]);
}

double sx_schedule_eval_exact(struct sx_schedule_eval *replay, const float *factor, double *start,
                              double *end)
{
    const float one = 1;
    double makespan, total_end;

    play_exact(replay, factor ? factor : &one, factor ? 1 : 0, start, end, &makespan, &total_end);
    return makespan;
}
