#include "plan/search.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"
#include "plan/heft.h"
#include "plan/task_order.h"
#include "plan/local_search.h"
#include "plan/search_worker.h"
#include "plan/rank.h"
#include "plan/multistart.h"

/* A fixed number of runners keeps the plan independent of the number of threads. */
enum {
    RUNNERS = 2
};

/* Each leg ends at a share of the budget. After it, all runners go on from the best plan. */
static const struct leg {
    bool explore;
    double until;
} legs[] = {{true, 0.25}, {false, 0.5}, {false, 0.75}, {false, 0.97}};

struct search {
    const struct sx_problem *problem;
    const struct sx_plan_options *options;
    struct sx_search_worker runners[RUNNERS];
    struct sx_noise *noise;
    struct sx_multistart *variety;
    struct sx_search_draws course;
    double began;
    int courses;
};

/* Starts afresh on new draws, so that a plan does not grow used to the old ones. The runners'
 * plans and the reference meet there, and the first runner keeps the winner. */
static int change_course(struct search *search, const struct sx_schedule *reference)
{
    struct sx_search_worker *lead = &search->runners[0];

    free(search->course.factor);
    if (sx_search_draws_init(&search->course, lead, search->noise, search->options->budget,
                             sx_random_stream(search->options->seed, RUNNERS + search->courses++)) <
        0)
        return -1;
    if (search->courses > 1) {
        lead->best.mean = INFINITY;
        sx_search_worker_evaluate_copy(lead, &lead->best.plan);
        for (int r = 1; r < RUNNERS; r++)
            sx_search_worker_evaluate_copy(lead, &search->runners[r].best.plan);
    }
    sx_search_worker_evaluate_copy(lead, reference);
    return 0;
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

/* Races the earlier plan's order: with its nodes, and then ever freer to choose others. */
static int race_precedent(struct sx_search_worker *runner, const struct sx_plan_hint *precedent)
{
    static const double loyalties[] = {INFINITY, 4, 0.5, 0};
    const struct sx_problem *problem = runner->problem;
    int tasks = problem->task_count, *order = SX_NEW(order, 2 * (size_t)tasks), rc = -1;
    double *urgency = SX_NEW(urgency, (size_t)tasks * (1 + problem->type_count));

    if (!order || !urgency)
        goto done;

    int *node = order + tasks;

    for (int t = 0; t < tasks; t++) {
        bool movable = sx_task_movable(&problem->tasks[t]), known = precedent[t].node != SX_NOWHERE;

        node[t] = movable && known && sx_problem_fits(problem, t, precedent[t].node)
                      ? precedent[t].node
                      : SX_NOWHERE;
        urgency[t] = !movable ? INFINITY : known ? -precedent[t].start : -INFINITY;
    }
    if (sx_task_order_topological(problem, urgency, order) < 0)
        goto done;
    for (int i = 0; i < SX_COUNT(loyalties); i++) {
        struct sx_list_sched_opts rules = {.node = isinf(loyalties[i]) ? node : NULL,
                                           .penalty = urgency + tasks};

        favour_types(problem, node, rules.node ? 0 : loyalties[i], urgency + tasks);
        if (sx_list_sched_run(runner->list, order, &rules, &runner->trial.plan) < 0)
            goto done;
        runner->work += runner->list_work;
        sx_search_worker_evaluate(runner);
    }
    rc = 0;
done:
    free(order);
    free(urgency);
    return rc;
}

/* Of plans that tie, takes the one whose nodes start with their longest work. If a run time then
 * proves wrong, short tasks are left with which to even it out. */
static int break_tie(struct sx_search_worker *runner)
{
    const double handicap = 1.0001;
    const struct sx_problem *problem = runner->problem;
    int tasks = problem->task_count, rc = -1;
    double *weight = SX_NEW(weight, 2 * (size_t)tasks);

    if (!weight)
        return -1;

    double *rank = weight + tasks;

    runner->makespan_only = true;
    runner->best.mean = INFINITY;
    sx_search_worker_evaluate_copy(runner, &runner->best.plan);
    sx_schedule_copy(&runner->trial.plan, &runner->best.plan);
    for (int t = 0; t < tasks; t++)
        weight[t] = sx_problem_duration(problem, t, runner->best.plan.node[t]);
    sx_rank_upward(problem, weight, rank);
    for (int t = 0; t < tasks; t++)
        if (problem->tasks[t].fixed != SX_NOWHERE)
            rank[t] = INFINITY;
    if (sx_task_order_topological(problem, rank, runner->trial.plan.order) >= 0) {
        for (int i = 0; i < SX_COUNT(runner->best.cost); i++)
            runner->best.cost[i] *= handicap;
        runner->best.mean *= handicap;
        sx_search_worker_evaluate(runner);
        rc = 0;
    }
    free(weight);
    return rc;
}

static int run_leg(struct search *search, const struct leg *leg)
{
    const struct sx_plan_options *options = search->options;
    struct sx_search_worker *lead = &search->runners[0];
    double from = sx_search_worker_now(lead), until = search->began + leg->until * options->budget;
    int threads = SX_MIN(options->threads, RUNNERS);
    bool ok = true;

    for (int r = 1; r < RUNNERS; r++) {
        struct sx_search_worker *runner = &search->runners[r];
        struct sx_schedule plan = runner->best.plan;

        sx_schedule_copy(&plan, &lead->best.plan);
        runner->best = lead->best;
        runner->best.plan = plan;
        runner->work = lead->work;
    }
#pragma omp parallel for num_threads(threads) reduction(&& : ok)
    for (int r = 0; r < RUNNERS; r++) {
        /* Runners that share a thread share its time. */
        double share = threads == 1 && !options->counted ? (r + 1.0) / RUNNERS : 1;
        double deadline = from + share * (until - from);
        struct sx_search_worker *runner = &search->runners[r];

        ok = (leg->explore ? sx_multistart_run(search->variety, runner, deadline)
                           : sx_local_search(runner, deadline)) == 0 &&
             ok;
    }
    if (options->progress)
        options->progress(leg->until);
    return ok ? 0 : -1;
}

/* heft holds HEFT's plan, which took heft_time. */
static int improve(struct search *search, const struct sx_schedule *heft, double heft_time)
{
    const struct sx_problem *problem = search->problem;
    struct sx_search_worker *lead = &search->runners[0];
    double deadline = search->began + search->options->budget;

    if (!(search->noise = sx_noise_create(problem, search->options->kernel)) ||
        !(search->variety = sx_multistart_create(problem)) || change_course(search, heft) < 0)
        return -1;
    if (search->options->hints && race_precedent(lead, search->options->hints) < 0)
        return -1;
    if (sx_search_worker_now(lead) + 2 * heft_time < deadline) {
        if (sx_peft(problem, lead->list, &lead->trial.plan) < 0)
            return -1;
        lead->work += lead->list_work;
        sx_search_worker_evaluate(lead);
    }
    for (int i = 0; i < SX_COUNT(legs) && sx_search_worker_now(lead) < deadline; i++)
        if (run_leg(search, &legs[i]) < 0 || change_course(search, heft) < 0)
            return -1;
    return break_tie(lead);
}

int sx_search(const struct sx_problem *problem, const struct sx_plan_options *options,
              struct sx_schedule *out)
{
    struct search search = {.problem = problem, .options = options};
    struct sx_search_worker *lead = &search.runners[0];
    int rc = 0;

    for (int r = 0; r < RUNNERS && rc == 0; r++) {
        rc = sx_search_worker_init(&search.runners[r], problem, options, r);
        search.runners[r].course = &search.course;
    }
    search.began = sx_search_worker_now(lead);
    if (rc == 0)
        rc = sx_heft(problem, lead->list, out);
    lead->work += lead->list_work;

    double heft_time = sx_search_worker_now(lead) - search.began;

    /* With no time for a second plan, the first is the best. */
    if (rc == 0 && 2 * heft_time < options->budget && (rc = improve(&search, out, heft_time)) == 0)
        sx_schedule_copy(out, &lead->best.plan);
    for (int r = 0; r < RUNNERS; r++)
        sx_search_worker_clear(&search.runners[r]);
    sx_noise_destroy(search.noise);
    sx_multistart_destroy(search.variety);
    free(search.course.factor);
    return rc;
}
