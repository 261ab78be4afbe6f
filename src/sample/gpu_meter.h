#ifndef SEXTANT_SAMPLE_GPU_METER_H
#define SEXTANT_SAMPLE_GPU_METER_H

#include "sample/gpu_feed.h"
#include "sample/nvml.h"

/* Finds a step's GPUs among the node's, and adds up what NVML says of them. */

enum {
    SX_MAX_NODE_GPUS = 64
};

enum sx_process_owner {
    SX_PROCESS_OF_STEP,
    SX_PROCESS_OF_JOB, /* of another of its steps, or one that has left its parent */
    SX_PROCESS_OF_OTHER,
    SX_PROCESS_UNSEEN, /* it has just ended, or is in another PID namespace */
};

struct sx_metered_gpu {
    struct sx_nvml_device *device;
    unsigned index, minor;
    bool own, mig;
    double busy_seconds, peak_bytes;
};

/* Start with the first three set, and the rest zeroed. */
struct sx_gpu_meter {
    const struct sx_nvml *nvml;
    enum sx_process_owner (*owner_of)(int pid, void *context);
    void *context;

    struct sx_metered_gpu gpus[SX_MAX_NODE_GPUS]; /* those that this process may open */
    int count;
    struct sx_gpu_reading reading;
    bool ended; /* the reading is unknown, and stays so */
};

/* given has Slurm's indexes of the step's GPUs, such as 0,2. Returns 0, or -1 if they cannot be
 * told from the others. */
int sx_gpu_meter_open(struct sx_gpu_meter *meter, const char *given, struct sx_error *err);

/* Takes a sample that stands for so many seconds, and updates the reading. */
void sx_gpu_meter_sample(struct sx_gpu_meter *meter, double seconds);

#endif
