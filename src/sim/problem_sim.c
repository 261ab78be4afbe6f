#include "sim/problem_sim.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/units.h"
#include "engine/engine.h"
#include "plan/rank.h"
#include "plan/task_order.h"
#include "sim/sim.h"

/* Job 0 takes no node, and all tasks without a parent wait for it. That makes one pipeline of them,
 * which an engine gets to see for so long before its first task is ready. */
#define LEAD_S 3.0

/* While nothing happens, cycles are this share of the mean task apart. */
#define CYCLE_GAP_SHARE 0.1

/* Of a task's history on each node type, in standard deviations of the log run time. */
static const double history_z[] = {-1.47, 0.64, -0.2, 1.47, -0.64, 0.2};

/* The simulator's input, and how its jobs and the problem's tasks correspond. */
struct problem_jobs {
    const struct sx_problem_sim *options;
    struct sx_sim *sim;
    struct sx_sim_node *nodes;
    struct sx_sim_job *jobs;
    struct sx_sim_dependency *dependencies;
    struct sx_sim_maintenance *maintenance;
    int dependency_count, maintenance_count;
    int *task_of, *job_of; /* by job, less 1; by task */
    struct sx_shortstr *type_ids;
    double lead_s;
    bool *masks; /* [mask_count][node] */
    int mask_count;
};

/* Keeps the node mask that has been written after the last. Most equal the one before. */
static const bool *keep_mask(struct problem_jobs *run)
{
    size_t size = run->options->problem->node_count;
    const bool *mask = run->masks + run->mask_count * size;

    if (run->mask_count > 0 && !memcmp(mask - size, mask, size))
        return mask - size;
    run->mask_count++;
    return mask;
}

static const bool *mask_of_node(struct problem_jobs *run, int node)
{
    size_t size = run->options->problem->node_count;

    for (size_t n = 0; n < size; n++)
        run->masks[run->mask_count * size + n] = (int)n == node;
    return keep_mask(run);
}

/* A node that no task may use until later is under maintenance until then. */
static void add_node(struct problem_jobs *run, int n)
{
    const struct sx_problem *problem = run->options->problem;
    const struct sx_plan_node *node = &problem->nodes[n];
    double available_at = INFINITY;

    run->nodes[n] =
        (struct sx_sim_node){.name = node->name,
                             .type_id = run->type_ids[node->type].text,
                             .cpus = node->slots,
                             .gpus = node->gpus,
                             .memory = node->memory,
                             .weight = run->options->weight ? run->options->weight[n] : n};
    for (size_t row = 0; row < (size_t)problem->availability_count; row++)
        available_at = fmin(available_at, problem->available_at[row * problem->node_count + n]);
    if (available_at > 0 && isfinite(available_at))
        run->maintenance[run->maintenance_count++] = (struct sx_sim_maintenance){
            .end = run->lead_s + available_at, .nodes = mask_of_node(run, n)};
}

/* Each task is a kind of its own. The hint stands in where runs are too short to learn from. */
static struct sx_job_key key_of(const struct sx_problem *problem, int task)
{
    return (struct sx_job_key){.kind = task + 1,
                               .name_hash = task + 1,
                               .exact_hash = task + 1,
                               .hint = (int)fmin(fmax(sx_rank_fastest(problem, task), 1), 1e9)};
}

/* Runs with the task's mean and cv, on each type that can run it. */
static int teach_task(const struct problem_jobs *run, int t)
{
    const struct sx_problem *problem = run->options->problem;
    double cv = problem->noise == SX_NOISE_NONE ? 0 : problem->tasks[t].cv;
    double sigma = sqrt(log1p(cv * cv));

    for (int i = 0; i < SX_COUNT(history_z) * problem->type_count; i++) {
        int type = i % problem->type_count;
        double factor = exp(sigma * history_z[i / problem->type_count] - sigma * sigma / 2);
        struct sx_run past = {.id = t + 1,
                              .task = -1,
                              .name = "",
                              .key = key_of(problem, t),
                              .node = "",
                              .type = run->type_ids[type].text,
                              .nodes = 1,
                              .cpus = problem->tasks[t].cpus,
                              .state = SX_STATE_COMPLETED,
                              .end = SX_SIM_EPOCH,
                              .seconds = factor * sx_problem_runtimes(problem, t)[type]};

        if (isfinite(past.seconds) &&
            sx_engine_observe(run->options->engine, &past, 1, past.end, NULL) < 0)
            return -1;
    }
    return 0;
}

static void add_job(struct problem_jobs *run, int j)
{
    const struct sx_problem *problem = run->options->problem;
    int t = run->task_of[j - 1];
    const struct sx_task *task = &problem->tasks[t];
    struct sx_sim_job *job = &run->jobs[j];
    bool *mask = run->masks + (size_t)run->mask_count * problem->node_count;

    run->job_of[t] = j;
    *job = (struct sx_sim_job){.begin = task->release > 0 ? run->lead_s + task->release : 0,
                               .key = key_of(problem, t),
                               .gpus = task->gpus,
                               .memory = task->memory,
                               .exclusive = task->exclusive,
                               .in_reservation = task->fixed != SX_NOWHERE,
                               .dependencies = &run->dependencies[run->dependency_count]};
    for (int e = problem->first_parent[t]; e < problem->first_parent[t + 1]; e++)
        run->dependencies[run->dependency_count + job->dependency_count++].job =
            run->job_of[problem->parents[e].task];
    job->dependency_count = SX_MAX(job->dependency_count, 1); /* job 0, if no other */
    run->dependency_count += job->dependency_count;
    if (task->cpus == 0)
        return;
    /* The simulator knows no threads, so the task takes whole cores as on the first of its nodes.
     */
    for (int n = problem->node_count - 1; n >= 0; n--) {
        mask[n] = task->fixed == SX_NOWHERE ? sx_problem_fits(problem, t, n) : n == task->fixed;
        if (mask[n])
            job->cpus = task->exclusive ? task->cpus : sx_task_slots(task, &problem->nodes[n]);
    }
    job->constraint = keep_mask(run);
}

static double runtime_of(void *context, const struct sx_sim_event *start)
{
    const struct problem_jobs *run = context;
    const struct sx_problem *problem = run->options->problem;

    if (start->job == 0)
        return run->lead_s;

    int t = run->task_of[start->job - 1];
    int node = problem->tasks[t].cpus > 0 ? start->nodes[0] : SX_NOWHERE;
    double arrival = start->time;

    for (int e = problem->first_parent[t]; e < problem->first_parent[t + 1]; e++) {
        const struct sx_task_link *link = &problem->parents[e];
        struct sx_sim_result parent = sx_sim_result(run->sim, run->job_of[link->task], 0);

        if (node == SX_NOWHERE || parent.node != node)
            arrival = fmax(arrival, parent.end + link->cost);
    }
    return arrival - start->time + run->options->factor[t] * sx_problem_duration(problem, t, node);
}

/* Tasks that run already are submitted first, so that they get their nodes. */
static bool order_jobs(struct problem_jobs *run)
{
    const struct sx_problem *problem = run->options->problem;
    double *priority = SX_NEW(priority, problem->task_count);

    for (int t = 0; priority && t < problem->task_count; t++)
        priority[t] = sx_task_movable(&problem->tasks[t]) ? run->options->priority[t] : INFINITY;

    bool ok = priority && sx_task_order_topological(problem, priority, run->task_of) >= 0;

    free(priority);
    return ok;
}

static double simulate(struct problem_jobs *run)
{
    const struct sx_problem *problem = run->options->problem;
    double makespan = 0, total_s = 0;

    for (int type = 0; type < problem->type_count; type++)
        snprintf(run->type_ids[type].text, sizeof(run->type_ids[type].text), "%d", type);
    for (int n = 0; n < problem->node_count; n++)
        add_node(run, n);
    run->jobs[0].key.hint = (int)LEAD_S;
    for (int j = 1; j <= problem->task_count; j++)
        add_job(run, j);
    for (int t = 0; run->options->engine && t < problem->task_count; t++) {
        if (problem->tasks[t].cpus > 0 && teach_task(run, t) < 0)
            return NAN;
        total_s += sx_rank_fastest(problem, t);
    }

    struct sx_sim_input input = {.config = sx_sim_config_instant(),
                                 .nodes = run->nodes,
                                 .node_count = problem->node_count,
                                 .maintenance = run->maintenance,
                                 .maintenance_count = run->maintenance_count,
                                 .jobs = run->jobs,
                                 .job_count = problem->task_count + 1,
                                 .engine = run->options->engine,
                                 .cycle_gap_s =
                                     CYCLE_GAP_SHARE * total_s / SX_MAX(problem->task_count, 1),
                                 .user_count = 1,
                                 .runtime = runtime_of,
                                 .context = run};

    if (!(run->sim = sx_sim_create(&input, NULL)) || sx_sim_run(run->sim, NULL) < 0)
        return NAN;
    for (int t = 0; t < problem->task_count; t++) {
        double end = sx_sim_result(run->sim, run->job_of[t], 0).end - run->lead_s;

        if (isnan(end))
            return NAN;
        makespan = problem->tasks[t].background ? makespan : fmax(makespan, end);
    }
    return makespan;
}

double sx_problem_sim_run(const struct sx_problem_sim *options)
{
    size_t tasks = options->problem->task_count, nodes = options->problem->node_count;
    struct problem_jobs run = {.options = options, .lead_s = options->engine ? LEAD_S : 0};
    double makespan = NAN;

    if (SX_NEW(run.nodes, nodes) && SX_NEW(run.maintenance, nodes) && SX_NEW(run.jobs, tasks + 1) &&
        SX_NEW(run.type_ids, options->problem->type_count) &&
        SX_NEW(run.dependencies, options->problem->edge_count + tasks) &&
        SX_NEW(run.task_of, tasks) && SX_NEW(run.job_of, tasks) &&
        SX_NEW(run.masks, (tasks + nodes) * nodes) && order_jobs(&run))
        makespan = simulate(&run);
    sx_sim_destroy(run.sim);
    free(run.nodes);
    free(run.maintenance);
    free(run.jobs);
    free(run.dependencies);
    free(run.task_of);
    free(run.job_of);
    free(run.masks);
    free(run.type_ids);
    return makespan;
}
