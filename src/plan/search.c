#include "plan/search.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/random.h"
#include "plan/heft.h"
#include "plan/task_order.h"
#include "plan/local_search.h"
#include "plan/search_worker.h"
#include "plan/rank.h"
#include "plan/multistart.h"

/* A fixed number of workers keeps the plan independent of the number of threads. */
enum {
    WORKERS = 2
};

/* Each phase ends at a share of the budget. After it, all workers go on from the best plan. */
static const struct search_phase {
    bool multistart;
    double until;
} phases[] = {{true, 0.25}, {false, 0.5}, {false, 0.75}, {false, 0.97}};

/* Counted work: of one run time's draw, and of preparing the search, in list schedules. */
#define DRAW_WORK_S 1e-9
#define SETUP_WORK_S 10e-6
#define SETUP_LISTS 2

struct plan_search {
    const struct sx_problem *problem;
    const struct sx_plan_options *options;
    struct sx_search_worker workers[WORKERS];
    struct sx_noise *noise;
    struct sx_multistart *multistart;
    struct sx_search_draws draws;
    double began;
    int draw_sets;
};

/* Replaces the draws, so that plans are not overfitted to them. The first worker then keeps the
 * best of all workers' plans and the reference. */
static void redraw(struct plan_search *search, const struct sx_schedule *reference)
{
    struct sx_search_worker *first = &search->workers[0];
    size_t block = (size_t)search->problem->task_count * SX_LANES;
    uint64_t seed = sx_random_stream(search->options->seed, WORKERS + search->draw_sets++);

    for (int b = 0; b < search->draws.blocks; b++)
        sx_noise_draw(search->noise, sx_random_stream(seed, b), SX_LANES,
                      search->draws.factor + b * block);
    first->work_s += DRAW_WORK_S * (double)block * search->draws.blocks;
    if (search->draw_sets > 1) {
        first->best.mean = INFINITY;
        sx_search_worker_evaluate_copy(first, &first->best.plan);
        for (int r = 1; r < WORKERS; r++)
            sx_search_worker_evaluate_copy(first, &search->workers[r].best.plan);
    }
    sx_search_worker_evaluate_copy(first, reference);
}

/* Makes each task count as later by a share of its run time on any type but its earlier node's. */
static void favour_types(const struct sx_problem *problem, const int *node, double share,
                         double *penalty)
{
    for (int t = 0; t < problem->task_count; t++) {
        int own = node[t] == SX_NOWHERE ? -1 : problem->nodes[node[t]].type;

        for (int type = 0; type < problem->type_count; type++)
            *penalty++ = own < 0 || type == own ? 0 : share * sx_problem_runtimes(problem, t)[own];
    }
}

/* Tries the hinted order: with the hinted nodes, and then ever freer to choose others. */
static int evaluate_hints(struct sx_search_worker *worker, const struct sx_plan_hint *hints)
{
    static const double change_penalties[] = {INFINITY, 4, 0.5, 0};
    const struct sx_problem *problem = worker->problem;
    int tasks = problem->task_count, *order = SX_NEW(order, 2 * (size_t)tasks), rc = -1;
    double *priority = SX_NEW(priority, (size_t)tasks * (1 + problem->type_count));

    if (!order || !priority)
        goto done;

    int *node = order + tasks;

    for (int t = 0; t < tasks; t++) {
        bool movable = sx_task_movable(&problem->tasks[t]), known = hints[t].node != SX_NOWHERE;

        node[t] = movable && known && sx_problem_fits(problem, t, hints[t].node) ? hints[t].node
                                                                                 : SX_NOWHERE;
        priority[t] = !movable ? INFINITY : known ? -hints[t].start : -INFINITY;
    }
    if (sx_task_order_topological(problem, priority, order) < 0)
        goto done;
    for (int i = 0; i < SX_COUNT(change_penalties); i++) {
        struct sx_list_sched_opts opts = {.node = isinf(change_penalties[i]) ? node : NULL,
                                          .penalty = priority + tasks};

        favour_types(problem, node, opts.node ? 0 : change_penalties[i], priority + tasks);
        if (sx_list_sched_run(worker->list, order, &opts, &worker->trial.plan) < 0)
            goto done;
        worker->work_s += worker->list_work_s;
        sx_search_worker_evaluate(worker);
    }
    rc = 0;
done:
    free(order);
    free(priority);
    return rc;
}

/* Of plans that tie, takes the one whose nodes start with their longest work. If a run time then
 * proves wrong, short tasks are left with which to even it out. */
static int break_tie(struct sx_search_worker *worker)
{
    const double tolerance = 1.0001;
    const struct sx_problem *problem = worker->problem;
    int tasks = problem->task_count, rc = -1;
    double *weight = SX_NEW(weight, 2 * (size_t)tasks);

    if (!weight)
        return -1;

    double *rank = weight + tasks;

    worker->makespan_only = true;
    worker->best.mean = INFINITY;
    sx_search_worker_evaluate_copy(worker, &worker->best.plan);
    sx_schedule_copy(&worker->trial.plan, &worker->best.plan);
    for (int t = 0; t < tasks; t++)
        weight[t] = sx_problem_duration(problem, t, worker->best.plan.node[t]);
    sx_rank_upward(problem, weight, rank);
    for (int t = 0; t < tasks; t++)
        if (problem->tasks[t].fixed != SX_NOWHERE)
            rank[t] = INFINITY;
    if (sx_task_order_topological(problem, rank, worker->trial.plan.order) >= 0) {
        for (int i = 0; i < worker->draws->blocks * SX_LANES; i++)
            worker->best.cost[i] *= tolerance;
        worker->best.mean *= tolerance;
        sx_search_worker_evaluate(worker);
        rc = 0;
    }
    free(weight);
    return rc;
}

static bool run_worker(struct plan_search *search, const struct search_phase *phase, int number,
                       double deadline)
{
    struct sx_search_worker *worker = &search->workers[number];

    return (phase->multistart ? sx_multistart_run(search->multistart, worker, deadline)
                              : sx_local_search(worker, deadline)) == 0;
}

static int run_phase(struct plan_search *search, const struct search_phase *phase)
{
    const struct sx_plan_options *options = search->options;
    struct sx_search_worker *first = &search->workers[0];
    double from = sx_search_worker_now(first), work_s = first->work_s;
    double until = search->began + phase->until * options->budget, share = (until - from) / WORKERS;
    bool ok = true;

    for (struct sx_search_worker *other = first + 1; other < first + WORKERS; other++) {
        sx_schedule_copy(&other->best.plan, &first->best.plan);
        memcpy(other->best.cost, first->best.cost, sizeof(float) * search->draws.blocks * SX_LANES);
        other->best.mean = first->best.mean;
        other->work_s = work_s;
    }
    /* Counted work is shared out equally. So is a clock's time, if the workers take turns. */
    if (options->threads > 1) {
#pragma omp parallel for num_threads(WORKERS) reduction(&& : ok)
        for (int w = 0; w < WORKERS; w++)
            ok = run_worker(search, phase, w, options->clock ? until : from + share) && ok;
    } else {
        for (int w = 0; w < WORKERS && ok; w++)
            ok = run_worker(search, phase, w, from + share * (options->clock ? w + 1 : 1));
    }
    for (int w = 1; w < WORKERS; w++)
        first->work_s += search->workers[w].work_s - work_s;
    if (options->progress)
        options->progress(phase->until);
    return ok ? 0 : -1;
}

/* Allocates all but the first worker. */
static int prepare(struct plan_search *search)
{
    const struct sx_problem *problem = search->problem;
    struct sx_search_worker *first = &search->workers[0];

    for (int w = 0; w < WORKERS; w++) {
        if (w > 0 && sx_search_worker_init(&search->workers[w], problem, search->options, w) < 0)
            return -1;
        search->workers[w].draws = &search->draws;
    }
    if (!(search->noise = sx_noise_create(problem, search->options->kernel)) ||
        !(search->multistart = sx_multistart_create(problem)))
        return -1;
    first->work_s += SETUP_WORK_S + SETUP_LISTS * first->list_work_s;

    /* The more plans are tried, the more draws it takes to tell a better plan from a lucky one. */
    double blocks = sx_noise_is_zero(search->noise)
                        ? 1
                        : sqrt(search->options->budget / first->block_work_s) / 4;

    search->draws.blocks = (int)fmax(1, fmin(blocks, SX_MAX_BLOCKS));
    return SX_NEW(search->draws.factor,
                  (size_t)search->draws.blocks * problem->task_count * SX_LANES)
               ? 0
               : -1;
}

/* heft holds HEFT's plan, which took heft_s. */
static int improve(struct plan_search *search, const struct sx_schedule *heft, double heft_s)
{
    struct sx_search_worker *first = &search->workers[0];
    double deadline = search->began + search->options->budget;

    if (prepare(search) < 0)
        return -1;
    redraw(search, heft);
    if (search->options->hints && evaluate_hints(first, search->options->hints) < 0)
        return -1;
    if (sx_search_worker_now(first) + 2 * heft_s < deadline) {
        if (sx_peft(search->problem, first->list, &first->trial.plan) < 0)
            return -1;
        first->work_s += first->list_work_s;
        sx_search_worker_evaluate(first);
    }
    for (int i = 0; i < SX_COUNT(phases); i++) {
        if (sx_search_worker_now(first) >=
            search->began + phases[i].until * search->options->budget)
            continue;
        if (run_phase(search, &phases[i]) < 0)
            return -1;
        redraw(search, heft);
    }
    return break_tie(first);
}

double sx_search(const struct sx_problem *problem, const struct sx_plan_options *options,
                 struct sx_schedule *out)
{
    struct plan_search search = {.problem = problem, .options = options};
    struct sx_search_worker *first = &search.workers[0];
    int rc = sx_search_worker_init(first, problem, options, 0);

    search.began = sx_search_worker_now(first);
    if (rc == 0)
        rc = sx_heft(problem, first->list, out);
    first->work_s += first->list_work_s;

    double heft_s = sx_search_worker_now(first) - search.began;

    /* With no time for a second plan, the first is the best. */
    if (rc == 0 && 2 * heft_s < options->budget && (rc = improve(&search, out, heft_s)) == 0)
        sx_schedule_copy(out, &first->best.plan);
    for (int w = 0; w < WORKERS; w++)
        sx_search_worker_clear(&search.workers[w]);
    sx_noise_destroy(search.noise);
    sx_multistart_destroy(search.multistart);
    free(search.draws.factor);
    return rc < 0 ? -1 : first->work_s;
}
