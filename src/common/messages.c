#include "common/messages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define TRAIT(record, member) SX_FIELD_AS(record, traits.member, #member)
#define TRAIT_FIELDS(record)                                                                       \
    TRAIT(record, kind), TRAIT(record, family), TRAIT(record, variant), TRAIT(record, inputs),     \
        TRAIT(record, first), TRAIT(record, hint)

#define F(member) SX_FIELD(struct sx_host, member)
static const struct sx_field host_fields[] = {
    F(name),    F(type),    F(cpus),   F(threads),  F(gpus),   F(memory), F(weight),
    F(reopens), F(billing), F(closed), F(reserved), F(sleeps), {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_job, member)
static const struct sx_field job_fields[] = {
    F(id),      F(uid),       F(task),     F(tasks), F(name),      TRAIT_FIELDS(struct sx_job),
    F(state),   F(steerable), F(linked),   F(extra), F(exclusive), F(cpus),
    F(gpus),    F(memory),    F(priority), F(limit), F(submitted), F(start),
    F(host),    F(access),    F(throttle), F(after), F(suspended), F(precedence),
    F(limited), F(headroom),  F(expected), F(claim), {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_snapshot, member)
#define B(member) SX_FIELD_AS(struct sx_snapshot, burden.member, #member)
static const struct sx_field snapshot_fields[] = {
    F(hurried),      F(acting), F(private_nodes), F(start_delay), F(partial), F(overrun),
    B(longest_hold), B(held),   B(longest_work),  B(running),     {0},
};
#undef B
#undef F

static const struct sx_field user_fields[] = {{"uid", SX_FIELD_INT64, 0}, {0}};

static const struct sx_field answer_fields[] = {
    SX_FIELD(struct sx_orders, passive), SX_FIELD(struct sx_orders, cost), {0}};

#define F(member) SX_FIELD(struct sx_order, member)
static const struct sx_field order_fields[] = {F(id), F(task), F(host), F(when), F(seconds), {0}};
#undef F

#define F(member) SX_FIELD(struct sx_steered, member)
static const struct sx_field steered_fields[] = {F(id),    F(pipeline), F(open),  F(plenty),
                                                 F(waits), F(in_order), F(start), {0}};
#undef F

#define F(member) SX_FIELD(struct sx_ending, member)
const struct sx_field sx_ending_fields[] = {
    F(id),    F(uid),  F(task),    F(name), TRAIT_FIELDS(struct sx_ending),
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
    sx_record_write(snapshot_fields, snapshot, object);
    sx_record_write_all(user_fields, snapshot->omitted, snapshot->omitted_count, sizeof(int64_t),
                        sx_json_set_array(object, "omitted"));
    for (int i = 0; access && i < snapshot->access.count; i++)
        json_object_array_add(access, json_object_new_string(snapshot->access.text[i]));
    sx_record_write_all(host_fields, snapshot->hosts, snapshot->host_count, sizeof(struct sx_host),
                        sx_json_set_array(object, "hosts"));
    sx_record_write_all(job_fields, snapshot->jobs, snapshot->job_count, sizeof(struct sx_job),
                        sx_json_set_array(object, "jobs"));
}

int sx_snapshot_read(struct sx_snapshot *snapshot, json_object *object)
{
    json_object *access = sx_json_get(object, "access");
    bool valid = true;

    *snapshot =
        (struct sx_snapshot){sx_json_number(object, "now", 0), .source = json_object_get(object)};
    snapshot->hosts = sx_record_read_all(host_fields, sizeof(struct sx_host),
                                         sx_json_get(object, "hosts"), &snapshot->host_count);
    snapshot->jobs = sx_record_read_all(job_fields, sizeof(struct sx_job),
                                        sx_json_get(object, "jobs"), &snapshot->job_count);
    snapshot->omitted = sx_record_read_all(
        user_fields, sizeof(int64_t), sx_json_get(object, "omitted"), &snapshot->omitted_count);
    sx_record_read(snapshot_fields, snapshot, object);
    if (!snapshot->hosts || !snapshot->jobs || !snapshot->omitted)
        return -1;
    for (int i = 0; valid && i < sx_json_length(access); i++) {
        const char *row = json_object_get_string(json_object_array_get_idx(access, i));

        valid = row && (int)strlen(row) == snapshot->host_count &&
                sx_names_add(&snapshot->access, row) == i;
    }
    for (int i = 0; i < snapshot->host_count; i++) {
        struct sx_host *host = &snapshot->hosts[i];

        host->described = host->type;
        valid &= within(host->cpus, 1 << 16) && within(host->threads, 1 << 16) &&
                 within(host->gpus, 1 << 16) && host->memory >= 0;
    }
    for (int i = 0; i < snapshot->job_count; i++) {
        const struct sx_job *job = &snapshot->jobs[i];

        valid &= within(job->state, SX_JOB_DOOMED + 1) && within(job->cpus, 1 << 24) &&
                 within(job->gpus, 1 << 16) && job->memory >= 0 && job->throttle >= 0 &&
                 job->headroom >= 0 && job->task >= -1 && job->traits.first >= 0;
        if (job->state == SX_JOB_RUNNING)
            valid &= within(job->host, snapshot->host_count);
        else
            valid &= within(job->access, snapshot->access.count) ||
                     (job->access == -1 && !job->steerable);
    }
    return check(valid);
}

void sx_snapshot_clear(struct sx_snapshot *snapshot)
{
    free(snapshot->hosts);
    free(snapshot->jobs);
    free(snapshot->omitted);
    sx_names_clear(&snapshot->access);
    sx_names_clear(&snapshot->strings);
    json_object_put(snapshot->source);
    *snapshot = (struct sx_snapshot){0};
}

bool sx_snapshot_omits(const struct sx_snapshot *snapshot, int64_t uid)
{
    for (int i = 0; i < snapshot->omitted_count; i++)
        if (snapshot->omitted[i] == uid)
            return true;
    return false;
}

void sx_orders_write(const struct sx_orders *orders, json_object *object)
{
    sx_record_write(answer_fields, orders, object);
    sx_record_write_all(steered_fields, orders->steered, orders->steered_count,
                        sizeof(struct sx_steered), sx_json_set_array(object, "steered"));
    sx_record_write_all(order_fields, orders->orders, orders->order_count, sizeof(struct sx_order),
                        sx_json_set_array(object, "orders"));
}

int sx_orders_read(struct sx_orders *orders, const json_object *object, int host_count)
{
    bool valid = json_object_is_type(sx_json_get(object, "steered"), json_type_array);

    sx_record_read(answer_fields, orders, object);
    orders->steered = sx_record_read_all(steered_fields, sizeof(struct sx_steered),
                                         sx_json_get(object, "steered"), &orders->steered_count);
    orders->orders = sx_record_read_all(order_fields, sizeof(struct sx_order),
                                        sx_json_get(object, "orders"), &orders->order_count);
    if (!orders->steered || !orders->orders)
        return -1;
    for (int i = 0; i < orders->order_count; i++)
        valid &= within(orders->orders[i].host, host_count) && orders->orders[i].task >= -1 &&
                 within(orders->orders[i].when, SX_WHEN_SPARE + 1);
    return check(valid);
}

void sx_orders_clear(struct sx_orders *orders)
{
    free(orders->steered);
    free(orders->orders);
    *orders = (struct sx_orders){0};
}
