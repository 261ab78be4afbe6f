#include "plugins/loader/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <string.h>

#include "job/slurm_release.h"

/* This tells a loader from the stock plugin of its name. */
const char sextant_loader = 1;

void *sx_loader_find(void *handle, const char *name)
{
    return handle ? dlsym(handle, name) : NULL;
}

void *sx_loader_open(const char *file)
{
    static const char anchor;
    char path[PATH_MAX];
    Dl_info self;

    if (!dlsym(RTLD_DEFAULT, "slurmctld_config") || !dladdr(&anchor, &self))
        return NULL;
    snprintf(path, sizeof(path), "%.*s" SX_RELEASE_FOLDER SX_RELEASE_FORMAT "/%s",
             (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname,
             SX_RELEASE_PARTS(plugin_version), file);

    void *handle = dlopen(path, RTLD_LAZY);
    const char *problem = handle ? NULL : dlerror();
    const uint32_t *version = sx_loader_find(handle, "plugin_version");
    int (*start)(void) = sx_loader_find(handle, "init");

    if (handle && (!version || *version != plugin_version))
        problem = "it was built for another release";
    if (!problem && start && start() != 0)
        problem = "it did not start";
    if (!problem)
        return handle;
    slurm_error("sextant: going on without %s, as Slurm " SX_RELEASE_FORMAT
                " cannot use it (see sextant doctor): %s",
                file, SX_RELEASE_PARTS(plugin_version), problem);
    if (handle)
        dlclose(handle);
    return NULL;
}

void sx_loader_close(void *handle)
{
    void (*stop)(void) = sx_loader_find(handle, "fini");

    if (stop)
        stop();
    if (handle)
        dlclose(handle);
}
