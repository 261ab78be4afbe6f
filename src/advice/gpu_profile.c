#include "advice/gpu_profile.h"

#include "advice/evidence.h"
#include "advice/limit.h"

struct sx_gpu_profile sx_gpu_profile_of(const struct sx_past_run *runs, int count)
{
    struct sx_gpu_profile profile = {.usage = sx_gpu_usage_unknown(0), .failed_on_bytes = NAN};
    struct sx_gpu_usage *max = &profile.usage;
    int completed = 0, measured = 0;

    for (const struct sx_past_run *past = runs; past < runs + count; past++) {
        const struct sx_gpu_usage *gpu = &past->run.gpu;
        bool ok = past->run.state == SX_STATE_COMPLETED;

        if (past->no_op)
            continue;
        completed += ok && past->recent;
        if (gpu->count <= 0)
            continue;
        measured += ok && past->recent && !isnan(gpu->peak_bytes);
        max->peak_bytes = fmax(max->peak_bytes, gpu->peak_bytes);
        max->count = max->count ? max->count : gpu->count;
        if (ok)
            max->size_bytes = fmin(max->size_bytes, gpu->size_bytes);
        else if (past->run.state == SX_STATE_FAILED && !(max->size_bytes <= gpu->size_bytes))
            profile.failed_on_bytes = fmax(profile.failed_on_bytes, gpu->size_bytes);
        if (past->recent && sx_evidence_is_sample(past) && gpu->count == max->count) {
            max->used = fmax(max->used, gpu->used);
            max->needed = fmax(max->needed, gpu->needed);
            max->busy = fmax(max->busy, gpu->busy);
        }
    }
    profile.peak_is_whole = completed > 0 && measured == completed;
    return profile;
}

/* A program that takes what memory it finds has a peak without room for the margin, though it has
 * completed on that GPU. */
enum sx_gpu_fit sx_gpu_profile_fit(const struct sx_gpu_profile *profile, double size_bytes)
{
    const struct sx_gpu_usage *usage = &profile->usage;

    if (usage->count <= 0 || isnan(usage->peak_bytes) || !(size_bytes > 0))
        return SX_GPU_FIT_UNKNOWN;
    if (size_bytes >= sx_limit_memory(usage->peak_bytes) ||
        (size_bytes >= usage->size_bytes && size_bytes >= usage->peak_bytes))
        return profile->peak_is_whole && !(size_bytes <= profile->failed_on_bytes)
                   ? SX_GPU_FITS
                   : SX_GPU_FIT_UNKNOWN;
    return SX_GPU_TOO_SMALL;
}
