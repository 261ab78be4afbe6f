#ifndef SEXTANT_SAMPLE_GPU_FEED_H
#define SEXTANT_SAMPLE_GPU_FEED_H

#include "job/usage.h"

/* slurmstepd's end of the program sextant-gpu-sampler, which makes all calls to the GPU's driver.
 * Whatever becomes of that program, nothing here waits for the driver, and the GPUs' figures are at
 * worst unknown. */

#define SX_GPU_SAMPLER "sextant-gpu-sampler"

/* What the program prints after each sample, as one line of JSON. */
struct sx_gpu_reading {
    struct sx_gpu_usage usage; /* since it began */
    double seconds;            /* that the samples stand for */
    double busiest;            /* the share of this sample's time that the busiest GPU worked */
};

extern const struct sx_field sx_gpu_reading_fields[];

struct sx_gpu_feed {
    int socket; /* or -1 */
    struct sx_gpu_reading reading;
};

/* Starts the program at that path, for a step whose processes descend from the caller. job is the
 * job's own id, and given has Slurm's indexes of the step's GPUs. */
void sx_gpu_feed_open(struct sx_gpu_feed *feed, const char *path, const struct sx_usage *step,
                      int64_t job, const char *given);

/* Takes the readings that have come, and returns the latest one's busiest, or NaN. */
double sx_gpu_feed_poll(struct sx_gpu_feed *feed);

/* Makes the program exit, and fills in the GPUs of a step that has ended. They are unknown unless
 * the samples stand for nearly all of its time. */
void sx_gpu_feed_close(struct sx_gpu_feed *feed, struct sx_usage *step);

#endif
