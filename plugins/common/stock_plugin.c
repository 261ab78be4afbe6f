#include "plugins/common/stock_plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>

#include "plugins/common/hooks.h"

/* The sched plugin and its loader export these, which tells them from the stock one of their name.
 */
#define HOOKS "sextant_hooks"
#define LOADER "sextant_loader"

const struct sx_hooks *sx_hooks_find(void)
{
    /* Sextant's plugins are linked never to be unmapped, so the address stays good. */
    static const struct sx_hooks *_Atomic found;
    static const char anchor;
    char path[PATH_MAX];
    Dl_info self;

    if (found || !dladdr(&anchor, &self) || !strrchr(self.dli_fname, '/'))
        return found;
    snprintf(path, sizeof(path), "%.*s/sched_backfill.so",
             (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);

    void *sched = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);

    if (sched) {
        found = dlsym(sched, HOOKS);
        dlclose(sched);
    }
    return found;
}

static void *try_file(const char *path, const char *const *names, void **symbols)
{
    void *handle = dlopen(path, RTLD_LAZY);
    const uint32_t *version = handle ? dlsym(handle, "plugin_version") : NULL;
    bool ok = version && *version == SLURM_VERSION_NUMBER && !dlsym(handle, HOOKS) &&
              !dlsym(handle, LOADER);

    for (int i = 0; ok && names[i]; i++)
        ok = (symbols[i] = dlsym(handle, names[i])) != NULL;

    int (*start)(void) = ok ? dlsym(handle, "init") : NULL;

    if (ok && (!start || start() == SLURM_SUCCESS))
        return handle;
    if (handle)
        dlclose(handle);
    return NULL;
}

void *sx_stock_plugin_load(const char *file, const char *const *names, void **symbols)
{
    void *handle = NULL;

    for (const char *folder = slurm_conf.plugindir; !handle && folder && *folder;) {
        size_t length = strcspn(folder, ":");
        char path[PATH_MAX];

        snprintf(path, sizeof(path), "%.*s/%s", (int)length, folder, file);
        handle = try_file(path, names, symbols);
        folder += length + (folder[length] == ':');
    }
    return handle;
}

void sx_stock_plugin_unload(void *handle)
{
    void (*stop)(void) = handle ? dlsym(handle, "fini") : NULL;

    if (stop)
        stop();
    if (handle)
        dlclose(handle);
}
