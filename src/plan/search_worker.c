#include "plan/search_worker.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/random.h"

/* A plan's cost is its makespan plus this much of its tasks' mean end. Among plans that end
 * together, that prefers the one that has more in hand when something goes wrong. */
#define MEAN_END_WEIGHT 0.02

int sx_search_draws_init(struct sx_search_draws *draws, const struct sx_search_worker *worker,
                         const struct sx_noise *noise, double budget, uint64_t seed)
{
    size_t block = (size_t)worker->problem->task_count * SX_LANES;
    /* The more plans are tried, the more draws it takes to tell skill from luck. */
    double blocks = sx_noise_is_zero(noise) ? 1 : sqrt(budget / worker->block_work_s) / 4;

    draws->blocks = (int)fmax(1, fmin(blocks, SX_MAX_BLOCKS));
    if (!SX_NEW(draws->factor, draws->blocks * block))
        return -1;
    for (int b = 0; b < draws->blocks; b++)
        sx_noise_draw(noise, sx_random_stream(seed, b), SX_LANES, draws->factor + b * block);
    return 0;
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
        .best.mean = INFINITY,
        .random = sx_random_stream(options->seed, number),
        .counted = options->counted,
        .list_work_s = 1e-9 * (1500 + tasks * (90 + 5 * nodes) + 6.0 * problem->edge_count),
        .block_work_s =
            1e-9 * (100 + 2 * slots + tasks * (12 + slots / nodes) + 3.0 * problem->edge_count),
    };
    if (!worker->list || !worker->eval ||
        sx_schedule_init(&worker->best.plan, problem->task_count) < 0)
        return -1;
    return sx_schedule_init(&worker->trial.plan, problem->task_count);
}

void sx_search_worker_clear(struct sx_search_worker *worker)
{
    sx_list_sched_destroy(worker->list);
    sx_schedule_eval_destroy(worker->eval);
    sx_schedule_clear(&worker->best.plan);
    sx_schedule_clear(&worker->trial.plan);
}

double sx_search_worker_now(const struct sx_search_worker *worker)
{
    return worker->counted ? worker->work_s : sx_clock_steady();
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
