#include "sample/gpu_meter.h"

#include <math.h>

#include "common/array.h"
#include "common/ranges.h"
#include "common/units.h"

#define MIN_USED_SHARE 0.01             /* of the time, from which a GPU did work */
#define MAX_CONTEXT_BYTES SX_GIBIBYTE   /* that a program takes by merely opening a GPU */
#define MAX_DISPLAY_BYTES (64ULL << 20) /* that an idle display server holds */

enum {
    MAX_PROCESSES = 256 /* on one GPU */
};

#define EACH_GPU(gpu, meter)                                                                       \
    for (struct sx_metered_gpu *gpu = (meter)->gpus; (gpu) < (meter)->gpus + (meter)->count;       \
         (gpu)++)

/* Returns the number of GPUs that NVML counts, or -1. */
static int list_gpus(struct sx_gpu_meter *meter, struct sx_error *err)
{
    const struct sx_nvml *nvml = meter->nvml;
    unsigned count = 0;

    if (nvml->count(&count) != SX_NVML_SUCCESS || count > SX_MAX_NODE_GPUS)
        return sx_fail(err, EIO, "NVML cannot list the GPUs");
    for (unsigned i = 0; i < count; i++) {
        struct sx_metered_gpu gpu = {.index = i};
        unsigned mig = 0, pending;

        if (nvml->device(i, &gpu.device) != SX_NVML_SUCCESS)
            continue;
        if (!nvml->minor_number || nvml->minor_number(gpu.device, &gpu.minor) != SX_NVML_SUCCESS)
            gpu.minor = i;
        gpu.mig =
            nvml->mig_mode && nvml->mig_mode(gpu.device, &mig, &pending) == SX_NVML_SUCCESS && mig;
        meter->gpus[meter->count++] = gpu;
    }
    return (int)count;
}

static void end(struct sx_gpu_meter *meter, bool shared)
{
    meter->ended = true;
    meter->reading = (struct sx_gpu_reading){
        .usage = sx_gpu_usage_unknown(meter->reading.usage.count), .busiest = NAN};
    meter->reading.usage.shared = shared;
}

/* Slurm numbers the node's GPUs as NVML does. But a cgroup may hide other jobs' GPUs, and NVML then
 * numbers the rest from 0. If just as many are left as the step has, they are the step's. If more
 * are, only the numbers of their device files tell them apart. */
int sx_gpu_meter_open(struct sx_gpu_meter *meter, const char *given, struct sx_error *err)
{
    struct sx_ranges ranges = sx_ranges_begin(given);
    bool wanted[SX_MAX_NODE_GPUS] = {0}, renumbered = false, any_mig = false, own_mig = false;
    int listed = list_gpus(meter, err), count = 0, found = 0;

    if (listed < 0)
        return -1;
    for (int index; count <= SX_MAX_NODE_GPUS && sx_ranges_next(&ranges, &index); count++)
        if (index >= 0 && index < SX_MAX_NODE_GPUS)
            wanted[index] = true;
    EACH_GPU(gpu, meter)
    renumbered |= gpu->minor >= (unsigned)listed;
    EACH_GPU(gpu, meter)
    {
        unsigned number = renumbered ? gpu->minor : gpu->index;

        gpu->own = meter->count == count || (number < SX_MAX_NODE_GPUS && wanted[number]);
        found += gpu->own;
        any_mig |= gpu->mig;
        own_mig |= gpu->mig && gpu->own;
    }
    meter->reading = (struct sx_gpu_reading){.usage = sx_gpu_usage_unknown(count), .busiest = NAN};
    /* Slurm counts each MIG instance as a GPU, which shifts the numbers of the whole ones too. */
    if (own_mig || (any_mig && meter->count != count))
        end(meter, true);
    else if (count == 0 || found != count)
        return sx_fail(err, ENODEV, "NVML does not show the GPUs %s", given);
    return 0;
}

/* Adds the bit of each process's owner. A list that cannot be read counts as one that is unseen. */
static unsigned owners_in(const struct sx_gpu_meter *meter, const struct sx_metered_gpu *gpu,
                          sx_nvml_lister *list, unsigned long long min_bytes)
{
    struct sx_nvml_process processes[MAX_PROCESSES];
    unsigned count = MAX_PROCESSES, owners = 0;

    if (list(gpu->device, &count, processes) != SX_NVML_SUCCESS || count > MAX_PROCESSES)
        return 1U << SX_PROCESS_UNSEEN;
    for (unsigned i = 0; i < count; i++)
        if (processes[i].bytes >= min_bytes)
            owners |= 1U << meter->owner_of((int)processes[i].pid, meter->context);
    return owners;
}

static unsigned owners_on(const struct sx_gpu_meter *meter, const struct sx_metered_gpu *gpu)
{
    const struct sx_nvml *nvml = meter->nvml;

    return owners_in(meter, gpu, nvml->compute_processes, 0) |
           (nvml->graphics_processes
                ? owners_in(meter, gpu, nvml->graphics_processes, MAX_DISPLAY_BYTES)
                : 0);
}

struct gpu_sample {
    double busy, bytes, size_bytes;
};

static bool read_gpu(const struct sx_nvml *nvml, struct sx_nvml_device *device,
                     struct gpu_sample *sample)
{
    struct sx_nvml_utilization utilization;
    struct sx_nvml_memory_v2 v2 = {.version = SX_NVML_MEMORY_V2};
    struct sx_nvml_memory memory;

    if (nvml->memory_v2 && nvml->memory_v2(device, &v2) == SX_NVML_SUCCESS)
        memory = (struct sx_nvml_memory){.total = v2.total - v2.reserved, .used = v2.used};
    else if (nvml->memory(device, &memory) != SX_NVML_SUCCESS)
        return false;
    if (nvml->utilization(device, &utilization) != SX_NVML_SUCCESS || utilization.gpu > 100)
        return false;
    *sample = (struct gpu_sample){.busy = utilization.gpu / 100.0,
                                  .bytes = (double)memory.used,
                                  .size_bytes = (double)memory.total};
    return true;
}

static void add_samples(struct sx_gpu_meter *meter, const struct gpu_sample *samples,
                        double seconds)
{
    struct sx_gpu_reading *reading = &meter->reading;
    struct sx_gpu_usage *usage = &reading->usage;
    double busy_seconds = 0;

    reading->seconds += seconds;
    usage->used = usage->needed = 0;
    EACH_GPU(gpu, meter)
    {
        const struct gpu_sample *sample = &samples[gpu - meter->gpus];

        if (!gpu->own)
            continue;
        gpu->busy_seconds += seconds * sample->busy;
        gpu->peak_bytes = fmax(gpu->peak_bytes, sample->bytes);

        bool used = gpu->busy_seconds >= MIN_USED_SHARE * reading->seconds;

        busy_seconds += used ? gpu->busy_seconds : 0;
        usage->used += used;
        usage->needed += used || gpu->peak_bytes > MAX_CONTEXT_BYTES;
        usage->peak_bytes = fmax(usage->peak_bytes, gpu->peak_bytes);
        usage->size_bytes = fmin(usage->size_bytes, sample->size_bytes);
        reading->busiest = fmax(reading->busiest, sample->busy);
    }
    usage->busy = fmin(busy_seconds / fmax(usage->used, 1) / reading->seconds, 1);
}

/* The figures are those of whole GPUs, so they count only while all that runs there is the job's.
 */
void sx_gpu_meter_sample(struct sx_gpu_meter *meter, double seconds)
{
    struct gpu_sample samples[SX_MAX_NODE_GPUS] = {{0}};
    bool known = !meter->ended;

    meter->reading.busiest = NAN;
    EACH_GPU(gpu, meter)
    {
        if (meter->ended)
            return;
        if (gpu->own)
            known &= read_gpu(meter->nvml, gpu->device, &samples[gpu - meter->gpus]);

        unsigned owners = owners_on(meter, gpu);

        if (gpu->own && owners & 1U << SX_PROCESS_OF_OTHER)
            end(meter, true);
        /* The step works on a GPU that is not taken for its own, so that its own would seem idle.
         */
        else if (!gpu->own && owners & 1U << SX_PROCESS_OF_STEP)
            end(meter, false);
        known &= !(gpu->own && owners & 1U << SX_PROCESS_UNSEEN);
    }
    if (known && !meter->ended)
        add_samples(meter, samples, seconds);
}
