#include "sim/running.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/plugin.h"
#include "sim/queue.h"
#include "sim/select.h"

static void heap_put(struct sx_sim *sim, int index, struct sx_sim_record *record)
{
    sim->running[index] = record;
    record->heap_index = index;
}

static bool is_before(const struct sx_sim_record *one, const struct sx_sim_record *other)
{
    return one->due != other->due ? one->due < other->due : one->start_number < other->start_number;
}

/* Moves a record whose due time has changed to its place in the heap. */
static void heap_fix(struct sx_sim *sim, struct sx_sim_record *record)
{
    struct sx_sim_record **heap = sim->running;
    int index = record->heap_index;

    for (; index > 0 && is_before(record, heap[(index - 1) / 2]); index = (index - 1) / 2)
        heap_put(sim, index, heap[(index - 1) / 2]);
    for (int child; (child = 2 * index + 1) < sim->running_count; index = child) {
        child += child + 1 < sim->running_count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], record))
            break;
        heap_put(sim, index, heap[child]);
    }
    heap_put(sim, index, record);
}

static struct sx_sim_event report(struct sx_sim *sim, const struct sx_sim_record *record,
                                  enum sx_sim_event_type type)
{
    struct sx_sim_event event = {.type = type,
                                 .time = sim->now,
                                 .job = (int)(record->job - sim->input.jobs),
                                 .task = record->task,
                                 .nodes = record->nodes};

    if (sim->input.trace)
        sim->input.trace(sim->input.context, &event);
    return event;
}

static void add_to_node(struct sx_sim *sim, struct sx_sim_node_state *node,
                        struct sx_sim_record *record)
{
    int place = node->running_count;

    if (!sx_sim_push(sim, &node->running, &node->running_count, record))
        return;
    for (; place > 0 && node->running[place - 1]->deadline > record->deadline; place--)
        node->running[place] = node->running[place - 1];
    node->running[place] = record;
}

static void remove_from_node(struct sx_sim_node_state *node, const struct sx_sim_record *record)
{
    int kept = 0;

    for (int i = 0; i < node->running_count; i++)
        if (node->running[i] != record)
            node->running[kept++] = node->running[i];
    node->running_count = kept;
}

/* With a sign of 1 the record takes its resources, and with -1 it gives them back. */
static void allocate(struct sx_sim *sim, struct sx_sim_record *record, int sign)
{
    int cpus = 0;

    for (int i = 0; i < sx_sim_node_count(record->job); i++) {
        struct sx_sim_node_state *node = &sim->nodes[record->nodes[i]];
        struct sx_sim_resources demand = sx_sim_select_demand(sim, record->job, record->nodes[i]);

        node->free = sx_sim_resources_add(node->free, demand, -sign);
        cpus += demand.cpus;
        if (sign > 0)
            add_to_node(sim, node, record);
        else
            remove_from_node(node, record);
        if (node->running_count == 0) /* no rounding errors add up */
            node->free.memory = sim->input.nodes[record->nodes[i]].memory;
    }
    record->progress->running += sign;
    sim->users[record->job->user].running += sign;
    sx_sim_queue_charge(sim, record->job->user, sign * cpus);
    sx_sim_changed(sim);
}

void sx_sim_running_start(struct sx_sim *sim, struct sx_sim_record *record)
{
    const struct sx_sim_job *job = record->job;

    if (record->task < 0)
        record = sx_sim_queue_split(sim, record, record->progress->first_unsplit);
    memcpy(record->nodes, sim->selected, sx_sim_node_count(job) * sizeof(int));
    record->heap_index = sim->running_count;
    if (!sx_sim_push(sim, &sim->running, &sim->running_count, record))
        return;
    record->state = SX_SIM_RUNNING;
    record->start_number = sim->input.config.bf_easy ? ++sim->started : 0;
    record->progress->pending--;
    record->deadline = sim->now + sx_sim_limit(job);
    record->result.start = sim->now;
    record->result.node = job->cpus > 0 ? record->nodes[0] : -1;
    allocate(sim, record, 1);

    struct sx_sim_event event = report(sim, record, SX_SIM_STARTED);
    double end =
        sim->now + sim->input.config.launch_s + sim->input.runtime(sim->input.context, &event);

    record->result.timed_out = job->limit_s > 0 && end > record->deadline;
    record->due = record->result.timed_out ? record->deadline : end;
    heap_fix(sim, record);
}

static void end_run(struct sx_sim *sim, struct sx_sim_record *record, bool preempted)
{
    record->state = SX_SIM_COMPLETING;
    record->preempted = preempted;
    record->result.end = sim->now;
    record->result.timed_out &= !preempted;
    record->due = sim->now + sim->input.config.cleanup_s;
    heap_fix(sim, record);
    report(sim, record, preempted ? SX_SIM_PREEMPTED : SX_SIM_ENDED);
    if (sim->plugin)
        sx_sim_plugin_ended(sim, record);
}

/* The next task to preempt on the node. NULL if those that are completing will leave room. */
static struct sx_sim_record *find_victim(const struct sx_sim *sim, const struct sx_sim_job *job,
                                         int node)
{
    const struct sx_sim_node_state *state = &sim->nodes[node];
    struct sx_sim_resources have = state->free;
    struct sx_sim_record *victim = NULL;

    for (int i = 0; i < state->running_count; i++) {
        struct sx_sim_record *other = state->running[i];

        if (other->state == SX_SIM_COMPLETING)
            have = sx_sim_resources_add(have, sx_sim_select_demand(sim, other->job, node), 1);
        else if (other->job->qos < job->qos &&
                 (!victim || other->result.start > victim->result.start))
            victim = other;
    }
    return sx_sim_resources_cover(have, sx_sim_select_demand(sim, job, node)) ? NULL : victim;
}

void sx_sim_running_preempt_for(struct sx_sim *sim, const struct sx_sim_record *record)
{
    for (int i = 0; i < sx_sim_node_count(record->job); i++)
        for (struct sx_sim_record *victim;
             (victim = find_victim(sim, record->job, sim->selected[i]));)
            end_run(sim, victim, true);
}

static void end_cleanup(struct sx_sim *sim, struct sx_sim_record *record)
{
    struct sx_sim_progress *progress = record->progress;
    struct sx_sim_record *last = sim->running[--sim->running_count];

    if (last != record) {
        last->heap_index = record->heap_index;
        heap_fix(sim, last);
    }
    if (!record->released)
        allocate(sim, record, -1);
    sx_sim_changed(sim);
    record->state = SX_SIM_DONE;
    if (record->preempted)
        sx_sim_queue_requeue(sim, record);
    else if (!record->result.timed_out)
        progress->unfinished--;
    if (progress->unsplit + progress->pending + progress->running == 0) {
        free(progress->nodes);
        progress->nodes = NULL;
    }
    *(sim->input.config.epilog ? &sim->timers.immediate : &sim->timers.requested) = true;
}

void sx_sim_running_release_overdue(struct sx_sim *sim)
{
    for (struct sx_sim_node_state *node = sim->nodes; node < sim->nodes + sim->input.node_count;
         node++) {
        while (node->running_count > 0 && node->running[0]->deadline <= sim->now) {
            node->running[0]->released = true;
            allocate(sim, node->running[0], -1);
        }
    }
}

void sx_sim_running_advance(struct sx_sim *sim)
{
    struct sx_sim_record *record = sim->running[0];

    if (record->state == SX_SIM_RUNNING)
        end_run(sim, record, false);
    else
        end_cleanup(sim, record);
}
