#include "waits/timeline.h"

#include <math.h>
#include <string.h>

#define TOLERANCE 1e-6 /* in CPUs */

double sx_timeline_earliest(const struct sx_timeline *timeline, double now, double cpus,
                            double seconds)
{
    const struct sx_timeline_step *steps = timeline->steps;
    double start = now;

    for (int i = 0; i + 1 < timeline->count && steps[i].from < start + seconds; i++)
        if (steps[i].free + TOLERANCE < cpus && steps[i + 1].from > start)
            start = steps[i + 1].from;
    return start;
}

/* Returns the step that begins at the time. */
static int split(struct sx_timeline *timeline, double time)
{
    struct sx_timeline_step *steps = timeline->steps;
    int i = timeline->count - 1;

    while (i > 0 && steps[i].from > time)
        i--;
    if (steps[i].from >= time)
        return i;
    memmove(&steps[i + 1], &steps[i], (timeline->count++ - i) * sizeof(*steps));
    steps[i + 1].from = time;
    return i + 1;
}

/* A merge costs the area that it moves, and less the further ahead that is. */
static void merge_cheapest(struct sx_timeline *timeline)
{
    struct sx_timeline_step *steps = timeline->steps;
    double least = INFINITY;
    int best = 1;

    for (int i = 1; i + 2 < timeline->count; i++) {
        double one = steps[i + 1].from - steps[i].from,
               other = steps[i + 2].from - steps[i + 1].from;
        double area = fabs(steps[i].free - steps[i + 1].free) * (one < other ? one : other);
        double ahead = steps[i + 1].from - steps[0].from;

        if (area < least * ahead) {
            least = area / ahead;
            best = i;
        }
    }

    struct sx_timeline_step *step = &steps[best];

    step->free +=
        (step[1].free - step->free) * (step[2].from - step[1].from) / (step[2].from - step->from);
    memmove(&step[1], &step[2], (--timeline->count - best - 1) * sizeof(*steps));
}

void sx_timeline_take(struct sx_timeline *timeline, double start, double cpus, double seconds)
{
    int first = split(timeline, start), last = split(timeline, start + seconds);

    for (int i = first; i < last; i++)
        timeline->steps[i].free -= cpus;
    while (timeline->count > SX_TIMELINE_STEPS)
        merge_cheapest(timeline);
}
