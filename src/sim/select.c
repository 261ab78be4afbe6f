#include "sim/select.h"

#include <math.h>
#include <string.h>

struct sx_sim_resources sx_sim_select_demand(const struct sx_sim *sim, const struct sx_sim_job *job,
                                             int node)
{
    return (struct sx_sim_resources){.cpus =
                                         job->exclusive ? sim->input.nodes[node].cpus : job->cpus,
                                     .gpus = job->gpus,
                                     .memory = job->memory};
}

bool sx_sim_select_suits(const struct sx_sim *sim, const struct sx_sim_job *job, int node)
{
    const struct sx_sim_node *size = &sim->input.nodes[node];

    return sx_sim_in_mask(job->partition, node) && sx_sim_in_mask(job->constraint, node) &&
           job->cpus <= size->cpus && job->gpus <= size->gpus && job->memory <= size->memory;
}

/* The first time from start on at which the job's time limit fits between the reservations. */
static double after_reservations(const struct sx_sim_node_state *node, const struct sx_sim_job *job,
                                 double start)
{
    double limit = sx_sim_limit(job);

    for (int r = 0; r < node->reservation_count && node->reservations[r].start < start + limit; r++)
        if (!job->in_reservation || !node->reservations[r].maintenance)
            start = SX_MAX(start, node->reservations[r].end);
    return start;
}

bool sx_sim_select_is_unreserved(const struct sx_sim *sim, const struct sx_sim_job *job, int node)
{
    return after_reservations(&sim->nodes[node], job, sim->now) == sim->now;
}

bool sx_sim_select_fits_now(const struct sx_sim *sim, const struct sx_sim_job *job, bool with_room)
{
    int wanted = sx_sim_node_count(job);

    for (int n = 0; wanted > 0 && n < sim->input.node_count; n++)
        wanted -= (!with_room ||
                   sx_sim_resources_cover(sim->nodes[n].free, sx_sim_select_demand(sim, job, n))) &&
                  sx_sim_select_is_unreserved(sim, job, n) && sx_sim_select_suits(sim, job, n);
    return wanted == 0;
}

/* When the time limits of the node's tasks will have left room for the record. */
static double room_at(const struct sx_sim *sim, const struct sx_sim_record *record, int node,
                      bool preempting)
{
    const struct sx_sim_node_state *state = &sim->nodes[node];

    if (state->blocked || (record->required_node >= 0 && record->required_node != node) ||
        !sx_sim_select_suits(sim, record->job, node))
        return INFINITY;

    struct sx_sim_resources have = state->free, need = sx_sim_select_demand(sim, record->job, node);
    double when = sim->now;

    for (int i = 0; i < state->running_count && !sx_sim_resources_cover(have, need); i++) {
        const struct sx_sim_record *other = state->running[i];

        if (preempting && other->job->qos >= record->job->qos)
            continue;
        have = sx_sim_resources_add(have, sx_sim_select_demand(sim, other->job, node), 1);
        when = preempting ? when : SX_MAX(other->deadline, sim->now + 1);
    }
    return sx_sim_resources_cover(have, need) ? when : INFINITY;
}

/* Of nodes that tie in time and weight, Slurm takes the fullest. */
static double select_one(const struct sx_sim *sim, const struct sx_sim_record *record,
                         bool preempting, int *best)
{
    double start = INFINITY;

    for (int i = 0; i < sim->input.node_count; i++) {
        int node = sim->by_weight[i];
        bool heavier =
            isfinite(start) && sim->input.nodes[node].weight > sim->input.nodes[*best].weight;

        if (heavier && start == sim->now)
            break;

        double when = room_at(sim, record, node, preempting);

        if (isinf(when) || when > start)
            continue;
        when = after_reservations(&sim->nodes[node], record->job, when);
        if (when < start || (when == start && !heavier &&
                             sim->nodes[node].free.cpus < sim->nodes[*best].free.cpus)) {
            start = when;
            *best = node;
        }
    }
    return start;
}

/* Quickselect, from 0. Reorders the values. */
static double nth_smallest(double *values, int count, int n)
{
    for (int low = 0, high = count - 1; low < high;) {
        double pivot = values[n];
        int i = low, j = high;

        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                double value = values[i];

                values[i++] = values[j];
                values[j--] = value;
            }
        }
        low = j < n ? i : low;
        high = n < i ? j : high;
    }
    return values[n];
}

static int ascending(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* Moves the start on until enough nodes are free for the whole time limit from then. */
static double select_many(struct sx_sim *sim, const struct sx_sim_record *record, bool preempting,
                          int *nodes)
{
    int total = sim->input.node_count, wanted = record->job->nodes;
    double *earliest = sim->earliest, *copy = earliest + total, start = sim->now;

    for (int n = 0; n < total; n++)
        earliest[n] = room_at(sim, record, n, preempting);
    while (wanted <= total && isfinite(start)) {
        int found = 0;

        for (int i = 0; i < total && found < wanted; i++) {
            int n = sim->by_weight[i];

            earliest[n] =
                after_reservations(&sim->nodes[n], record->job, SX_MAX(earliest[n], start));
            if (earliest[n] == start)
                nodes[found++] = n;
        }
        if (found == wanted) {
            sx_array_sort(nodes, wanted, sizeof(*nodes), ascending);
            return start;
        }
        memcpy(copy, earliest, total * sizeof(*copy));
        start = nth_smallest(copy, total, wanted - 1);
    }
    return INFINITY;
}

double sx_sim_select(struct sx_sim *sim, const struct sx_sim_record *record, bool preempting)
{
    int count = sx_sim_node_count(record->job);

    return count == 0   ? sim->now
           : count == 1 ? select_one(sim, record, preempting, sim->selected)
                        : select_many(sim, record, preempting, sim->selected);
}

void sx_sim_select_reserve(struct sx_sim *sim, int node, struct sx_sim_reservation reservation)
{
    struct sx_sim_node_state *state = &sim->nodes[node];
    int place = state->reservation_count;

    /* Most of backfill's follow on the one before, and joining them keeps the list short. */
    for (int r = 0; !reservation.maintenance && r < place; r++) {
        struct sx_sim_reservation *before = &state->reservations[r];

        if (!before->maintenance && before->start <= reservation.start &&
            before->end >= reservation.start) {
            before->end = fmax(before->end, reservation.end);
            return;
        }
    }
    if (!SX_PUSH(state->reservations, state->reservation_count)) {
        sim->failed = true;
        return;
    }
    for (; place > 0 && state->reservations[place - 1].start > reservation.start; place--)
        state->reservations[place] = state->reservations[place - 1];
    state->reservations[place] = reservation;
}

void sx_sim_select_unreserve(struct sx_sim *sim)
{
    for (int n = 0; n < sim->input.node_count; n++) {
        struct sx_sim_node_state *node = &sim->nodes[n];
        int kept = 0;

        for (int r = 0; r < node->reservation_count; r++)
            if (node->reservations[r].maintenance && node->reservations[r].end > sim->now)
                node->reservations[kept++] = node->reservations[r];
        node->reservation_count = kept;
    }
}
