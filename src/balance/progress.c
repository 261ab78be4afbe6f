#include "balance/progress.h"

#include <math.h>

double sx_progress_remaining(const struct sx_work_queue *queue, double now)
{
    double work = sx_speed_model_total(&queue->speed_model, &queue->free_cost), speed = 0,
           longest = 0;

    if (sx_work_queue_finished(queue) || queue->speed_model.measured == 0 || queue->present == 0)
        return sx_work_queue_finished(queue) ? 0 : NAN;
    for (int w = 0; w < queue->opts.workers; w++) {
        const struct sx_worker *worker = &queue->workers[w];

        if (worker->state != SX_WORKER_PRESENT)
            continue;

        double slowness = sx_speed_model_estimate(&queue->speed_model, &worker->filter).slowness,
               left = slowness * sx_speed_model_total(&queue->speed_model, &worker->held_cost) -
                      (now - worker->since);

        work += fmax(left, 0) / slowness;
        speed += 1 / slowness;
        longest = fmax(longest, left);
    }
    return fmax(work / speed, longest);
}

double sx_progress_effect(const struct sx_work_queue *queue, int worker)
{
    const struct sx_speed_filter *filter = &queue->workers[worker].filter;

    if (filter->observations == 0)
        return NAN;
    return log(sx_speed_model_estimate(&queue->speed_model, filter).slowness /
               sx_speed_model_estimate(&queue->speed_model, &(struct sx_speed_filter){0}).slowness);
}

void sx_progress_write(const struct sx_work_queue *queue, double now, json_object *object)
{
    sx_json_set_number(object, "items", queue->count);
    sx_json_set_number(object, "done", queue->done);
    sx_json_set_number(object, "failed", queue->failed);
    sx_json_set_number(object, "remaining_s", sx_progress_remaining(queue, now));

    json_object *workers = sx_json_set_array(object, "workers");

    for (int w = 0; w < queue->opts.workers; w++) {
        const struct sx_worker *worker = &queue->workers[w];

        if (worker->state == SX_WORKER_EXPECTED)
            continue;

        json_object *entry = sx_json_push_object(workers);

        sx_json_set_number(entry, "worker", w);
        sx_json_set_string(entry, "state",
                           worker->state == SX_WORKER_GONE ? "gone"
                           : worker->held_count > 0        ? "busy"
                                                           : "idle");
        sx_json_set_number(entry, "done", worker->done);
        sx_json_set_number(entry, "busy_s", worker->busy);
        sx_json_set_number(entry, "speed", exp(-sx_progress_effect(queue, w)));
    }
}
