/* A stand-in for libnvidia-ml.so.1. Each GPU is a file, $NVML_STAND_IN/NODE.INDEX, that holds its
 * size in MiB, then its use in percent, its used MiB and the id of a process on it, or 0. A file
 * that holds "hang" or "crash" makes the driver do that. */

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sample/nvml.h"

enum {
    SIZE,
    BUSY,
    USED,
    PID,
    FIGURES,
    MAX_GPUS = 4,
    UNKNOWN_ERROR = 999
};

struct sx_nvml_device {
    unsigned index;
};

static struct sx_nvml_device devices[MAX_GPUS] = {{0}, {1}, {2}, {3}};

int nvmlInit_v2(void);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct sx_nvml_device **device);
int nvmlDeviceGetUtilizationRates(struct sx_nvml_device *device, struct sx_nvml_utilization *use);
int nvmlDeviceGetMemoryInfo(struct sx_nvml_device *device, struct sx_nvml_memory *memory);
sx_nvml_lister nvmlDeviceGetComputeRunningProcesses_v3;

static int read_gpu(const struct sx_nvml_device *device, unsigned long long figures[FIGURES])
{
    char path[4096], line[128] = "", *at = line;

    snprintf(path, sizeof(path), "%s/%s.%u", getenv("NVML_STAND_IN"), getenv("SLURMD_NODENAME"),
             device->index);

    FILE *file = fopen(path, "re");

    if (file && !fgets(line, sizeof(line), file))
        *line = '\0';
    if (file)
        fclose(file);
    while (!strcmp(line, "hang\n"))
        pause();
    if (!strcmp(line, "crash\n"))
        raise(SIGSEGV);
    for (int i = 0; i < FIGURES; i++)
        figures[i] = strtoull(at, &at, 10);
    return figures[SIZE] ? SX_NVML_SUCCESS : UNKNOWN_ERROR;
}

int nvmlInit_v2(void)
{
    return getenv("NVML_STAND_IN") && getenv("SLURMD_NODENAME") ? SX_NVML_SUCCESS : UNKNOWN_ERROR;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    unsigned long long figures[FIGURES];

    for (*count = 0; *count < MAX_GPUS && read_gpu(&devices[*count], figures) == SX_NVML_SUCCESS;)
        ++*count;
    return SX_NVML_SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct sx_nvml_device **device)
{
    *device = &devices[index];
    return SX_NVML_SUCCESS;
}

int nvmlDeviceGetUtilizationRates(struct sx_nvml_device *device, struct sx_nvml_utilization *use)
{
    unsigned long long figures[FIGURES];
    int code = read_gpu(device, figures);

    *use = (struct sx_nvml_utilization){.gpu = (unsigned)figures[BUSY]};
    return code;
}

int nvmlDeviceGetMemoryInfo(struct sx_nvml_device *device, struct sx_nvml_memory *memory)
{
    unsigned long long figures[FIGURES];
    int code = read_gpu(device, figures);

    *memory = (struct sx_nvml_memory){.total = figures[SIZE] << 20, .used = figures[USED] << 20};
    return code;
}

int nvmlDeviceGetComputeRunningProcesses_v3(struct sx_nvml_device *device, unsigned *count,
                                            struct sx_nvml_process *processes)
{
    unsigned long long figures[FIGURES];
    int code = read_gpu(device, figures);

    *count = figures[PID] != 0;
    *processes =
        (struct sx_nvml_process){.pid = (unsigned)figures[PID], .bytes = figures[USED] << 20};
    return code;
}
