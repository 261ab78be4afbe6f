#include "sample/nvml.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "common/array.h"

#define AT(member) offsetof(struct sx_nvml, member)

/* The lists of processes have one layout in versions 2 and 3, and more drivers have the former. */
static const struct nvml_symbol {
    size_t offset;
    bool required;
    const char *name, *other_name;
} symbols[] = {
    {AT(init), true, "nvmlInit_v2"},
    {AT(count), true, "nvmlDeviceGetCount_v2"},
    {AT(device), true, "nvmlDeviceGetHandleByIndex_v2"},
    {AT(utilization), true, "nvmlDeviceGetUtilizationRates"},
    {AT(memory), true, "nvmlDeviceGetMemoryInfo"},
    {AT(compute_processes), true, "nvmlDeviceGetComputeRunningProcesses_v2",
     "nvmlDeviceGetComputeRunningProcesses_v3"},
    {AT(graphics_processes), false, "nvmlDeviceGetGraphicsRunningProcesses_v2",
     "nvmlDeviceGetGraphicsRunningProcesses_v3"},
    {AT(minor_number), false, "nvmlDeviceGetMinorNumber"},
    {AT(mig_mode), false, "nvmlDeviceGetMigMode"},
    {AT(memory_v2), false, "nvmlDeviceGetMemoryInfo_v2"},
};

int sx_nvml_load(struct sx_nvml *nvml, struct sx_error *err)
{
    void *library = dlopen(SX_NVML_LIBRARY, RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return sx_fail(err, ENOENT, "%s", dlerror());
    for (const struct nvml_symbol *at = symbols; at < symbols + SX_COUNT(symbols); at++) {
        void *function = dlsym(library, at->name);

        if (!function && at->other_name)
            function = dlsym(library, at->other_name);
        if (!function && at->required)
            return sx_fail(err, ENOSYS, SX_NVML_LIBRARY " is too old: it has no %s", at->name);
        memcpy((char *)nvml + at->offset, (const void *)&function, sizeof(function));
    }

    int code = nvml->init();

    return code == SX_NVML_SUCCESS ? 0 : sx_fail(err, EIO, "NVML cannot start: error %d", code);
}
