#include "rules/active_plan.h"

#include <stdlib.h>

#include "common/array.h"

/* Each placement can cost a split of an array, under the lock. */
enum {
    MAX_PLACEMENTS = 400
};

static int by_id(const void *left, const void *right)
{
    int64_t a = ((const struct sx_active_plan_stage *)left)->given.id;
    int64_t b = ((const struct sx_active_plan_stage *)right)->given.id;

    return (a > b) - (a < b);
}

static struct sx_active_plan_stage *find(const struct sx_active_plan *plan, int64_t id)
{
    struct sx_active_plan_stage key = {.given.id = id};

    return plan ? sx_array_search(&key, plan->stages, plan->stage_count, sizeof(key), by_id) : NULL;
}

struct sx_active_plan_stage *sx_active_plan_stage(const struct sx_active_plan *plan, int64_t id)
{
    struct sx_active_plan_stage *stage = find(plan, id);

    return stage && stage->node_mask ? stage : NULL;
}

/* Drops a placement that the snapshot does not allow. False if there is no memory. */
static bool add_placement(struct sx_active_plan *plan, const struct sx_placement *given,
                          long taken_seq)
{
    struct sx_active_plan_stage *stage = sx_active_plan_stage(plan, given->id);

    if (!stage || given->node < 0 || given->node >= plan->snapshot.node_count ||
        stage->node_mask[given->node] == SX_ELIGIBLE_NEVER)
        return true;
    if (!SX_PUSH(plan->placements, plan->placement_count))
        return false;
    plan->placements[plan->placement_count - 1] =
        (struct sx_active_plan_placement){.given = *given, .stage = stage, .taken_seq = taken_seq};
    return true;
}

/* An array whose tasks have been changed to need different nodes is left to Slurm, as are jobs
 * that the snapshot does not call manageable, whatever the daemon says. */
static void check_stages(struct sx_active_plan *plan)
{
    const struct sx_snapshot *snapshot = &plan->snapshot;

    for (int pass = 0; pass < 2; pass++) {
        for (int j = 0; j < snapshot->job_count; j++) {
            const struct sx_job *job = &snapshot->jobs[j];
            struct sx_active_plan_stage *stage = find(plan, job->id);
            const char *mask = job->manageable ? snapshot->node_masks.text[job->node_mask] : NULL;

            if (!stage)
                continue;
            stage->running |= job->state == SX_JOB_RUNNING;
            stage->cpus = mask ? job->cpus : stage->cpus;
            if (mask && (pass == 0 || stage->node_mask != mask))
                stage->node_mask = pass == 0 ? mask : NULL;
        }
    }
}

struct sx_active_plan *sx_active_plan_create(struct sx_snapshot *snapshot,
                                             const struct sx_placements *placements)
{
    struct sx_active_plan *plan = placements->observe_only ? NULL : calloc(1, sizeof(*plan));
    bool ok = plan && SX_NEW(plan->stages, placements->job_count);

    if (ok) {
        plan->snapshot = *snapshot;
        *snapshot = (struct sx_snapshot){0};
        for (; plan->stage_count < placements->job_count; plan->stage_count++)
            plan->stages[plan->stage_count].given = placements->jobs[plan->stage_count];
        sx_array_sort(plan->stages, plan->stage_count, sizeof(*plan->stages), by_id);
        check_stages(plan);
    }
    for (int i = 0; ok && i < placements->count; i++) {
        struct sx_active_plan_stage *stage = find(plan, placements->items[i].id);

        if (i < MAX_PLACEMENTS)
            ok = add_placement(plan, &placements->items[i], 0);
        else if (stage)
            stage->given.unheld = true;
    }
    sx_snapshot_clear(snapshot);
    if (ok)
        return plan;
    sx_active_plan_destroy(plan);
    return NULL;
}

void sx_active_plan_destroy(struct sx_active_plan *plan)
{
    if (!plan)
        return;
    sx_snapshot_clear(&plan->snapshot);
    free(plan->stages);
    free(plan->placements);
    free(plan);
}

void sx_active_plan_inherit(struct sx_active_plan *plan, const struct sx_active_plan *old)
{
    for (int s = 0; s < plan->stage_count; s++) {
        const struct sx_active_plan_stage *before =
            sx_active_plan_stage(old, plan->stages[s].given.id);

        if (before && before->starting)
            plan->stages[s].backfill_wait_since = before->backfill_wait_since;
    }
    /* A standby that was taken stands for one more plan, which may not know of every freed node. */
    for (int i = 0; old && i < old->placement_count; i++) {
        const struct sx_active_plan_placement *placement = &old->placements[i];

        if (placement->taken_seq > 0 && placement->taken_seq >= plan->snapshot_seq - 1)
            add_placement(plan, &placement->given, placement->taken_seq);
    }
}
