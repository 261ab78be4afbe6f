#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "score/skew.h"

/* Less is not worth changing a script for. */
#define LEAST_SHARE 0.1
#define LEAST_SECONDS 2.0

/* Tasks whose start is unknown are taken to have run together. */
static int most_at_once(double *starts, double *ends, int count)
{
    int most = 1;

    sx_array_quantile(starts, count, 0);
    sx_array_quantile(ends, count, 0);
    for (int started = 0, ended = 0; started < count; started++) {
        while (ended < started && ends[ended] <= starts[started])
            ended++;
        most = SX_MAX(most, started + 1 - ended);
    }
    return most;
}

int sx_skew_remedy(const struct sx_diagnosis *diagnosis, struct sx_remedy *remedy)
{
    int count = diagnosis->count;
    double *times = SX_NEW(times, 2 * (size_t)count), work = 0, speed = 0;

    if (!times)
        return -1;
    for (int i = 0; i < count; i++) {
        const struct sx_finding *finding = &diagnosis->findings[i];

        times[i] = isnan(finding->task->start) ? 0 : finding->task->start;
        times[count + i] =
            isnan(finding->task->start) ? INFINITY : times[i] + finding->task->elapsed;
        work += finding->task->elapsed / finding->node_factor;
        speed += 1 / finding->node_factor / count;
    }
    remedy->workers = most_at_once(times, times + count, count);
    remedy->seconds = work / (remedy->workers * speed);
    if (diagnosis->cause == SX_CAUSE_NONE ||
        !(diagnosis->longest - remedy->seconds >=
          fmax(LEAST_SECONDS, LEAST_SHARE * diagnosis->longest)))
        remedy->seconds = NAN;
    free(times);
    return 0;
}
