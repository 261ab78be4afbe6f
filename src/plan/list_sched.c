#include "plan/list_sched.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "plan/task_order.h"
#include "plan/rank.h"
#include "plan/resource_profile.h"

/* Up to this many pairs of task and node, every promising node's gaps are searched.
 * Past it, only those of a few nodes for each task. */
enum {
    MAX_EXHAUSTIVE_PAIRS = 4000000,
    MAX_GAP_SEARCHES = 12
};

struct sx_list_sched {
    const struct sx_problem *problem;
    struct sx_resource_profile *profiles; /* by node */
    struct sx_resource_set min_demand;
    int searches;
    bool uniform;               /* see is_uniform() */
    double *start, *end, *rank; /* by task */
    double *duration, *bound;   /* by node, for the task being placed */
    int *order, *placed;
    uint64_t *scratch;
};

/* When a task's inputs arrive: at one time on all nodes but the one that holds the last input. */
struct arrival {
    double elsewhere, at_source;
    int source;
};

struct node_choice {
    int node;
    double start, score;
};

/* Whether every task asks for the same, which every node has, and may use any node at any time. */
static bool is_uniform(const struct sx_problem *problem, struct sx_resource_set min_demand)
{
    struct sx_task sample = {
        .cpus = min_demand.slots, .gpus = min_demand.gpus, .memory = min_demand.memory};

    for (const struct sx_task *task = problem->tasks; task < problem->tasks + problem->task_count;
         task++)
        if (sx_task_movable(task) &&
            (task->cpus != sample.cpus || task->gpus != sample.gpus ||
             task->memory != sample.memory || task->exclusive || task->availability >= 0))
            return false;
    for (const struct sx_plan_node *node = problem->nodes;
         node < problem->nodes + problem->node_count; node++)
        if (node->threads_per_core != 1 || !sx_task_fits(&sample, node))
            return false;
    return true;
}

struct sx_list_sched *sx_list_sched_create(const struct sx_problem *problem)
{
    struct sx_list_sched *list = calloc(1, sizeof(*list));
    int tasks = problem->task_count, nodes = problem->node_count;

    if (!list)
        return NULL;
    list->problem = problem;
    if (!SX_NEW(list->profiles, nodes) || !SX_NEW(list->start, tasks) ||
        !SX_NEW(list->end, tasks) || !SX_NEW(list->rank, tasks) || !SX_NEW(list->duration, nodes) ||
        !SX_NEW(list->bound, nodes) || !SX_NEW(list->order, tasks) ||
        !SX_NEW(list->placed, tasks) || !SX_NEW(list->scratch, 2 * (size_t)tasks)) {
        sx_list_sched_destroy(list);
        return NULL;
    }
    list->searches = (long long)tasks * nodes <= MAX_EXHAUSTIVE_PAIRS ? INT_MAX : MAX_GAP_SEARCHES;
    list->min_demand =
        (struct sx_resource_set){.slots = SX_MAX_SLOTS, .gpus = INT_MAX, .memory = INFINITY};
    for (const struct sx_task *task = problem->tasks; task < problem->tasks + tasks; task++) {
        if (task->cpus == 0)
            continue;
        list->min_demand.slots = SX_MIN(list->min_demand.slots, task->cpus);
        list->min_demand.gpus = SX_MIN(list->min_demand.gpus, task->gpus);
        list->min_demand.memory = SX_MIN(list->min_demand.memory, task->memory);
    }
    list->uniform = is_uniform(problem, list->min_demand);
    return list;
}

void sx_list_sched_destroy(struct sx_list_sched *list)
{
    if (!list)
        return;
    for (int n = 0; list->profiles && n < list->problem->node_count; n++)
        sx_resource_profile_clear(&list->profiles[n]);
    free(list->profiles);
    free(list->start);
    free(list->end);
    free(list->rank);
    free(list->duration);
    free(list->bound);
    free(list->order);
    free(list->placed);
    free(list->scratch);
    free(list);
}

static struct arrival gather_inputs(const struct sx_list_sched *list, int task, const int *node)
{
    const struct sx_problem *problem = list->problem;
    const struct sx_task_link *first = &problem->parents[problem->first_parent[task]];
    const struct sx_task_link *last = &problem->parents[problem->first_parent[task + 1]];
    double release = problem->tasks[task].release;
    struct arrival arrival = {.elsewhere = release, .at_source = release, .source = SX_NOWHERE};

    for (const struct sx_task_link *link = first; link < last; link++) {
        if (list->end[link->task] + link->cost > arrival.elsewhere) {
            arrival.elsewhere = list->end[link->task] + link->cost;
            arrival.source = node[link->task];
        }
    }
    for (const struct sx_task_link *link = first; link < last; link++) {
        double at = list->end[link->task] + (node[link->task] == arrival.source ? 0 : link->cost);

        arrival.at_source = SX_MAX(arrival.at_source, at);
    }
    return arrival;
}

static inline double ready_on(const struct sx_problem *problem, int task, int node,
                              const struct arrival *arrival)
{
    double ready = node == arrival->source ? arrival->at_source : arrival->elsewhere;

    if (problem->tasks[task].availability < 0)
        return ready;
    return fmax(ready, sx_problem_release(problem, task, node));
}

/* No start on this node is earlier. */
static inline double start_bound(const struct sx_resource_profile *profile, double ready,
                                 double duration)
{
    bool gap_may_do = (duration <= profile->gap) & (ready + duration <= profile->tail);

    double from = profile->tail * !gap_may_do;

    return SX_MAX(ready, from);
}

static double find_start(const struct sx_list_sched *list, int task, int node, double ready,
                         double duration)
{
    const struct sx_problem *problem = list->problem;
    const struct sx_resource_profile *profile = &list->profiles[node];
    struct sx_resource_set load =
        sx_resource_set_of_task(&problem->tasks[task], &problem->nodes[node]);
    double earliest = start_bound(profile, ready, duration);

    if (earliest >= profile->tail && sx_resource_set_covers(list->min_demand, load))
        return earliest;
    return sx_resource_profile_find(profile, earliest, duration, load);
}

static inline double penalty_on(const struct sx_problem *problem,
                                const struct sx_list_sched_opts *opts, int task, int node)
{
    if (!opts->penalty)
        return 0;
    return opts->penalty[(size_t)task * problem->type_count + problem->nodes[node].type];
}

/* Bounds the task's score on every node, and returns the node that looks best without gaps. */
static int bound_scores(struct sx_list_sched *list, int t, const struct arrival *arrival,
                        const struct sx_list_sched_opts *opts)
{
    const struct sx_problem *problem = list->problem;
    const struct sx_task task = problem->tasks[t];
    const double *runtime = sx_problem_runtimes(problem, t);
    const float *factor = opts->factor ? &opts->factor[(size_t)t * problem->node_count] : NULL;
    bool wide = task.cpus > list->min_demand.slots;
    double best = INFINITY;
    int likely = 0;

    for (int n = 0; n < problem->node_count; n++) {
        const struct sx_plan_node *node = &problem->nodes[n];
        const struct sx_resource_profile *profile = &list->profiles[n];
        double duration = runtime[node->type] * node->slowdown * (factor ? factor[n] : 1);

        if (!sx_task_fits(&task, node) || !(duration < INFINITY)) {
            list->bound[n] = INFINITY;
            continue;
        }

        double ready = ready_on(problem, t, n, arrival), free = profile->tail;
        double cost = duration + penalty_on(problem, opts, t, n);

        if (wide)
            free += (sx_resource_profile_idle(profile) - free) * task.cpus / node->slots;

        double score = SX_MAX(ready, free) + cost;

        list->duration[n] = duration;
        list->bound[n] = start_bound(profile, ready, duration) + cost;
        likely = score < best ? n : likely;
        best = SX_MIN(score, best);
    }
    return likely;
}

static struct node_choice try_node(const struct sx_list_sched *list, int task, int node,
                                   const struct arrival *arrival,
                                   const struct sx_list_sched_opts *opts)
{
    double ready = ready_on(list->problem, task, node, arrival), duration = list->duration[node];
    double start = find_start(list, task, node, ready, duration);

    return (struct node_choice){.node = node,
                                .start = start,
                                .score = start +
                                         (duration + penalty_on(list->problem, opts, task, node))};
}

/* A short cut for a uniform problem, with no branch that depends on the data. If the node with the
 * best bound has no gap to offer, that bound is met, and the search is over. Otherwise the
 * choice has no node. */
static struct node_choice choose_quickly(struct sx_list_sched *list, int t,
                                         const struct arrival *arrival,
                                         const struct sx_list_sched_opts *opts)
{
    const struct sx_problem *problem = list->problem;
    const double *runtime = sx_problem_runtimes(problem, t),
                 ready_at[] = {arrival->elsewhere, arrival->at_source};
    const float *factor = opts->factor ? &opts->factor[(size_t)t * problem->node_count] : NULL;
    double *restrict durations = list->duration, best = INFINITY;
    int chosen = 0;

    for (int n = 0; n < problem->node_count; n++) {
        const struct sx_plan_node *node = &problem->nodes[n];
        double duration = runtime[node->type] * node->slowdown * (factor ? factor[n] : 1);
        double score = start_bound(&list->profiles[n], ready_at[n == arrival->source], duration) +
                       (duration + penalty_on(problem, opts, t, n));

        durations[n] = duration;
        chosen += (n - chosen) & -(score < best);
        best = SX_MIN(score, best);
    }

    double start = start_bound(&list->profiles[chosen], ready_at[chosen == arrival->source],
                               durations[chosen]);

    return (struct node_choice){.node = start >= list->profiles[chosen].tail ? chosen : SX_NOWHERE,
                                .start = start};
}

/* The best node for the task; the first wins a tie. */
static struct node_choice choose(struct sx_list_sched *list, int task,
                                 const struct arrival *arrival,
                                 const struct sx_list_sched_opts *opts)
{
    int likely = bound_scores(list, task, arrival, opts), searches = list->searches;
    int nodes = list->problem->node_count;
    struct node_choice best = try_node(list, task, likely, arrival, opts);

    /* Each task begins at another node, so that a limited search comes by every gap in time. */
    for (int i = 0, n = searches == INT_MAX ? 0 : likely; i < nodes && searches > 0;
         i++, n = n + 1 < nodes ? n + 1 : 0) {
        if (list->bound[n] > best.score || (list->bound[n] == best.score && n >= best.node) ||
            n == likely)
            continue;

        struct node_choice other = try_node(list, task, n, arrival, opts);

        if (other.score < best.score || (other.score == best.score && n < best.node))
            best = other;
        searches--;
    }
    return best;
}

static int place(struct sx_list_sched *list, int t, const struct sx_list_sched_opts *opts,
                 int *placement)
{
    const struct sx_problem *problem = list->problem;
    const struct sx_task *task = &problem->tasks[t];
    struct arrival arrival = gather_inputs(list, t, placement);
    int node = sx_task_movable(task) && opts->node ? opts->node[t] : task->fixed;
    double start = arrival.elsewhere, duration;

    if (task->cpus == 0) {
        duration = sx_problem_duration(problem, t, node);
    } else if (node == SX_NOWHERE) {
        struct node_choice choice = list->uniform ? choose_quickly(list, t, &arrival, opts)
                                                  : (struct node_choice){.node = SX_NOWHERE};

        if (choice.node == SX_NOWHERE)
            choice = choose(list, t, &arrival, opts);

        node = choice.node;
        start = choice.start;
        duration = list->duration[node];
    } else {
        duration = sx_problem_duration(problem, t, node);
        start = find_start(list, t, node, ready_on(problem, t, node, &arrival), duration);
    }
    if (opts->realised)
        duration *= opts->realised[t];
    placement[t] = node;
    list->start[t] = start;
    list->end[t] = start + duration;
    if (task->cpus == 0)
        return 0;
    /* A task of no length still needs its slot for an instant. */
    if (list->end[t] == start)
        list->end[t] = nextafter(start, INFINITY);
    return sx_resource_profile_book(&list->profiles[node], start, list->end[t],
                                    sx_resource_set_of_task(task, &problem->nodes[node]));
}

double sx_list_sched_run(struct sx_list_sched *list, const int *order,
                         const struct sx_list_sched_opts *opts, struct sx_schedule *out)
{
    static const struct sx_list_sched_opts defaults;
    const struct sx_problem *problem = list->problem;
    int tasks = problem->task_count, placed = 0, running = 0;
    double makespan = 0;

    for (int n = 0; n < problem->node_count; n++) {
        struct sx_resource_set capacity = sx_resource_set_of_node(&problem->nodes[n]);

        if (sx_resource_profile_reset(&list->profiles[n], capacity, list->min_demand) < 0)
            return -1;
    }
    while (running < tasks && problem->tasks[problem->topological[running]].fixed != SX_NOWHERE)
        list->placed[placed++] = problem->topological[running++];
    for (int i = 0; i < tasks; i++)
        if (running == 0 || problem->tasks[order[i]].fixed == SX_NOWHERE)
            list->placed[placed++] = order[i];
    for (int i = 0; i < tasks; i++) {
        int task = list->placed[i];

        if (place(list, task, opts ? opts : &defaults, out->node) < 0)
            return -1;
        if (!problem->tasks[task].background)
            makespan = SX_MAX(makespan, list->end[task]);
    }
    for (int i = 0; i < running; i++)
        list->start[list->placed[i]] = 0;
    sx_task_order_sort(list->start, 1, list->placed, out->order, tasks, list->scratch);
    return makespan;
}

double sx_list_sched_run_ranked(struct sx_list_sched *list, const double *weight,
                                const struct sx_list_sched_opts *opts, struct sx_schedule *out)
{
    const struct sx_problem *problem = list->problem;

    sx_rank_upward(problem, weight, list->rank);
    sx_task_order_sort(list->rank, -1, problem->topological, list->order, problem->task_count,
                       list->scratch);
    return sx_list_sched_run(list, list->order, opts, out);
}

double sx_list_sched_start(const struct sx_list_sched *list, int task)
{
    return list->start[task];
}

double sx_list_sched_end(const struct sx_list_sched *list, int task)
{
    return list->end[task];
}
