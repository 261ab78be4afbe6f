#include "job/resources.h"

double sx_resources_cpus_per_node(const struct sx_resources *resources)
{
    return ceil(fmax(resources->cpus, 1) / fmax(resources->nodes, 1));
}

double sx_resources_memory_units(const struct sx_resources *resources)
{
    switch (resources->memory_per) {
    case SX_MEMORY_PER_NODE:
        return 1;
    case SX_MEMORY_PER_CPU:
        return sx_resources_cpus_per_node(resources);
    case SX_MEMORY_PER_GPU:
        return resources->gpus > 0 ? resources->gpus : NAN;
    default:
        return NAN;
    }
}
