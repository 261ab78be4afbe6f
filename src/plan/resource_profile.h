#ifndef SEXTANT_PLAN_RESOURCE_PROFILE_H
#define SEXTANT_PLAN_RESOURCE_PROFILE_H

#include "plan/problem.h"

struct sx_resource_set {
    int slots, gpus;
    double memory;
};

/* What is free from one moment to the next segment's. */
struct sx_resource_segment {
    double from;
    struct sx_resource_set free;
};

/* What one node has free, over time. Starts zeroed. */
struct sx_resource_profile {
    struct sx_resource_segment *segments;
    int count, capacity;
    struct sx_resource_set min_demand; /* what is too little for any task counts as nothing */
    double tail;                       /* when the node is last full */
    double gap; /* no stretch with room before the tail is longer than this */
};

/* Makes the node idle at all times. Returns 0, or -1 (ENOMEM). */
int sx_resource_profile_reset(struct sx_resource_profile *profile, struct sx_resource_set capacity,
                              struct sx_resource_set min_demand);

/* The first moment from ready on at which load, which must fit the idle node, is free for
 * the duration. On a very fragmented profile it skips the gaps in the middle. */
double sx_resource_profile_find(const struct sx_resource_profile *profile, double ready,
                                double duration, struct sx_resource_set load);

/* Takes load from start to a later end. Returns 0, or -1 (ENOMEM). */
int sx_resource_profile_book(struct sx_resource_profile *profile, double start, double end,
                             struct sx_resource_set load);

/* When the node becomes idle for good. */
static inline double sx_resource_profile_idle(const struct sx_resource_profile *profile)
{
    return profile->segments[profile->count - 1].from;
}

static inline struct sx_resource_set sx_resource_set_of_node(const struct sx_plan_node *node)
{
    return (struct sx_resource_set){
        .slots = node->slots, .gpus = node->gpus, .memory = node->memory};
}

/* What the task takes on the node. */
static inline struct sx_resource_set sx_resource_set_of_task(const struct sx_task *task,
                                                             const struct sx_plan_node *node)
{
    return (struct sx_resource_set){
        .slots = sx_task_slots(task, node), .gpus = task->gpus, .memory = task->memory};
}

/* How many times need fits into free, up to SX_MAX_SLOTS. */
int sx_resource_set_count(struct sx_resource_set free, struct sx_resource_set need);

static inline bool sx_resource_set_covers(struct sx_resource_set free, struct sx_resource_set need)
{
    return free.slots >= need.slots && free.gpus >= need.gpus && free.memory >= need.memory;
}

void sx_resource_profile_clear(struct sx_resource_profile *profile);

#endif
