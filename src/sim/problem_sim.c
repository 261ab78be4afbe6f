#include "sim/problem_sim.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "plan/task_order.h"
#include "sim/sim.h"

/* The simulator's input, and how its jobs and the problem's tasks correspond. */
struct problem_jobs {
    const struct sx_problem_sim *options;
    struct sx_sim *sim;
    struct sx_sim_node *nodes;
    struct sx_sim_job *jobs;
    struct sx_sim_dependency *dependencies;
    struct sx_sim_maintenance *maintenance;
    int dependency_count, maintenance_count;
    int *task_of, *job_of;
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
        (struct sx_sim_node){.type = node->type,
                             .cpus = node->slots,
                             .gpus = node->gpus,
                             .memory = node->memory,
                             .weight = run->options->weight ? run->options->weight[n] : n};
    for (size_t row = 0; row < (size_t)problem->availability_count; row++)
        available_at = fmin(available_at, problem->available_at[row * problem->node_count + n]);
    if (available_at > 0 && isfinite(available_at))
        run->maintenance[run->maintenance_count++] =
            (struct sx_sim_maintenance){.end = available_at, .nodes = mask_of_node(run, n)};
}

static void add_job(struct problem_jobs *run, int j)
{
    const struct sx_problem *problem = run->options->problem;
    int t = run->task_of[j];
    const struct sx_task *task = &problem->tasks[t];
    struct sx_sim_job *job = &run->jobs[j];
    bool *mask = run->masks + (size_t)run->mask_count * problem->node_count;

    run->job_of[t] = j;
    *job = (struct sx_sim_job){.begin = task->release,
                               .gpus = task->gpus,
                               .memory = task->memory,
                               .exclusive = task->exclusive,
                               .in_reservation = task->fixed != SX_NOWHERE,
                               .dependencies = &run->dependencies[run->dependency_count]};
    for (int e = problem->first_parent[t]; e < problem->first_parent[t + 1]; e++)
        run->dependencies[run->dependency_count + job->dependency_count++].job =
            run->job_of[problem->parents[e].task];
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
    int t = run->task_of[start->job];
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
    double makespan = 0;

    for (int n = 0; n < problem->node_count; n++)
        add_node(run, n);
    for (int j = 0; j < problem->task_count; j++)
        add_job(run, j);

    struct sx_sim_input input = {.config = sx_sim_config_instant(),
                                 .nodes = run->nodes,
                                 .node_count = problem->node_count,
                                 .maintenance = run->maintenance,
                                 .maintenance_count = run->maintenance_count,
                                 .jobs = run->jobs,
                                 .job_count = problem->task_count,
                                 .user_count = 1,
                                 .runtime = runtime_of,
                                 .context = run};

    if (!(run->sim = sx_sim_create(&input, NULL)) || sx_sim_run(run->sim, NULL) < 0)
        return NAN;
    for (int t = 0; t < problem->task_count; t++) {
        double end = sx_sim_result(run->sim, run->job_of[t], 0).end;

        if (isnan(end))
            return NAN;
        makespan = problem->tasks[t].background ? makespan : fmax(makespan, end);
    }
    return makespan;
}

double sx_problem_sim_run(const struct sx_problem_sim *options)
{
    size_t tasks = options->problem->task_count, nodes = options->problem->node_count;
    struct problem_jobs run = {.options = options};
    double makespan = NAN;

    if (SX_NEW(run.nodes, nodes) && SX_NEW(run.maintenance, nodes) && SX_NEW(run.jobs, tasks) &&
        SX_NEW(run.dependencies, options->problem->edge_count) && SX_NEW(run.task_of, tasks) &&
        SX_NEW(run.job_of, tasks) && SX_NEW(run.masks, (tasks + nodes) * nodes) && order_jobs(&run))
        makespan = simulate(&run);
    sx_sim_destroy(run.sim);
    free(run.nodes);
    free(run.maintenance);
    free(run.jobs);
    free(run.dependencies);
    free(run.task_of);
    free(run.job_of);
    free(run.masks);
    return makespan;
}
