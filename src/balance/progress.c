#include "balance/progress.h"

#include <math.h>

double sx_progress_remaining(const struct sx_work_queue *share, double now)
{
    double work = sx_speed_model_total(&share->gauge, &share->free_cost), speed = 0, longest = 0;

    if (sx_work_queue_finished(share) || share->gauge.measured == 0 || share->present == 0)
        return sx_work_queue_finished(share) ? 0 : NAN;
    for (int w = 0; w < share->pact.workers; w++) {
        const struct sx_worker *worker = &share->workers[w];

        if (worker->presence != SX_WORKER_PRESENT)
            continue;

        double pace = sx_speed_model_estimate(&share->gauge, &worker->dial).pace,
               left = pace * sx_speed_model_total(&share->gauge, &worker->held_cost) -
                      (now - worker->since);

        work += fmax(left, 0) / pace;
        speed += 1 / pace;
        longest = fmax(longest, left);
    }
    return fmax(work / speed, longest);
}

double sx_progress_effect(const struct sx_work_queue *share, int worker)
{
    const struct sx_speed_filter *dial = &share->workers[worker].dial;

    if (dial->readings == 0)
        return NAN;
    return log(sx_speed_model_estimate(&share->gauge, dial).pace /
               sx_speed_model_estimate(&share->gauge, &(struct sx_speed_filter){0}).pace);
}

void sx_progress_write(const struct sx_work_queue *share, double now, json_object *object)
{
    sx_json_set_number(object, "items", share->count);
    sx_json_set_number(object, "done", share->done);
    sx_json_set_number(object, "failed", share->failed);
    sx_json_set_number(object, "remaining_s", sx_progress_remaining(share, now));

    json_object *workers = sx_json_set_array(object, "workers");

    for (int w = 0; w < share->pact.workers; w++) {
        const struct sx_worker *worker = &share->workers[w];

        if (worker->presence == SX_WORKER_EXPECTED)
            continue;

        json_object *entry = sx_json_push_object(workers);

        sx_json_set_number(entry, "worker", w);
        sx_json_set_string(entry, "state",
                           worker->presence == SX_WORKER_GONE ? "gone"
                           : worker->held_count > 0           ? "busy"
                                                              : "idle");
        sx_json_set_number(entry, "done", worker->done);
        sx_json_set_number(entry, "busy_s", worker->busy);
        sx_json_set_number(entry, "speed", exp(-sx_progress_effect(share, w)));
    }
}
