#ifndef SEXTANT_ADVICE_GPU_PROFILE_H
#define SEXTANT_ADVICE_GPU_PROFILE_H

#include "job/gpu_usage.h"

struct sx_past_run;

/* What a kind's runs show of its GPUs. NaN is unknown. */
struct sx_gpu_profile {
    /* The most that a recent run used, with the peak of any run. size_bytes is that of the smallest
     * GPU on which one has completed. */
    struct sx_gpu_usage usage;
    /* The largest GPU on which a run failed, unless a later one completed on no larger a GPU. A
     * program that is refused GPU memory fails like any other, and no sample shows what it wanted.
     */
    double failed_on_bytes;
    bool peak_is_whole; /* a recent run completed, and each that did has its peak */
};

#define SX_GPU_PROFILE_FIELDS(record, member)                                                      \
    SX_GPU_USAGE_FIELDS(record, member.usage), SX_FIELD(record, member.failed_on_bytes),           \
        SX_FIELD(record, member.peak_is_whole)

/* The runs come by their end, the latest first, with their flags set. */
struct sx_gpu_profile sx_gpu_profile_of(const struct sx_past_run *runs, int count);

enum sx_gpu_fit {
    SX_GPU_FIT_UNKNOWN,
    SX_GPU_FITS,
    SX_GPU_TOO_SMALL, /* for its peak with the margin */
};

/* Whether the work fits a GPU of that size, which may be NaN. */
enum sx_gpu_fit sx_gpu_profile_fit(const struct sx_gpu_profile *profile, double size_bytes);

#endif
