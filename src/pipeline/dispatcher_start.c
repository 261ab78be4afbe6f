#include "common/array.h"
#include "pipeline/dispatcher.h"
#include "pipeline/manageable.h"

/* Ratios of run times: from which a task is much longer than another, and up to which a node is as
 * good as another. */
#define MIN_LONGER 2.5
#define MAX_ALIKE 1.1

/* Leaves -1 in the task's place, until drop_started(). */
static void try_start(struct sx_dispatcher *d, int place, int node)
{
    if (node == SX_NOWHERE || d->starts == SX_MAX_STARTS ||
        !sx_pipeline_plan_has_room(&d->plan, d->pending[place], node))
        return;
    sx_dispatcher_place(d, d->pending[place], node, SX_PLACEMENT_START);
    d->pending[place] = -1;
}

static void drop_started(struct sx_dispatcher *d)
{
    int left = 0;

    for (int i = 0; i < d->pending_count; i++)
        if (d->pending[i] >= 0)
            d->pending[left++] = d->pending[i];
    d->pending_count = left;
}

static bool is_due(const struct sx_pipeline_plan *plan, int task)
{
    return plan->input->refs[task].ready && sx_timed_schedule_due(plan->timed, plan->problem, task);
}

static bool is_same_step(const struct sx_pipeline_plan *plan, int one, int other)
{
    const struct sx_job *a = plan->input->refs[one].job, *b = plan->input->refs[other].job;

    return a->id == b->id || (plan->own->grouped && a->key.kind == b->key.kind);
}

/* A search may put a long task late where that costs nothing by the estimates. It is safer first,
 * since its errors are the largest. Returns its place, or else the due task's own. */
static int longest_for(const struct sx_dispatcher *d, int place, int node)
{
    const struct sx_pipeline_plan *plan = &d->plan;
    const struct sx_problem *problem = plan->problem;
    int due = d->pending[place], longest = place;
    double longest_s = MIN_LONGER * sx_problem_duration(problem, due, node);

    for (int i = place + 1; i < d->pending_count; i++) {
        int task = d->pending[i];

        if (task < 0 || !is_same_step(plan, task, due) || !plan->input->refs[task].ready ||
            is_due(plan, task))
            continue;

        double runtime_s = sx_problem_duration(problem, task, node);
        double planned_s = sx_problem_duration(problem, task, plan->timed->plan.node[task]);

        if (runtime_s > longest_s && runtime_s <= MAX_ALIKE * planned_s &&
            sx_pipeline_plan_has_room(plan, task, node)) {
            longest_s = runtime_s;
            longest = i;
        }
    }
    return longest;
}

void sx_dispatcher_start_due(struct sx_dispatcher *d)
{
    const struct sx_pipeline_plan *plan = &d->plan;
    int due = 0;

    for (int i = 0; i < d->pending_count; i++)
        due += is_due(plan, d->pending[i]);
    for (int i = 0; i < d->pending_count; i++) {
        int task = d->pending[i];

        if (task < 0 || !is_due(plan, task))
            continue;

        /* If a limit lets fewer start than are due, those get the best nodes. */
        int node = sx_cluster_headroom(plan->cluster, plan->input->refs[task].job) < due--
                       ? sx_dispatcher_best_free_node(plan, task)
                       : plan->timed->plan.node[task];

        if (node != SX_NOWHERE)
            try_start(d, longest_for(d, i, node), node);
    }
    drop_started(d);
}

/* About how many tasks like this one could start now. */
static int count_startable(const struct sx_pipeline_plan *plan, int task)
{
    const struct sx_job *job = plan->input->refs[task].job;
    int count = 0;

    for (int n = 0; n < plan->problem->node_count; n++) {
        int node = plan->input->cluster_node[n];

        if (sx_cluster_has_room(plan->cluster, job, node))
            count += sx_resource_set_count(plan->cluster->nodes[node].free,
                                           sx_cluster_demand(plan->cluster, job, node));
    }
    return count;
}

static void start_candidate(struct sx_dispatcher *d, int number)
{
    int place = d->candidates[number].place;

    if (d->pending[place] >= 0)
        try_start(d, place, sx_dispatcher_best_free_node(&d->plan, d->pending[place]));
}

bool sx_dispatcher_fill_idle(struct sx_dispatcher *d)
{
    const struct sx_pipeline_plan *plan = &d->plan;
    const struct sx_job *without_room = NULL;
    int count = 0, waiting = -1;

    for (int i = 0; i < d->pending_count; i++) {
        int task = d->pending[i];
        const struct sx_task_ref *ref = &plan->input->refs[task];

        if (!ref->ready || ref->job == without_room)
            continue;

        int node = sx_dispatcher_best_free_node(plan, task);

        if (node == SX_NOWHERE) {
            without_room = ref->job;
            continue;
        }

        double runtime_s = sx_problem_duration(plan->problem, task, node);
        enum sx_idle_wait_reason reason = sx_idle_wait_reason_for(d->wait, plan, task, runtime_s);

        if (reason == SX_IDLE_WAIT_UNCONTESTED)
            waiting = task;
        else if (reason == SX_IDLE_WAIT_NEVER)
            d->candidates[count++] = (struct sx_dispatch_candidate){i, runtime_s};
    }
    /* The plan has passed these nodes over, so they get the shortest tasks; and of those, the
     * longest gets the best node. */
    if (plan->input->trusted && count > 0) {
        sx_dispatcher_sort_candidates(d, count);

        int startable = count_startable(plan, d->pending[d->candidates[0].place]);

        for (int i = SX_MIN(startable, count) - 1; i >= 0; i--)
            start_candidate(d, i);
    }
    for (int i = 0; i < count; i++)
        start_candidate(d, i);
    drop_started(d);
    return waiting >= 0 && sx_dispatcher_best_free_node(plan, waiting) != SX_NOWHERE;
}
