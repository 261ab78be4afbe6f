#include "sample/accumulator.h"

#include <math.h>

/* A step that moves this much, and has no runnable thread, waits for I/O even if its threads sleep,
 * as they do for asynchronous I/O and some network file systems. */
#define MIN_ACTIVE_MBPS 1.0

/* The sum also dips, for one sample, if a child is reaped between the reads of its parent and
 * itself. So a fall counts only if it lasts. */
static double increase(struct sx_accumulator_counter *counter, double sum)
{
    double delta = fmax(sum - counter->last, 0);

    counter->fell = sum < counter->last && !counter->fell;
    if (!counter->fell)
        counter->last = sum;
    return delta;
}

void sx_accumulator_add(struct sx_accumulator *accumulator, double seconds,
                        const struct sx_proc_sample *sample)
{
    struct sx_usage *usage = &accumulator->usage;
    double cpu = increase(&accumulator->cpu, sample->cpu_seconds) / seconds;
    double disk = increase(&accumulator->disk, sample->disk_bytes) / seconds / 1e6;
    double io = increase(&accumulator->io, sample->io_bytes) / seconds / 1e6;
    double net = (sample->net_bytes - accumulator->net_bytes) / seconds / 1e6;
    bool stalled = sample->runnable == 0 && fmax(disk, io) >= MIN_ACTIVE_MBPS;
    /* As the kernel has it: only a CPU that is left idle waits for I/O. */
    double waiting = fmin(fmax(sample->blocked, stalled), fmax(usage->cpus - sample->runnable, 0));
    /* Where Slurm does not bind it, a step can use more CPUs than it was given. */
    double cpus = fmax(usage->cpus, cpu);
    const double values[SX_CHANNELS] = {
        [SX_CHANNEL_CPU] = cpu / cpus,
        [SX_CHANNEL_IOWAIT] = waiting / cpus,
        [SX_CHANNEL_MEM] = fmin(sample->peak_bytes / accumulator->node_bytes, 1),
        [SX_CHANNEL_DISK] = disk,
        [SX_CHANNEL_NET] = net >= 0 ? net : NAN,
        [SX_CHANNEL_CPU_WAIT] = fmax(fmin(sample->runnable, cpus) - cpu, 0) / cpus,
        [SX_CHANNEL_GPU] = usage->gpu.count > 0 ? accumulator->gpu_busy : NAN,
    };

    sx_downsampler_add(&accumulator->downsampler, seconds, values);
    accumulator->net_bytes = sample->net_bytes;
    usage->seconds += seconds;
    usage->cpu_seconds += seconds * cpu;
    usage->wait_seconds += seconds * waiting;
    usage->peak_bytes = fmax(usage->peak_bytes, sample->peak_bytes);
}
