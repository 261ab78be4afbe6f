#include <stddef.h>

#include "plugins/loader/loader.h"

const char plugin_name[] = "Sextant's wrapper around the backfill scheduler";
const char plugin_type[] = "sched/backfill";

int init(void);
void fini(void);
int sched_p_reconfig(void);

static void *real;

/* If this fails, Slurm goes on through PluginDir, and finds the stock plugin by itself. */
int init(void)
{
    return (real = sx_loader_open("sched_backfill.so")) ? 0 : -1;
}

void fini(void)
{
    sx_loader_close(real);
    real = NULL;
}

int sched_p_reconfig(void)
{
    int (*reconfigure)(void) = sx_loader_find(real, __func__);

    return reconfigure ? reconfigure() : 0;
}
