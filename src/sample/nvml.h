#ifndef SEXTANT_SAMPLE_NVML_H
#define SEXTANT_SAMPLE_NVML_H

#include "common/error.h"

/* The part of NVIDIA's management library that the sampler calls. It is loaded at run time, so
 * neither building nor running needs it. Any call may hang or crash with the driver, so only the
 * program sextant-gpu-sampler makes them. */

#define SX_NVML_LIBRARY "libnvidia-ml.so.1"

enum {
    SX_NVML_SUCCESS = 0,
    SX_NVML_NOT_SUPPORTED = 3,
    SX_NVML_NO_PERMISSION = 4,
};

struct sx_nvml_device;

struct sx_nvml_utilization {
    unsigned gpu, memory; /* percentages of the driver's last period, which is up to a second */
};

/* Here used includes what the driver keeps for itself. */
struct sx_nvml_memory {
    unsigned long long total, free, used;
};

struct sx_nvml_memory_v2 {
    unsigned version; /* SX_NVML_MEMORY_V2 */
    unsigned long long total, reserved, free, used;
};

#define SX_NVML_MEMORY_V2 (sizeof(struct sx_nvml_memory_v2) | 2U << 24)

struct sx_nvml_process {
    unsigned pid;
    unsigned long long bytes; /* all ones if unknown */
    unsigned gpu_instance, compute_instance;
};

typedef int sx_nvml_lister(struct sx_nvml_device *, unsigned *count, struct sx_nvml_process *);

/* Each returns one of the codes above, or another for a failure. */
struct sx_nvml {
    int (*init)(void);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, struct sx_nvml_device **device);
    int (*utilization)(struct sx_nvml_device *, struct sx_nvml_utilization *);
    int (*memory)(struct sx_nvml_device *, struct sx_nvml_memory *);
    sx_nvml_lister *compute_processes;

    /* These may be NULL. */
    sx_nvml_lister *graphics_processes;
    int (*minor_number)(struct sx_nvml_device *, unsigned *minor);
    int (*mig_mode)(struct sx_nvml_device *, unsigned *current, unsigned *pending);
    int (*memory_v2)(struct sx_nvml_device *, struct sx_nvml_memory_v2 *);
};

/* Loads and starts the library, for the rest of the process's life. Returns 0 or -1. */
int sx_nvml_load(struct sx_nvml *nvml, struct sx_error *err);

#endif
