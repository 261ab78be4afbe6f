#include "plugins/sched/active_plan.h"

#include <stdlib.h>

#include "common/array.h"

/* Each order can cost a split of an array, under the lock. */
enum {
    MOST_ORDERS = 400
};

static int by_id(const void *left, const void *right)
{
    int64_t a = ((const struct sx_course_stage *)left)->given.id;
    int64_t b = ((const struct sx_course_stage *)right)->given.id;

    return (a > b) - (a < b);
}

static struct sx_course_stage *find(const struct sx_course *course, int64_t id)
{
    struct sx_course_stage key = {.given.id = id};

    return course ? sx_array_search(&key, course->stages, course->stage_count, sizeof(key), by_id)
                  : NULL;
}

struct sx_course_stage *sx_course_stage(const struct sx_course *course, int64_t id)
{
    struct sx_course_stage *stage = find(course, id);

    return stage && stage->access ? stage : NULL;
}

bool sx_course_add(struct sx_course *course, struct sx_course_order order)
{
    struct sx_course_order *slot = SX_PUSH(course->orders, course->order_count);

    if (slot)
        *slot = order;
    return slot;
}

/* An array whose tasks have been changed to need different nodes is left to Slurm, as are jobs
 * that the snapshot does not call steerable, whatever the daemon says. */
static void check_stages(struct sx_course *course)
{
    const struct sx_snapshot *snapshot = &course->snapshot;

    for (int pass = 0; pass < 2; pass++) {
        for (const struct sx_job *job = snapshot->jobs; job < snapshot->jobs + snapshot->job_count;
             job++) {
            struct sx_course_stage *stage = find(course, job->id);
            const char *access = job->manageable ? snapshot->node_masks.text[job->node_mask] : NULL;

            if (!stage)
                continue;
            stage->running |= job->state == SX_JOB_RUNNING;
            stage->cpus = access ? job->cpus : stage->cpus;
            if (access && (pass == 0 || stage->access != access))
                stage->access = pass == 0 ? access : NULL;
        }
    }
}

struct sx_course *sx_course_create(struct sx_snapshot *snapshot, long survey,
                                   const json_object *answer)
{
    struct sx_course *course = calloc(1, sizeof(*course));
    struct sx_placements given = {0};
    bool ok = course && sx_placements_read(&given, answer, snapshot->node_count) == 0 &&
              SX_NEW(course->stages, given.job_count);

    if (ok) {
        course->survey = survey;
        course->passive = given.observe_only;
        course->cost = given.cost;
        course->snapshot = *snapshot;
        *snapshot = (struct sx_snapshot){0};
        for (; course->stage_count < given.job_count; course->stage_count++)
            course->stages[course->stage_count].given = given.jobs[course->stage_count];
        sx_array_sort(course->stages, course->stage_count, sizeof(*course->stages), by_id);
        check_stages(course);
    }
    for (int i = 0; ok && i < given.count; i++) {
        struct sx_course_order order = {given.items[i], sx_course_stage(course, given.items[i].id)};

        if (order.stage && i >= MOST_ORDERS)
            order.stage->given.unheld = true;
        else if (order.stage && order.stage->access[order.given.node] != SX_ELIGIBLE_NEVER)
            ok = sx_course_add(course, order);
    }
    sx_placements_clear(&given);
    sx_snapshot_clear(snapshot);
    if (ok)
        return course;
    sx_course_destroy(course);
    return NULL;
}

void sx_course_destroy(struct sx_course *course)
{
    if (!course)
        return;
    sx_snapshot_clear(&course->snapshot);
    free(course->stages);
    free(course->orders);
    free(course);
}
