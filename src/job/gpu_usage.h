#ifndef SEXTANT_JOB_GPU_USAGE_H
#define SEXTANT_JOB_GPU_USAGE_H

#include <stdbool.h>

#include "common/fields.h"

#define SX_STARVED_GPU_SHARE 0.3 /* a GPU that works for less of the time is starved */

/* How a step or a run used its GPUs. Without GPUs the count is 0, and the rest means nothing. NaN
 * is unknown. */
struct sx_gpu_usage {
    int count;         /* that it was given on a node */
    bool shared;       /* by MIG, shards, MPS or another's process, so that no figure is known */
    double used;       /* how many of them did any work */
    double needed;     /* those, and the idle ones on which it kept data */
    double busy;       /* the share of the time that the used ones worked; or all, if that is NaN */
    double peak_bytes; /* on the fullest one */
    double size_bytes; /* that programs can have of the smallest one */
};

/* GPUs that were given, of which nothing is known. */
struct sx_gpu_usage sx_gpu_usage_unknown(int count);

/* The descriptors for a record that has this as a member. */
#define SX_GPU_USAGE_FIELDS(record, member)                                                        \
    SX_FIELD_AS(record, member.count, "gpus"), SX_FIELD_AS(record, member.shared, "gpu_shared"),   \
        SX_FIELD_AS(record, member.used, "gpus_used"),                                             \
        SX_FIELD_AS(record, member.needed, "gpus_needed"),                                         \
        SX_FIELD_AS(record, member.busy, "gpu_busy"),                                              \
        SX_FIELD_AS(record, member.peak_bytes, "gpu_peak_bytes"),                                  \
        SX_FIELD_AS(record, member.size_bytes, "gpu_size_bytes")

/* Sets the object's "gpu" as the commands' JSON shows it, which is null without GPUs. Returns the
 * value, which the object owns. */
json_object *sx_gpu_usage_write_json(const struct sx_gpu_usage *gpu, json_object *object);

#endif
