#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/stats.h"
#include "score/skew.h"

/* Less is not worth changing a script for. */
#define MIN_GAIN_SHARE 0.1
#define MIN_DIFFERENCE_S 2.0

/* Tasks whose start is unknown are taken to have run together. */
static int max_concurrent(double *starts, double *ends, int count)
{
    int max = 1;

    sx_stats_sort(starts, count);
    sx_stats_sort(ends, count);
    for (int started = 0, ended = 0; started < count; started++) {
        while (ended < started && ends[ended] <= starts[started])
            ended++;
        max = SX_MAX(max, started + 1 - ended);
    }
    return max;
}

int sx_skew_estimate_balance(const struct sx_skew *skew, struct sx_skew_balance_estimate *estimate)
{
    int count = skew->count;
    double *times = SX_NEW(times, 2 * (size_t)count), work = 0, speed = 0;

    if (!times)
        return -1;
    for (int i = 0; i < count; i++) {
        const struct sx_skew_task *task = &skew->tasks[i];

        times[i] = isnan(task->job->start) ? 0 : task->job->start;
        times[count + i] = isnan(task->job->start) ? INFINITY : times[i] + task->job->elapsed_s;
        work += task->job->elapsed_s / task->node_factor;
        speed += 1 / task->node_factor / count;
    }
    estimate->workers = max_concurrent(times, times + count, count);
    estimate->seconds = work / (estimate->workers * speed);
    if (skew->cause == SX_SKEW_NONE || !(skew->longest_s - estimate->seconds >=
                                         fmax(MIN_DIFFERENCE_S, MIN_GAIN_SHARE * skew->longest_s)))
        estimate->seconds = NAN;
    free(times);
    return 0;
}
