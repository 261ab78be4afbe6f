#include "job/class.h"

#include <string.h>

const char *const sx_job_class_names[] = {NULL, "cpu", "io", "mixed", "gpu", "idle"};
const char *const sx_job_class_labels[] = {
    NULL, "CPU-bound", "I/O-bound", "mixed CPU and I/O", "GPU-bound", "idle"};

enum sx_job_class sx_job_class_parse(const char *name)
{
    for (int i = SX_JOB_CLASS_CPU; name && i < SX_JOB_CLASS_COUNT; i++)
        if (!strcmp(name, sx_job_class_names[i]))
            return i;
    return SX_JOB_CLASS_UNKNOWN;
}
