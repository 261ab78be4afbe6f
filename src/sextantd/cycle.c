#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"
#include "pipeline/dispatch.h"
#include "sextantd/savings_tracker.h"
#include "sextantd/inputs.h"
#include "sextantd/nodes.h"
#include "sextantd/stages.h"

/* Far enough ahead to decide what starts now, and near enough to plan in milliseconds. */
static const struct sx_plan_limits horizon = {.tasks = 3000, .nodes = 256, .allocs = 2000};

/* A round may take this long beyond the budget. Pipelines that it does not reach are left to
 * Slurm until the next. */
#define GRACE 0.2

/* The share of its budget that a plan gets when it has nothing to start. */
#define IDLE_SHARE 0.2

/* The share of a CPU that searches may take, and the seconds of it that can be saved up. */
#define SEARCH_SHARE 0.15
#define SEARCH_SAVINGS 3.0

/* While slurmctld's plugin must ration its rounds, only the pipelines at the head of the queue are
 * planned, and with no search. */
enum {
    MOST_IN_A_HURRY = 8
};

struct round {
    double searched; /* seconds */
    struct sx_daemon *daemon;
    struct sx_cluster cluster;
    struct sx_placements orders;
    struct sx_warm_start memory;
    struct sx_error *err;
};

/* While an estimate cannot be trusted, a search would only fit its plan to guesses. */
static void fit_effort(const struct round *round, const struct sx_pipeline_problem *outlook,
                       struct sx_plan_options *options)
{
    const struct sx_problem *problem = outlook->problem;
    bool trusted = true;

    for (int t = 0; t < problem->task_count; t++)
        trusted &= !sx_task_movable(&problem->tasks[t]) || outlook->refs[t].trusted;
    if (!outlook->can_start)
        options->budget *= IDLE_SHARE;
    /* MCS-HEFT has no budget, and a thousand plans of a large problem would take seconds. */
    if (!trusted || round->daemon->engine->snapshot.throttled ||
        (options->algorithm == SX_ALGORITHM_MCS_HEFT &&
         problem->task_count * (problem->node_count + 20) > 20000))
        options->algorithm = SX_ALGORITHM_HEFT;
}

static int steer_pipeline(struct round *round, int pipeline, double budget)
{
    struct sx_daemon *daemon = round->daemon;
    struct sx_plan_options options = {.algorithm = daemon->config.algorithm,
                                      .seed = (uint64_t)daemon->engine->plans++,
                                      .threads = 1,
                                      .budget = budget};
    struct sx_pipeline_problem outlook;
    struct sx_timed_schedule table = {0};
    struct sx_plan_hint *precedent = NULL;
    int rc = sx_pipeline_problem_build(&outlook, &round->cluster, pipeline, horizon, round->err);

    if (rc == 0) {
        options.hints = precedent = sx_warm_start_hints(&daemon->engine->memory, &outlook,
                                                        daemon->engine->snapshot.node_count);
        fit_effort(round, &outlook, &options);

        double began = sx_clock_read(CLOCK_THREAD_CPUTIME_ID);

        rc = sx_timed_schedule_make(&table, outlook.problem, &options, round->err);
        round->searched += fmin(sx_clock_read(CLOCK_THREAD_CPUTIME_ID) - began, budget);
    }
    if (rc == 0 &&
        (sx_dispatch(&round->cluster, pipeline, &outlook, &table, &daemon->engine->memory.waits,
                     &round->memory.waits, &round->orders) < 0 ||
         sx_warm_start_add(&round->memory, &outlook, &table, daemon->engine->snapshot.now) < 0))
        rc = sx_fail_memory(round->err);
    if (rc == 0)
        sx_stages_keep_plan(daemon, pipeline, &outlook, &table);
    free(precedent);
    sx_timed_schedule_clear(&table);
    sx_pipeline_problem_clear(&outlook);
    return rc;
}

/* In the order in which Slurm would serve them. */
static int by_priority(const void *left, const void *right, void *pipelines)
{
    const struct sx_pipeline *items = pipelines;
    const struct sx_pipeline *a = &items[*(const int *)left], *b = &items[*(const int *)right];

    if (a->priority != b->priority)
        return a->priority > b->priority ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static double budget_now(struct sx_daemon *daemon)
{
    double now = sx_clock_steady();

    if (daemon->engine->search.rate == 0)
        daemon->engine->search = sx_token_bucket_full(SEARCH_SHARE, SEARCH_SAVINGS, now);

    double left = fmax(sx_token_bucket_refill(&daemon->engine->search, now), 0);

    return daemon->engine->snapshot.throttled ? 0 : fmin(daemon->config.budget, left);
}

static int steer_all(struct round *round)
{
    struct sx_daemon *daemon = round->daemon;
    const struct sx_pipelines *all = &daemon->engine->pipelines;
    double budget = budget_now(daemon), deadline = sx_clock_steady() + budget + GRACE;
    int *queue = SX_NEW(queue, all->count), count = 0;

    if (!queue || sx_cluster_init(&round->cluster, all, &daemon->engine->knowledge) < 0) {
        free(queue);
        return sx_fail_memory(round->err);
    }
    for (int p = 0; p < all->count; p++)
        if (all->items[p].manageable)
            queue[count++] = p;
    qsort_r(queue, count, sizeof(*queue), by_priority, all->items);
    count = daemon->engine->snapshot.throttled ? SX_MIN(count, MOST_IN_A_HURRY) : count;
    for (daemon->engine->steered = 0;
         daemon->engine->steered < count && sx_clock_steady() < deadline;
         daemon->engine->steered++) {
        int pipeline = queue[daemon->engine->steered];

        if (steer_pipeline(round, pipeline, budget / count) < 0)
            sx_log("the pipeline of job %lld is left to Slurm: %s",
                   (long long)all->items[pipeline].id, round->err->text);
    }
    daemon->engine->search.tokens -= round->searched;
    free(queue);
    return 0;
}

int sx_handle_snapshot(struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    struct round round = {
        .daemon = daemon, .orders.observe_only = !sx_daemon_acts(daemon), .err = &rpc->err};
    int rc;

    sx_pipelines_clear(&daemon->engine->pipelines);
    sx_snapshot_clear(&daemon->engine->snapshot);
    sx_inputs_sweep(daemon, false);
    daemon->engine->snapshots++;
    if (sx_snapshot_read(&daemon->engine->snapshot, rpc->request) < 0 ||
        sx_stages_update(daemon) < 0) {
        sx_pipelines_clear(&daemon->engine->pipelines);
        sx_snapshot_clear(&daemon->engine->snapshot);
        return sx_fail(&rpc->err, EINVAL, "cannot use the snapshot");
    }
    sx_nodes_refine(daemon);
    sx_gains_follow(daemon);
    daemon->engine->steered = 0;
    rc = round.orders.observe_only ? 0 : steer_all(&round);
    /* Since the last answer, so that reading the request counts too. */
    round.orders.cost = sx_clock_read(CLOCK_THREAD_CPUTIME_ID) - rpc->cpu_start_s - round.searched;
    rpc->cpu_start_s = sx_clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (rc == 0)
        sx_placements_write(&round.orders, rpc->answer);
    for (int i = 0; i < round.orders.count; i++)
        daemon->engine->starts += round.orders.items[i].action == SX_PLACEMENT_START;
    sx_gains_note_waits(daemon, &round.orders);
    sx_warm_start_replace(&daemon->engine->memory, &round.memory);
    sx_placements_clear(&round.orders);
    sx_cluster_clear(&round.cluster);
    return rc;
}
