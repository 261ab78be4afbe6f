#ifndef SEXTANT_WAITS_TIMELINE_H
#define SEXTANT_WAITS_TIMELINE_H

/* How many CPUs are free from now on, as a step function. It has few steps, so that each call is
 * quick: where more are needed, the two that matter least are merged, and keep their area. */

enum {
    SX_TIMELINE_STEPS = 48
};

struct sx_timeline {
    struct sx_timeline_step {
        double from, free;
    } steps[SX_TIMELINE_STEPS + 2]; /* ascending; the last lasts for ever */
    int count;
};

/* The earliest time, from now on, after which so many CPUs are free for so long. If there never are
 * enough, the time of the last step. */
double sx_timeline_earliest(const struct sx_timeline *timeline, double now, double cpus,
                            double seconds);

/* The start is not before the first step. */
void sx_timeline_take(struct sx_timeline *timeline, double start, double cpus, double seconds);

#endif
