#include "classify/step_totals.h"

#include "classify/classify.h"
#include "common/array.h"

#define MIN_GPU_STEP_S 1.0 /* a shorter step may end before its first sample */

/* On a busy file system, a step that does nothing else still waits for its programs to load. */
#define MAX_LOADING_CPU_S 0.1
#define MAX_LOADING_WAIT_S 2.0

static double io_wait_of(const struct sx_usage *usage)
{
    return usage->cpu_seconds < MAX_LOADING_CPU_S && usage->wait_seconds < MAX_LOADING_WAIT_S
               ? 0
               : usage->wait_seconds;
}

/* The totals are more exact than the curves, whose last point has no length of its own. */
enum sx_job_class sx_classify_step(const struct sx_usage *usage, const struct sx_curves *curves,
                                   enum sx_metric metric)
{
    struct sx_curves own = *curves;

    own.cpus = usage->cpus;
    return sx_classify_with_gpus(
        sx_classify_is_idle(usage->cpu_seconds + io_wait_of(usage), usage->seconds)
            ? SX_JOB_CLASS_IDLE
            : sx_classify(&(struct sx_classify_input){.curves = &own, .metric = metric}),
        &usage->gpu);
}

/* One longer step whose GPUs are unknown makes the run's so. */
static void add_gpus(struct sx_gpu_totals *totals, const struct sx_usage *usage)
{
    const struct sx_gpu_usage *gpu = &usage->gpu;
    struct sx_gpu_usage *max = &totals->max;

    if (max->count == 0)
        *max = *gpu;
    max->count = SX_MAX(max->count, gpu->count);
    max->shared |= gpu->shared;
    max->used = fmax(max->used, gpu->used);
    max->needed = fmax(max->needed, gpu->needed);
    max->peak_bytes = fmax(max->peak_bytes, gpu->peak_bytes);
    max->size_bytes = fmax(max->size_bytes, gpu->size_bytes);
    if (isnan(gpu->busy) && usage->seconds < MIN_GPU_STEP_S)
        return;
    totals->busy_seconds += gpu->busy * gpu->used * usage->seconds;
    totals->used_seconds += gpu->used * usage->seconds;
}

void sx_step_totals_add(struct sx_step_totals *totals, const struct sx_step *step)
{
    const struct sx_usage *usage = &step->usage;
    double busy = usage->cpu_seconds + io_wait_of(usage);

    if (usage->gpu.count > 0)
        add_gpus(usage->step == SX_BATCH_STEP ? &totals->batch : &totals->others, usage);
    if (isnan(busy))
        return;
    totals->count++;
    totals->busy += busy;
    totals->io_wait += io_wait_of(usage);
    totals->seconds += usage->seconds;
    totals->longest = fmax(totals->longest, usage->seconds);
    if (sx_classify_is_idle(busy, usage->seconds))
        return;
    totals->unlike |= (totals->class && totals->class != step->class) || !step->class ||
                      step->class > SX_JOB_CLASS_MIXED;
    totals->class = step->class;
}

/* The batch step has all of the job's GPUs on its node, so it also sees what other steps do there.
 * On several nodes, the others tell more. */
static struct sx_gpu_usage gpus_of(const struct sx_step_totals *totals, int nodes)
{
    const struct sx_gpu_totals *batch = &totals->batch, *others = &totals->others;
    const struct sx_gpu_totals *chosen =
        batch->max.count > 0 && (nodes <= 1 || others->max.count == 0) ? batch : others;
    struct sx_gpu_usage gpu = chosen->max;

    if (batch->max.shared || others->max.shared || isnan(chosen->busy_seconds + gpu.used)) {
        gpu = sx_gpu_usage_unknown(gpu.count);
        gpu.shared = batch->max.shared || others->max.shared;
        return gpu;
    }
    gpu.busy = chosen->used_seconds > 0 ? chosen->busy_seconds / chosen->used_seconds : 0;
    gpu.count = SX_MAX(gpu.count, batch->max.count);
    gpu.used = fmax(gpu.used, batch->max.used);
    gpu.needed = fmax(gpu.needed, batch->max.needed);
    gpu.peak_bytes = fmax(batch->max.peak_bytes, others->max.peak_bytes);
    return gpu;
}

/* Many idle steps side by side add up to some work, so they are set against all their time. */
static enum sx_job_class class_of(const struct sx_step_totals *totals)
{
    bool any_busy = totals->class || totals->unlike;

    if (sx_classify_is_idle(totals->busy, any_busy ? totals->longest : totals->seconds))
        return SX_JOB_CLASS_IDLE;
    if (any_busy && !totals->unlike)
        return totals->class;
    return sx_classify(
        &(struct sx_classify_input){.busy = totals->busy, .io_wait = totals->io_wait});
}

void sx_step_totals_apply(const struct sx_step_totals *totals, struct sx_run *run)
{
    struct sx_gpu_usage gpu = gpus_of(totals, run->nodes);

    if (gpu.count > 0 && (gpu.shared || !isnan(gpu.busy) || run->gpu.count == 0))
        run->gpu = gpu;
    if (totals->count > 0)
        run->class = sx_classify_with_gpus(class_of(totals), &run->gpu);
}
