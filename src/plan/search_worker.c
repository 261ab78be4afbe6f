#include "plan/search_worker.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/random.h"

/* A plan's cost is its makespan plus this much of its tasks' mean end. Among plans that end
 * together, that prefers the one that has more in hand when something goes wrong. */
#define EAGERNESS 0.02

int sx_search_draws_init(struct sx_search_draws *course, const struct sx_search_worker *runner,
                         const struct sx_noise *noise, double budget, uint64_t seed)
{
    size_t block = (size_t)runner->problem->task_count * SX_LANES;
    /* The more plans are tried, the more draws it takes to tell skill from luck. */
    double blocks = sx_noise_is_zero(noise) ? 1 : sqrt(budget / runner->block_work) / 4;

    course->blocks = (int)fmax(1, fmin(blocks, SX_MAX_BLOCKS));
    if (!SX_NEW(course->factor, course->blocks * block))
        return -1;
    for (int b = 0; b < course->blocks; b++)
        sx_noise_draw(noise, sx_random_stream(seed, b), SX_LANES, course->factor + b * block);
    return 0;
}

int sx_search_worker_init(struct sx_search_worker *runner, const struct sx_problem *problem,
                          const struct sx_plan_options *options, int number)
{
    double tasks = problem->task_count, nodes = problem->node_count, slots = 0;

    for (int n = 0; n < problem->node_count; n++)
        slots += problem->nodes[n].slots;
    *runner = (struct sx_search_worker){
        .problem = problem,
        .list = sx_list_sched_create(problem),
        .replay = sx_schedule_eval_create(problem, options->kernel),
        .best.mean = INFINITY,
        .random = sx_random_stream(options->seed, number),
        .counted = options->counted,
        .list_work = 1e-9 * (1500 + tasks * (90 + 5 * nodes) + 6.0 * problem->edge_count),
        .block_work =
            1e-9 * (100 + 2 * slots + tasks * (12 + slots / nodes) + 3.0 * problem->edge_count),
    };
    if (!runner->list || !runner->replay ||
        sx_schedule_init(&runner->best.plan, problem->task_count) < 0)
        return -1;
    return sx_schedule_init(&runner->trial.plan, problem->task_count);
}

void sx_search_worker_clear(struct sx_search_worker *runner)
{
    sx_list_sched_destroy(runner->list);
    sx_schedule_eval_destroy(runner->replay);
    sx_schedule_clear(&runner->best.plan);
    sx_schedule_clear(&runner->trial.plan);
}

double sx_search_worker_now(const struct sx_search_worker *runner)
{
    return runner->counted ? runner->work : sx_clock_steady();
}

bool sx_search_worker_evaluate(struct sx_search_worker *runner)
{
    struct sx_scored_plan *trial = &runner->trial, *best = &runner->best;
    int tasks = runner->problem->task_count, draws = 0;
    float eagerness = runner->makespan_only ? 0 : (float)(EAGERNESS / tasks);
    double total = 0, lead = 0;
    bool unopposed = isinf(best->mean);

    sx_schedule_eval_load(runner->replay, &trial->plan);
    for (int b = 0; b < runner->course->blocks; b++) {
        struct sx_schedule_eval_result outcome;

        sx_schedule_eval_block(runner->replay,
                               runner->course->factor + (size_t)b * tasks * SX_LANES, SX_LANES,
                               &outcome);
        runner->work += runner->block_work;
        for (int lane = 0; lane < SX_LANES; lane++, draws++) {
            float cost = outcome.makespan[lane] + eagerness * outcome.total_end[lane];

            trial->cost[draws] = cost;
            total += cost;
            lead += best->cost[draws] - cost;
        }
        if (!unopposed && lead <= 0)
            return false;
    }
    trial->mean = total / draws;
    if (!(trial->mean < best->mean * (1 - 1e-7)))
        return false;

    struct sx_scored_plan loser = *best;

    *best = *trial;
    *trial = loser;
    return true;
}

bool sx_search_worker_evaluate_copy(struct sx_search_worker *runner, const struct sx_schedule *plan)
{
    sx_schedule_copy(&runner->trial.plan, plan);
    return sx_search_worker_evaluate(runner);
}
