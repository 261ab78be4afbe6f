#include "proto/messages.h"

#include <errno.h>
#include <string.h>

#include "common/fields.h"

#define F(member) SX_FIELD(struct sx_node, member)
static const struct sx_field node_fields[] = {
    F(name),   F(type_id),      F(cpus),    F(threads),     F(gpus),        F(memory),
    F(weight), F(available_at), F(billing), F(unavailable), F(reserved_at), F(power_down_at),
    {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_job, member)
#define KEY(member) SX_FIELD_AS(struct sx_job, key.member, #member)
static const struct sx_field job_fields[] = {
    F(id),
    F(uid),
    F(task),
    F(tasks),
    F(name),
    KEY(kind),
    KEY(name_hash),
    KEY(exact_hash),
    KEY(form),
    KEY(inputs),
    KEY(first),
    KEY(hint),
    KEY(group),
    KEY(grouping),
    F(step),
    F(state),
    F(manageable),
    F(obstacle),
    F(may_spread),
    F(in_pipeline),
    F(secondary_node),
    F(exclusive),
    F(cpus),
    F(gpus),
    F(memory),
    F(req_nodes),
    F(req_cpus),
    F(partition),
    F(priority),
    F(limit),
    F(submitted),
    F(start),
    F(node),
    F(node_mask),
    F(throttle),
    F(dependency),
    F(suspended),
    F(precedence),
    F(limited),
    F(headroom),
    F(expected_start),
    F(sched_nodes),
    {0},
};
#undef KEY
#undef F

#define F(member) SX_FIELD(struct sx_snapshot, member)
#define STAT(member) SX_FIELD_AS(struct sx_snapshot, lock_stats.member, #member)
static const struct sx_field snapshot_fields[] = {
    F(throttled), F(acting),          F(private_nodes), F(start_delay),
    F(partial),   F(unlisted),        F(overrun),       STAT(longest_hold),
    STAT(held),   STAT(longest_work), STAT(running),    {0},
};
#undef STAT
#undef F

static const struct sx_field user_fields[] = {{.name = "uid", .type = SX_FIELD_INT64}, {0}};

static const struct sx_field answer_fields[] = {
    SX_FIELD(struct sx_placements, observe_only), SX_FIELD(struct sx_placements, cost), {0}};

#define F(member) SX_FIELD(struct sx_placement, member)
static const struct sx_field placement_fields[] = {F(id),     F(task),    F(node),
                                                   F(action), F(seconds), {0}};
#undef F

#define F(member) SX_FIELD(struct sx_managed_job, member)
static const struct sx_field managed_job_fields[] = {
    F(id), F(pipeline), F(unheld), F(standby_overflow), F(waits), F(in_order), F(start), {0}};
#undef F

static int check(bool valid)
{
    if (!valid)
        errno = EINVAL;
    return valid ? 0 : -1;
}

static bool within(int value, int count)
{
    return value >= 0 && value < count;
}

void sx_snapshot_write(const struct sx_snapshot *snapshot, json_object *object)
{
    json_object *masks = sx_json_set_array(object, "node_masks");

    sx_json_set_number(object, "now", snapshot->now);
    sx_fields_write(snapshot_fields, snapshot, object);
    sx_fields_write_all(user_fields, snapshot->omitted, snapshot->omitted_count, sizeof(int64_t),
                        sx_json_set_array(object, "omitted"));
    for (int i = 0; masks && i < snapshot->node_masks.count; i++)
        json_object_array_add(masks, json_object_new_string(snapshot->node_masks.text[i]));
    sx_fields_write_all(node_fields, snapshot->nodes, snapshot->node_count, sizeof(struct sx_node),
                        sx_json_set_array(object, "nodes"));
    sx_fields_write_all(job_fields, snapshot->jobs, snapshot->job_count, sizeof(struct sx_job),
                        sx_json_set_array(object, "jobs"));
}

int sx_snapshot_read(struct sx_snapshot *snapshot, json_object *object)
{
    json_object *masks = sx_json_get(object, "node_masks");
    bool valid = true;

    *snapshot = (struct sx_snapshot){.now = sx_json_number(object, "now", 0),
                                     .source = json_object_get(object)};
    snapshot->nodes = sx_fields_read_all(node_fields, sizeof(struct sx_node),
                                         sx_json_get(object, "nodes"), &snapshot->node_count);
    snapshot->jobs = sx_fields_read_all(job_fields, sizeof(struct sx_job),
                                        sx_json_get(object, "jobs"), &snapshot->job_count);
    snapshot->omitted = sx_fields_read_all(
        user_fields, sizeof(int64_t), sx_json_get(object, "omitted"), &snapshot->omitted_count);
    sx_fields_read(snapshot_fields, snapshot, object);
    if (!snapshot->nodes || !snapshot->jobs || !snapshot->omitted)
        return -1;
    for (int i = 0; valid && i < sx_json_length(masks); i++) {
        const char *mask = json_object_get_string(json_object_array_get_idx(masks, i));

        valid = mask && (int)strlen(mask) == snapshot->node_count &&
                sx_strtab_add(&snapshot->node_masks, mask) == i;
    }
    for (int i = 0; i < snapshot->node_count; i++) {
        const struct sx_node *node = &snapshot->nodes[i];

        valid &= within(node->cpus, 1 << 16) && within(node->threads, 1 << 16) &&
                 within(node->gpus, 1 << 16) && node->memory >= 0;
    }
    for (int i = 0; i < snapshot->job_count; i++) {
        const struct sx_job *job = &snapshot->jobs[i];

        valid &= within(job->state, SX_JOB_DEP_NEVER + 1) && within(job->cpus, 1 << 24) &&
                 within(job->gpus, 1 << 16) && job->memory >= 0 && job->throttle >= 0 &&
                 job->req_nodes >= 0 && job->req_cpus >= 0 && job->headroom >= 0 &&
                 job->task >= -1 && job->key.first >= 0;
        if (job->state == SX_JOB_RUNNING)
            valid &= within(job->node, snapshot->node_count);
        else
            valid &= within(job->node_mask, snapshot->node_masks.count) ||
                     (job->node_mask == -1 && !job->manageable);
    }
    return check(valid);
}

void sx_placements_write(const struct sx_placements *placements, json_object *object)
{
    sx_fields_write(answer_fields, placements, object);
    sx_fields_write_all(managed_job_fields, placements->jobs, placements->job_count,
                        sizeof(struct sx_managed_job), sx_json_set_array(object, "managed_jobs"));
    sx_fields_write_all(placement_fields, placements->items, placements->count,
                        sizeof(struct sx_placement), sx_json_set_array(object, "placements"));
}

int sx_placements_read(struct sx_placements *placements, const json_object *object, int node_count)
{
    bool valid = json_object_is_type(sx_json_get(object, "managed_jobs"), json_type_array);

    sx_fields_read(answer_fields, placements, object);
    placements->jobs =
        sx_fields_read_all(managed_job_fields, sizeof(struct sx_managed_job),
                           sx_json_get(object, "managed_jobs"), &placements->job_count);
    placements->items = sx_fields_read_all(placement_fields, sizeof(struct sx_placement),
                                           sx_json_get(object, "placements"), &placements->count);
    if (!placements->jobs || !placements->items)
        return -1;
    for (int i = 0; i < placements->count; i++)
        valid &= within(placements->items[i].node, node_count) && placements->items[i].task >= -1 &&
                 within(placements->items[i].action, SX_PLACEMENT_STANDBY_EARLY + 1);
    return check(valid);
}
