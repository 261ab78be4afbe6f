#include "sample/accumulator.h"

#include <math.h>

/* Megabytes a second. A step that moves this much, and has no thread that wants a CPU, waits for
 * I/O even if its threads sleep, as they do for asynchronous I/O and some network file systems. */
#define FLOWING 1.0

/* The sum also dips, for one glance, if a child is waited for between the readings of the two. */
static double growth(struct sx_accumulator_counter *counter, double sum)
{
    double grown = fmax(sum - counter->level, 0);

    counter->fell = sum < counter->level && !counter->fell;
    if (!counter->fell)
        counter->level = sum;
    return grown;
}

void sx_accumulator_add(struct sx_accumulator *meter, double seconds,
                        const struct sx_proc_sample *glance)
{
    struct sx_usage *usage = &meter->usage;
    double cpu = growth(&meter->cpu, glance->cpu_seconds) / seconds;
    double disk = growth(&meter->disk, glance->disk_bytes) / seconds / 1e6;
    double io = growth(&meter->io, glance->io_bytes) / seconds / 1e6;
    double net = (glance->net_bytes - meter->net_bytes) / seconds / 1e6;
    bool stalled = glance->ready == 0 && fmax(disk, io) >= FLOWING;
    /* As the kernel has it: only a CPU that is left idle waits for I/O. */
    double waiting = fmin(fmax(glance->blocked, stalled), fmax(usage->cpus - glance->ready, 0));
    /* Where Slurm does not bind it, a step can use more CPUs than it was given. */
    double cpus = fmax(usage->cpus, cpu);
    const double values[SX_CHANNELS] = {
        [SX_CHANNEL_CPU] = cpu / cpus,
        [SX_CHANNEL_IOWAIT] = waiting / cpus,
        [SX_CHANNEL_MEM] = fmin(glance->peak / meter->node_memory, 1),
        [SX_CHANNEL_DISK] = disk,
        [SX_CHANNEL_NET] = net >= 0 ? net : NAN,
        [SX_CHANNEL_CPU_WAIT] = fmax(fmin(glance->ready, cpus) - cpu, 0) / cpus,
    };

    sx_downsampler_add(&meter->recorder, seconds, values);
    meter->net_bytes = glance->net_bytes;
    usage->seconds += seconds;
    usage->cpu_seconds += seconds * cpu;
    usage->wait_seconds += seconds * waiting;
    usage->peak_bytes = fmax(usage->peak_bytes, glance->peak);
}
