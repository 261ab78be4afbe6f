#include "job/gpu_usage.h"

#include <math.h>

struct sx_gpu_usage sx_gpu_usage_unknown(int count)
{
    return (struct sx_gpu_usage){.count = count,
                                 .used = NAN,
                                 .needed = NAN,
                                 .busy = NAN,
                                 .peak_bytes = NAN,
                                 .size_bytes = NAN};
}

json_object *sx_gpu_usage_write_json(const struct sx_gpu_usage *gpu, json_object *object)
{
    if (gpu->count <= 0) {
        sx_json_set_string(object, "gpu", NULL);
        return NULL;
    }

    json_object *out = sx_json_set_object(object, "gpu");

    sx_json_set_number(out, "count", gpu->count);
    sx_json_set_number(out, "used", gpu->used);
    sx_json_set_number(out, "busy", gpu->busy);
    sx_json_set_number(out, "mem_peak_bytes", gpu->peak_bytes);
    return out;
}
