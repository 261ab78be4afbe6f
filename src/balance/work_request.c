#include "balance/work_request.h"

#include <math.h>

#include "common/array.h"

#define M(worker_id) SX_FIELD(struct sx_worker_id, worker_id)
const struct sx_field sx_worker_id_fields[] = {
    M(job),   M(key),     M(command), M(token),   M(task),   M(process), M(restarts), M(node),
    M(items), M(workers), M(policy),  M(retries), M(number), M(round),   {0},
};

static const struct sx_field request_fields[] = {
    SX_FIELD(struct sx_work_request, seconds),   SX_FIELD(struct sx_work_request, running_for),
    SX_FIELD(struct sx_work_request, time_left), SX_FIELD(struct sx_work_request, exit_when_idle),
    SX_FIELD(struct sx_work_request, leaving),   {0},
};

static const struct sx_field reply_fields[] = {
    SX_FIELD(struct sx_work_reply, action),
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

void sx_work_request_write(const struct sx_work_request *request, json_object *object)
{
    sx_fields_write(request_fields, request, object);
    sx_batch_write(&request->done, sx_json_set_array(object, "done"));
    sx_json_set_number(object, "failed", request->failed);
    sx_json_set_number(object, "running", request->running);
}

void sx_work_request_read(struct sx_work_request *request, const json_object *object, int items)
{
    sx_fields_read(request_fields, request, object);
    sx_batch_read(&request->done, sx_json_get(object, "done"), items);
    request->failed = item_of(sx_json_get(object, "failed"), items);
    request->running = item_of(sx_json_get(object, "running"), items);
    request->seconds = duration_of(request->seconds);
    request->running_for = duration_of(request->running_for);
}

void sx_work_reply_write(const struct sx_work_reply *reply, json_object *object)
{
    sx_fields_write(reply_fields, reply, object);
    sx_batch_write(&reply->batch, sx_json_set_array(object, "batch"));
}

void sx_work_reply_read(struct sx_work_reply *reply, const json_object *object, int items)
{
    sx_fields_read(reply_fields, reply, object);
    sx_batch_read(&reply->batch, sx_json_get(object, "batch"), items);
    reply->seconds = duration_of(reply->seconds);
}
