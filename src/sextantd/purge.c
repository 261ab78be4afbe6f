#include "sextantd/purge.h"

#include "common/clock.h"
#include "store/purge.h"

double sx_purge_cutoff(const struct sx_daemon *daemon)
{
    return sx_clock_wall() - 86400 * daemon->config.history_days;
}

/* The model keeps as many of a kind's latest samples as the database does. */
static void forget(void *model, int64_t uid, int64_t kind, int left)
{
    sx_model_forget(model, uid, kind, left);
}

int sx_purge_step(struct sx_daemon *daemon, struct sx_error *err)
{
    return sx_store_purge(daemon->store, sx_purge_cutoff(daemon), forget,
                          sx_engine_model(daemon->engine), err);
}
