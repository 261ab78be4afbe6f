#include "plan/mcs.h"

#include <omp.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"
#include "plan/heft.h"
#include "plan/noise.h"
#include "plan/schedule_eval.h"

enum {
    GENERATING_DRAWS = 1000,
    SELECTING_DRAWS = 30
};

struct mcs_state {
    const struct sx_problem *problem;
    const struct sx_plan_options *options;
    struct sx_noise *noise;
    /* [task][SX_LANES]. In any one plan a task runs on one node, so one draw serves them all. */
    float *selecting;
    float *usable; /* [task][node], the mean run time over the number of usable nodes, or 0 */
    struct sx_schedule *best;
    double best_mean;
    int best_draw;
};

struct mcs_worker {
    struct sx_list_sched *list;
    struct sx_schedule_eval *eval;
    struct sx_schedule plan;
    float *factor; /* [task][node] */
    double *weight;
};

static float *tabulate_usable(const struct sx_problem *problem)
{
    int nodes = problem->node_count;
    float *usable = SX_NEW(usable, (size_t)problem->task_count * nodes);

    for (int t = 0; usable && t < problem->task_count; t++) {
        int fitting = 0;

        for (int n = 0; n < nodes; n++)
            fitting += sx_problem_fits(problem, t, n);
        for (int n = 0; n < nodes; n++)
            if (sx_problem_fits(problem, t, n))
                usable[(size_t)t * nodes + n] =
                    (float)(sx_problem_duration(problem, t, n) / fitting);
    }
    return usable;
}

/* HEFT's plan for one draw; draw 0 is the mean run times. */
static int generate(const struct mcs_state *mcs, struct mcs_worker *worker, int draw)
{
    const struct sx_problem *problem = mcs->problem;
    size_t nodes = problem->node_count;
    struct sx_list_sched_opts opts = {.factor = worker->factor};

    if (draw == 0)
        return sx_heft(problem, worker->list, &worker->plan);
    sx_noise_draw(mcs->noise, sx_random_stream(mcs->options->seed, draw), (int)nodes,
                  worker->factor);
    for (int t = 0; t < problem->task_count; t++) {
        float sum = 0;

        for (size_t i = t * nodes; i < (t + 1) * nodes; i++)
            sum += mcs->usable[i] * worker->factor[i];
        worker->weight[t] = sum;
    }
    return sx_list_sched_run_ranked(worker->list, worker->weight, &opts, &worker->plan) < 0 ? -1
                                                                                            : 0;
}

static void evaluate(struct mcs_state *mcs, struct mcs_worker *worker, int draw)
{
    struct sx_schedule_eval_result result;
    double mean = 0;

    sx_schedule_eval_load(worker->eval, &worker->plan);
    sx_schedule_eval_block(worker->eval, mcs->selecting, SELECTING_DRAWS, &result);
    for (int lane = 0; lane < SELECTING_DRAWS; lane++)
        mean += (double)result.makespan[lane] / SELECTING_DRAWS;
#pragma omp critical(sx_mcs_best)
    if (mean < mcs->best_mean || (mean == mcs->best_mean && draw < mcs->best_draw)) {
        mcs->best_mean = mean;
        mcs->best_draw = draw;
        sx_schedule_copy(mcs->best, &worker->plan);
    }
}

/* One thread's share of the draws. */
static bool run_thread(struct mcs_state *mcs, int draws)
{
    const struct sx_problem *problem = mcs->problem;
    struct mcs_worker worker = {.list = sx_list_sched_create(problem),
                                .eval = sx_schedule_eval_create(problem, mcs->options->kernel)};
    bool ok = worker.list && worker.eval &&
              sx_schedule_init(&worker.plan, problem->task_count) == 0 &&
              SX_NEW(worker.factor, (size_t)problem->task_count * problem->node_count) &&
              SX_NEW(worker.weight, problem->task_count);

#pragma omp for schedule(dynamic, 4) nowait
    for (int draw = 0; draw <= draws; draw++) {
        ok = ok && generate(mcs, &worker, draw) == 0;
        if (ok)
            evaluate(mcs, &worker, draw);
        if (mcs->options->progress && omp_get_thread_num() == 0)
            mcs->options->progress((double)draw / GENERATING_DRAWS);
    }
    sx_list_sched_destroy(worker.list);
    sx_schedule_eval_destroy(worker.eval);
    sx_schedule_clear(&worker.plan);
    free(worker.factor);
    free(worker.weight);
    return ok;
}

int sx_mcs_heft(const struct sx_problem *problem, const struct sx_plan_options *options,
                struct sx_schedule *out)
{
    struct mcs_state mcs = {.problem = problem,
                            .options = options,
                            .noise = sx_noise_create(problem, options->kernel),
                            .usable = tabulate_usable(problem),
                            .best = out,
                            .best_mean = INFINITY};
    bool ok =
        mcs.noise && mcs.usable && SX_NEW(mcs.selecting, (size_t)problem->task_count * SX_LANES);

    if (ok) {
        sx_noise_draw(mcs.noise, sx_random_stream(options->seed, 0), SX_LANES, mcs.selecting);
#pragma omp parallel num_threads(options->threads) reduction(&& : ok)
        ok = run_thread(&mcs, sx_noise_is_zero(mcs.noise) ? 0 : GENERATING_DRAWS);
    }
    sx_noise_destroy(mcs.noise);
    free(mcs.selecting);
    free(mcs.usable);
    return ok ? 0 : -1;
}
