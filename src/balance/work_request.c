#include "balance/work_request.h"

#include <math.h>

#include "common/array.h"

#define M(member) SX_FIELD(struct sx_worker_id, member)
const struct sx_field sx_worker_id_fields[] = {
    M(job),   M(key),     M(command), M(token),   M(task),   M(process), M(restarts), M(node),
    M(items), M(workers), M(policy),  M(retries), M(number), M(round),   {0},
};

static const struct sx_field turn_fields[] = {
    SX_FIELD(struct sx_work_request, seconds),   SX_FIELD(struct sx_work_request, running_for),
    SX_FIELD(struct sx_work_request, time_left), SX_FIELD(struct sx_work_request, hurried),
    SX_FIELD(struct sx_work_request, leaving),   {0},
};

static const struct sx_field grant_fields[] = {
    SX_FIELD(struct sx_work_reply, verdict),
    SX_FIELD(struct sx_work_reply, seconds),
    SX_FIELD(struct sx_work_reply, total),
    SX_FIELD(struct sx_work_reply, done),
    SX_FIELD(struct sx_work_reply, failed),
    SX_FIELD(struct sx_work_reply, remaining),
    {0},
};

static int item_of(const json_object *value, int items)
{
    double number = sx_json_as_number(value);

    return number >= 0 && number < items ? (int)number : -1;
}

static double duration_of(double seconds)
{
    return fmin(fmax(seconds, 0), 1e9);
}

void sx_batch_write(const struct sx_batch *batch, json_object *array)
{
    for (int i = 0; array && i < batch->count; i++)
        json_object_array_add(array, json_object_new_int(batch->items[i]));
}

void sx_batch_read(struct sx_batch *batch, const json_object *array, int items)
{
    batch->count = 0;
    for (int i = 0; i < SX_MIN(sx_json_length(array), SX_MAX_BATCH); i++)
        if ((batch->items[batch->count] = item_of(json_object_array_get_idx(array, i), items)) >= 0)
            batch->count++;
}

void sx_work_request_write(const struct sx_work_request *turn, json_object *object)
{
    sx_fields_write(turn_fields, turn, object);
    sx_batch_write(&turn->done, sx_json_set_array(object, "done"));
    sx_json_set_number(object, "failed", turn->failed);
    sx_json_set_number(object, "running", turn->running);
}

void sx_work_request_read(struct sx_work_request *turn, const json_object *object, int items)
{
    sx_fields_read(turn_fields, turn, object);
    sx_batch_read(&turn->done, sx_json_get(object, "done"), items);
    turn->failed = item_of(sx_json_get(object, "failed"), items);
    turn->running = item_of(sx_json_get(object, "running"), items);
    turn->seconds = duration_of(turn->seconds);
    turn->running_for = duration_of(turn->running_for);
}

void sx_work_reply_write(const struct sx_work_reply *grant, json_object *object)
{
    sx_fields_write(grant_fields, grant, object);
    sx_batch_write(&grant->batch, sx_json_set_array(object, "batch"));
}

void sx_work_reply_read(struct sx_work_reply *grant, const json_object *object, int items)
{
    sx_fields_read(grant_fields, grant, object);
    sx_batch_read(&grant->batch, sx_json_get(object, "batch"), items);
    grant->seconds = duration_of(grant->seconds);
}
