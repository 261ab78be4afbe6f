#include "engine/room.h"

#include <limits.h>
#include <stdlib.h>

#include "common/array.h"
#include "engine/active_jobs.h"
#include "engine/state.h"

/* A running job's end on a node; or, with no job, the end of the node's reservation. */
struct sx_room_release {
    double after_s;
    const struct sx_job *job;
    int node;
};

static int by_time(const void *left, const void *right)
{
    const struct sx_room_release *a = left, *b = right;

    return (a->after_s > b->after_s) - (a->after_s < b->after_s);
}

static void give(struct sx_resource_set *free, const struct sx_snapshot *snapshot,
                 const struct sx_job *job, int sign)
{
    int cpus = job->exclusive ? snapshot->nodes[job->node].cpus : SX_MAX(job->cpus, 1);

    free->slots += job->suspended ? 0 : sign * cpus;
    free->gpus += sign * job->gpus;
    free->memory += sign * (double)job->memory;
}

static double left_s(const struct sx_engine *engine, const struct sx_job *job)
{
    const struct sx_active_job *active = sx_engine_active_job(engine, job->id, job->task);

    /* One that is not followed is only being cleaned up. */
    if (!active)
        return 1;
    return sx_runtime_left_s(&active->runtime, active->request.time_limit_s,
                             engine->snapshot.now - (double)job->start, 0.5);
}

int sx_room_init(struct sx_room *room, const struct sx_engine *engine)
{
    const struct sx_snapshot *snapshot = &engine->snapshot;

    *room = (struct sx_room){.snapshot = snapshot};
    if (!SX_NEW(room->free, snapshot->node_count) || !SX_NEW(room->scratch, snapshot->node_count) ||
        !SX_NEW(room->releases, (size_t)snapshot->job_count + snapshot->node_count))
        return -1;
    for (int n = 0; n < snapshot->node_count; n++) {
        const struct sx_node *node = &snapshot->nodes[n];

        room->free[n] =
            (struct sx_resource_set){.slots = node->cpus,
                                     .gpus = node->gpus,
                                     .memory = node->memory > 0 ? (double)node->memory : INFINITY};
        room->releases[room->release_count++] = (struct sx_room_release){
            .after_s = fmax((double)node->available_at - snapshot->now, 1), .node = n};
    }
    for (const struct sx_job *job = snapshot->jobs; job < snapshot->jobs + snapshot->job_count;
         job++) {
        if (job->state != SX_JOB_RUNNING)
            continue;
        give(&room->free[job->node], snapshot, job, -1);
        room->releases[room->release_count++] =
            (struct sx_room_release){left_s(engine, job), job, job->node};
    }
    sx_array_sort(room->releases, room->release_count, sizeof(*room->releases), by_time);
    return 0;
}

void sx_room_clear(struct sx_room *room)
{
    free(room->free);
    free(room->scratch);
    free(room->releases);
    *room = (struct sx_room){0};
}

/* The nodes that a job could have, and their CPUs. */
struct search {
    const struct sx_job *job;
    struct sx_resource_set each; /* the least that makes a node count */
    int nodes, cpus;
};

static void count_node(struct search *search, const struct sx_room *room, int node, int sign)
{
    const struct sx_resource_set *free = &room->scratch[node];

    if (sx_resource_set_covers(*free, search->each) &&
        (!search->job->exclusive || free->slots >= room->snapshot->nodes[node].cpus)) {
        search->nodes += sign;
        search->cpus += sign * free->slots;
    }
}

static bool may_use(const struct sx_snapshot *snapshot, const struct sx_job *job, int node)
{
    return !snapshot->nodes[node].unavailable &&
           sx_eligibility_of(snapshot, job->node_mask, node) != SX_ELIGIBLE_NEVER;
}

/* More than any node has, and little enough to be added to. */
enum {
    RESERVED_SLOTS = INT_MAX / 4
};

static bool is_reserved(const struct sx_snapshot *snapshot, const struct sx_job *job, int node)
{
    return sx_eligibility_of(snapshot, job->node_mask, node) != SX_ELIGIBLE_NOW;
}

/* A job of several nodes states its CPUs and memory for all of them, and may spread them unevenly.
 */
static struct sx_resource_set least_on_a_node(const struct sx_job *job, int most_cpus)
{
    if (job->req_nodes > 1 || job->cpus > most_cpus)
        return (struct sx_resource_set){.slots = 1, .gpus = job->gpus};
    return (struct sx_resource_set){
        .slots = SX_MAX(job->cpus, 1), .gpus = job->gpus, .memory = (double)job->memory};
}

static double find_room_s(struct sx_room *room, const struct sx_job *job)
{
    const struct sx_snapshot *snapshot = room->snapshot;
    bool at_limit = job->limited && job->headroom <= 0;
    int most_cpus = 0;
    double after_s = 0, limit_s = 0;

    for (int n = 0; n < snapshot->node_count; n++)
        if (may_use(snapshot, job, n))
            most_cpus = SX_MAX(most_cpus, snapshot->nodes[n].cpus);
    if (most_cpus == 0)
        return INFINITY;

    struct search search = {.job = job, .each = least_on_a_node(job, most_cpus)};

    for (int n = 0; n < snapshot->node_count; n++) {
        room->scratch[n] = room->free[n];
        room->scratch[n].slots -= is_reserved(snapshot, job, n) ? RESERVED_SLOTS : 0;
        if (may_use(snapshot, job, n))
            count_node(&search, room, n, 1);
    }
    for (int i = 0; i < room->release_count; i++) {
        const struct sx_room_release *release = &room->releases[i];
        int n = release->node;

        if (at_limit && limit_s == 0 && release->job && release->job->uid == job->uid)
            limit_s = release->after_s;
        if ((search.nodes >= SX_MAX(job->req_nodes, 1) && search.cpus >= job->cpus) ||
            !may_use(snapshot, job, n) || (!release->job && !is_reserved(snapshot, job, n)))
            continue;
        count_node(&search, room, n, -1);
        if (release->job)
            give(&room->scratch[n], snapshot, release->job, 1);
        else
            room->scratch[n].slots += RESERVED_SLOTS;
        count_node(&search, room, n, 1);
        after_s = release->after_s;
    }
    return fmax(after_s, limit_s);
}

static bool asks_the_same(const struct sx_job *a, const struct sx_job *b)
{
    return a->uid == b->uid && a->node_mask == b->node_mask && a->req_nodes == b->req_nodes &&
           a->cpus == b->cpus && a->gpus == b->gpus && a->memory == b->memory &&
           a->exclusive == b->exclusive && a->limited == b->limited && a->headroom == b->headroom;
}

double sx_room_wait_s(struct sx_room *room, const struct sx_job *job)
{
    if (!room->last || !asks_the_same(room->last, job))
        room->last_s = find_room_s(room, job);
    room->last = job;
    return room->last_s;
}
