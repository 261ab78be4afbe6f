#include "proto/messages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define KEY(record, member) SX_FIELD_AS(record, key.member, #member)
#define KEY_FIELDS(record)                                                                         \
    KEY(record, kind), KEY(record, name_hash), KEY(record, exact_hash), KEY(record, inputs),       \
        KEY(record, first), KEY(record, hint)

#define F(member) SX_FIELD(struct sx_node, member)
static const struct sx_field host_fields[] = {
    F(name),   F(type_id),      F(cpus),    F(threads),     F(gpus),        F(memory),
    F(weight), F(available_at), F(billing), F(unavailable), F(reserved_at), F(power_down_at),
    {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_job, member)
static const struct sx_field job_fields[] = {
    F(id),
    F(uid),
    F(task),
    F(tasks),
    F(name),
    KEY_FIELDS(struct sx_job),
    F(state),
    F(manageable),
    F(in_pipeline),
    F(secondary_node),
    F(exclusive),
    F(cpus),
    F(gpus),
    F(memory),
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
#undef F

#define F(member) SX_FIELD(struct sx_snapshot, member)
#define B(member) SX_FIELD_AS(struct sx_snapshot, lock_stats.member, #member)
static const struct sx_field snapshot_fields[] = {
    F(throttled),    F(acting), F(private_nodes), F(start_delay), F(partial), F(overrun),
    B(longest_hold), B(held),   B(longest_work),  B(running),     {0},
};
#undef B
#undef F

static const struct sx_field user_fields[] = {{"uid", SX_FIELD_INT64, 0}, {0}};

static const struct sx_field answer_fields[] = {
    SX_FIELD(struct sx_placements, observe_only), SX_FIELD(struct sx_placements, cost), {0}};

#define F(member) SX_FIELD(struct sx_placement, member)
static const struct sx_field order_fields[] = {F(id), F(task), F(node), F(action), F(seconds), {0}};
#undef F

#define F(member) SX_FIELD(struct sx_managed_job, member)
static const struct sx_field steered_fields[] = {
    F(id), F(pipeline), F(unheld), F(standby_overflow), F(waits), F(in_order), F(start), {0}};
#undef F

#define F(member) SX_FIELD(struct sx_job_end, member)
const struct sx_field sx_job_end_fields[] = {
    F(id),    F(uid),  F(task),    F(name), KEY_FIELDS(struct sx_job_end),
    F(node),  F(type), F(nodes),   F(cpus), F(state),
    F(start), F(end),  F(seconds), {0},
};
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
    json_object *access = sx_json_set_array(object, "access");

    sx_json_set_number(object, "now", snapshot->now);
    sx_fields_write(snapshot_fields, snapshot, object);
    sx_fields_write_all(user_fields, snapshot->omitted, snapshot->omitted_count, sizeof(int64_t),
                        sx_json_set_array(object, "omitted"));
    for (int i = 0; access && i < snapshot->node_masks.count; i++)
        json_object_array_add(access, json_object_new_string(snapshot->node_masks.text[i]));
    sx_fields_write_all(host_fields, snapshot->nodes, snapshot->node_count, sizeof(struct sx_node),
                        sx_json_set_array(object, "hosts"));
    sx_fields_write_all(job_fields, snapshot->jobs, snapshot->job_count, sizeof(struct sx_job),
                        sx_json_set_array(object, "jobs"));
}

int sx_snapshot_read(struct sx_snapshot *snapshot, json_object *object)
{
    json_object *access = sx_json_get(object, "access");
    bool valid = true;

    *snapshot =
        (struct sx_snapshot){sx_json_number(object, "now", 0), .source = json_object_get(object)};
    snapshot->nodes = sx_fields_read_all(host_fields, sizeof(struct sx_node),
                                         sx_json_get(object, "hosts"), &snapshot->node_count);
    snapshot->jobs = sx_fields_read_all(job_fields, sizeof(struct sx_job),
                                        sx_json_get(object, "jobs"), &snapshot->job_count);
    snapshot->omitted = sx_fields_read_all(
        user_fields, sizeof(int64_t), sx_json_get(object, "omitted"), &snapshot->omitted_count);
    sx_fields_read(snapshot_fields, snapshot, object);
    if (!snapshot->nodes || !snapshot->jobs || !snapshot->omitted)
        return -1;
    for (int i = 0; valid && i < sx_json_length(access); i++) {
        const char *row = json_object_get_string(json_object_array_get_idx(access, i));

        valid = row && (int)strlen(row) == snapshot->node_count &&
                sx_strtab_add(&snapshot->node_masks, row) == i;
    }
    for (int i = 0; i < snapshot->node_count; i++) {
        struct sx_node *host = &snapshot->nodes[i];

        host->slurm_type = host->type_id;
        valid &= within(host->cpus, 1 << 16) && within(host->threads, 1 << 16) &&
                 within(host->gpus, 1 << 16) && host->memory >= 0;
    }
    for (int i = 0; i < snapshot->job_count; i++) {
        const struct sx_job *job = &snapshot->jobs[i];

        valid &= within(job->state, SX_JOB_DEP_NEVER + 1) && within(job->cpus, 1 << 24) &&
                 within(job->gpus, 1 << 16) && job->memory >= 0 && job->throttle >= 0 &&
                 job->headroom >= 0 && job->task >= -1 && job->key.first >= 0;
        if (job->state == SX_JOB_RUNNING)
            valid &= within(job->node, snapshot->node_count);
        else
            valid &= within(job->node_mask, snapshot->node_masks.count) ||
                     (job->node_mask == -1 && !job->manageable);
    }
    return check(valid);
}

void sx_placements_write(const struct sx_placements *orders, json_object *object)
{
    sx_fields_write(answer_fields, orders, object);
    sx_fields_write_all(steered_fields, orders->jobs, orders->job_count,
                        sizeof(struct sx_managed_job), sx_json_set_array(object, "steered"));
    sx_fields_write_all(order_fields, orders->items, orders->count, sizeof(struct sx_placement),
                        sx_json_set_array(object, "orders"));
}

int sx_placements_read(struct sx_placements *orders, const json_object *object, int host_count)
{
    bool valid = json_object_is_type(sx_json_get(object, "steered"), json_type_array);

    sx_fields_read(answer_fields, orders, object);
    orders->jobs = sx_fields_read_all(steered_fields, sizeof(struct sx_managed_job),
                                      sx_json_get(object, "steered"), &orders->job_count);
    orders->items = sx_fields_read_all(order_fields, sizeof(struct sx_placement),
                                       sx_json_get(object, "orders"), &orders->count);
    if (!orders->jobs || !orders->items)
        return -1;
    for (int i = 0; i < orders->count; i++)
        valid &= within(orders->items[i].node, host_count) && orders->items[i].task >= -1 &&
                 within(orders->items[i].action, SX_PLACEMENT_STANDBY_EARLY + 1);
    return check(valid);
}
