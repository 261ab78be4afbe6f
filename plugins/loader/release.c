#include "plugins/loader/release.h"

#include <dlfcn.h>
#include <link.h>
#include <slurm/slurm_version.h>
#include <string.h>

uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* Slurm has no call that tells its micro release. But it has checked the version of its
 * authentication plugin, which it loads first. The dynamic linker's lock keeps the list still. */
__attribute__((constructor)) static void detect_version(void)
{
    static const char anchor;
    struct link_map *object;
    Dl_info self;

    if (!dladdr1(&anchor, &self, (void **)&object, RTLD_DL_LINKMAP))
        return;
    while ((object = object->l_prev)) {
        const char *file = strrchr(object->l_name, '/');
        void *handle = file && !strncmp(file, "/auth_", strlen("/auth_"))
                           ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD)
                           : NULL;
        const uint32_t *version = handle ? dlsym(handle, "plugin_version") : NULL;

        if (version)
            plugin_version = *version;
        if (handle)
            dlclose(handle);
    }
}

bool sx_release_fits_spank(void)
{
    return plugin_version >> 8 == SLURM_VERSION_NUMBER >> 8;
}
