#include "plan/search_worker.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"

/* A plan's cost is its makespan plus this much of its tasks' mean end. Among plans that end
 * together, that prefers the one with more slack. */
#define MEAN_END_WEIGHT 0.02

static int init_scored_plan(struct sx_scored_plan *scored, int tasks)
{
    scored->mean = INFINITY;
    if (!SX_NEW(scored->cost, (size_t)SX_MAX_BLOCKS * SX_LANES))
        return -1;
    return sx_schedule_init(&scored->plan, tasks);
}

int sx_search_worker_init(struct sx_search_worker *worker, const struct sx_problem *problem,
                          const struct sx_plan_options *options, int number)
{
    double tasks = problem->task_count, nodes = problem->node_count, slots = 0;

    for (int n = 0; n < problem->node_count; n++)
        slots += problem->nodes[n].slots;
    *worker = (struct sx_search_worker){
        .problem = problem,
        .list = sx_list_sched_create(problem),
        .eval = sx_schedule_eval_create(problem, options->kernel),
        .random = sx_random_stream(options->seed, number),
        .clock = options->clock,
        .list_work_s = 1e-9 * (1500 + tasks * (90 + 5 * nodes) + 6.0 * problem->edge_count),
        .block_work_s =
            1e-9 * (100 + 2 * slots + tasks * (12 + slots / nodes) + 3.0 * problem->edge_count),
    };
    if (!worker->list || !worker->eval || init_scored_plan(&worker->best, problem->task_count) < 0)
        return -1;
    return init_scored_plan(&worker->trial, problem->task_count);
}

void sx_search_worker_clear(struct sx_search_worker *worker)
{
    sx_list_sched_destroy(worker->list);
    sx_schedule_eval_destroy(worker->eval);
    sx_schedule_clear(&worker->best.plan);
    sx_schedule_clear(&worker->trial.plan);
    free(worker->best.cost);
    free(worker->trial.cost);
}

bool sx_search_worker_evaluate(struct sx_search_worker *worker)
{
    struct sx_scored_plan *trial = &worker->trial, *best = &worker->best;
    int tasks = worker->problem->task_count, draw = 0;
    float end_weight = worker->makespan_only ? 0 : (float)(MEAN_END_WEIGHT / tasks);
    double total = 0, advantage = 0;
    bool is_first = isinf(best->mean);

    sx_schedule_eval_load(worker->eval, &trial->plan);
    for (int b = 0; b < worker->draws->blocks; b++) {
        struct sx_schedule_eval_result result;

        sx_schedule_eval_block(worker->eval, worker->draws->factor + (size_t)b * tasks * SX_LANES,
                               SX_LANES, &result);
        worker->work_s += worker->block_work_s;
        for (int lane = 0; lane < SX_LANES; lane++, draw++) {
            float cost = result.makespan[lane] + end_weight * result.total_end[lane];

            trial->cost[draw] = cost;
            total += cost;
            advantage += best->cost[draw] - cost;
        }
        if (!is_first && advantage <= 0)
            return false;
    }
    trial->mean = total / draw;
    if (!(trial->mean < best->mean * (1 - 1e-7)))
        return false;

    struct sx_scored_plan previous = *best;

    *best = *trial;
    *trial = previous;
    return true;
}

bool sx_search_worker_evaluate_copy(struct sx_search_worker *worker, const struct sx_schedule *plan)
{
    sx_schedule_copy(&worker->trial.plan, plan);
    return sx_search_worker_evaluate(worker);
}
