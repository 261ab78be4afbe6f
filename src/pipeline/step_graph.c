#include "pipeline/step_graph.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"

#define ROUNDING_S 1.0 /* Slurm's times of submission are whole seconds */

/* A step that ended so much earlier than another was not what the engine waited for. */
#define MAX_EARLIER_S 3.0

/* No engine takes longer to notice that a job has ended. */
#define MAX_LAG_S 120.0

enum {
    MAX_STEP_JOBS = 100000
};

struct sx_past_job {
    int step;
    double submit, end;
};

/* One step's times, each sorted. */
struct step_times {
    double *submits, *ends;
    int count;
};

struct sx_graph_step *sx_step_graph_find(const struct sx_step_graph *graph, int64_t kind)
{
    for (int s = 0; s < graph->count; s++)
        if (graph->steps[s].job.key.kind == kind)
            return &graph->steps[s];
    return NULL;
}

static struct sx_job job_like(const struct sx_run *run)
{
    return (struct sx_job){.uid = run->uid,
                           .task = -1,
                           .tasks = "",
                           .name = "",
                           .key = {.kind = run->key.kind, .name_hash = run->key.name_hash},
                           .state = SX_JOB_WAITING,
                           .cpus = SX_MAX(run->cpus / SX_MAX(run->nodes, 1), 1),
                           .gpus = (int)fmin(fmax(run->request.gpus, 0), 4096),
                           .memory = (int64_t)fmin(fmax(run->request.memory_bytes, 0), 1e18),
                           .limit = (int64_t)fmin(fmax(run->request.time_limit_s, 0), 1e9),
                           .node_mask = -1,
                           .sched_nodes = "",
                           .dependency = ""};
}

int sx_step_graph_add(struct sx_step_graph *graph, const struct sx_run *run)
{
    struct sx_graph_step *step = sx_step_graph_find(graph, run->key.kind);

    if (!(run->submit > 0) || (!step && graph->count == SX_MAX_WORKFLOW_STEPS))
        return 0;
    if (!step) {
        if (!(step = SX_PUSH(graph->steps, graph->count)))
            return -1;
        step->job = job_like(run);
        snprintf(step->name, sizeof(step->name), "%s", run->name);
    }

    struct sx_past_job *past = SX_PUSH(graph->past, graph->past_count);

    if (!past)
        return -1;
    *past = (struct sx_past_job){(int)(step - graph->steps), run->submit, run->end};
    step->past_count++;
    return 0;
}

/* The mean time from the end of a child's share of the parent's jobs to its submission. INFINITY if
 * one was submitted before those had ended. */
static double lag_after(const struct step_times *parent, const struct step_times *child)
{
    double sum = 0;

    for (int k = 0; k < child->count; k++) {
        int64_t needed = ((int64_t)(k + 1) * parent->count + child->count - 1) / child->count;
        double lag_s = child->submits[k] - parent->ends[needed - 1];

        if (lag_s < -ROUNDING_S)
            return INFINITY;
        sum += lag_s;
    }
    return sum / child->count;
}

/* Of the steps that could be its parents, it takes those that ended last before it. A step that
 * gathers others' results takes them all. */
static void link_step(struct sx_graph_step *step, const struct step_times *times, int number)
{
    const struct step_times *child = &times[number];
    double lag_s[SX_MAX_WORKFLOW_STEPS], least_s = INFINITY;

    for (int p = 0; p < number; p++)
        least_s = fmin(least_s, lag_s[p] = lag_after(&times[p], child));
    for (int p = 0; p < number; p++) {
        const struct step_times *parent = &times[p];
        bool after_all = child->submits[0] >= parent->ends[parent->count - 1] - ROUNDING_S;

        if (isfinite(lag_s[p]) && (lag_s[p] <= least_s + MAX_EARLIER_S || child->count == 1))
            step->links[p] = after_all && (parent->count != child->count || child->count == 1)
                                 ? SX_LINK_ALL
                                 : SX_LINK_EACH;
    }
    step->lag_s = isfinite(least_s) ? fmin(fmax(least_s + ROUNDING_S / 2, 0), MAX_LAG_S) : 0;
    step->throttled = child->submits[child->count - 1] > child->ends[0];
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

int sx_step_graph_link(struct sx_step_graph *graph)
{
    struct step_times times[SX_MAX_WORKFLOW_STEPS] = {0};
    double *values = SX_NEW(values, 2 * (size_t)graph->past_count), *next = values;

    if (!values)
        return -1;
    for (int s = 0; s < graph->count; s++) {
        times[s].submits = next;
        times[s].ends = next += graph->steps[s].past_count;
        next += graph->steps[s].past_count;
        for (const struct sx_past_job *job = graph->past; job < graph->past + graph->past_count;
             job++) {
            if (job->step != s)
                continue;
            times[s].submits[times[s].count] = job->submit;
            times[s].ends[times[s].count++] = job->end;
        }
        sx_array_sort(times[s].submits, times[s].count, sizeof(double), ascending);
        sx_array_sort(times[s].ends, times[s].count, sizeof(double), ascending);
        link_step(&graph->steps[s], times, s);
    }
    free(values);
    free(graph->past);
    graph->past = NULL;
    graph->past_count = 0;
    return 0;
}

/* A step grows with the parent whose jobs it follows one by one. One whose parents have no part in
 * this run has none either, as when a run is resumed. */
static int total_of(const struct sx_step_graph *graph, int number)
{
    const struct sx_graph_step *step = &graph->steps[number];
    double scaled = INFINITY;
    bool has_parent = false, follows = false;

    for (int p = 0; p < number; p++) {
        const struct sx_graph_step *parent = &graph->steps[p];
        double jobs = parent->submitted + parent->expected;

        has_parent |= step->links[p] != SX_LINK_NONE;
        follows |= step->links[p] != SX_LINK_NONE && jobs > 0;
        if (step->links[p] == SX_LINK_EACH && jobs > 0)
            scaled = fmin(scaled, ceil(jobs * step->past_count / parent->past_count));
    }
    if (isfinite(scaled))
        return (int)fmin(scaled, MAX_STEP_JOBS);
    return follows || (!has_parent && step->throttled && step->submitted > 0) ? step->past_count
                                                                              : 0;
}

int sx_step_graph_expect(struct sx_step_graph *graph)
{
    int sum = 0;

    for (int s = 0; s < graph->count; s++)
        sum += graph->steps[s].expected = SX_MAX(total_of(graph, s) - graph->steps[s].submitted, 0);
    return sum;
}

void sx_step_graph_clear(struct sx_step_graph *graph)
{
    free(graph->steps);
    free(graph->past);
    *graph = (struct sx_step_graph){0};
}
