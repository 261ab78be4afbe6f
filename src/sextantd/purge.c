#include "sextantd/purge.h"

#include "common/clock.h"
#include "store/purge.h"

double sx_purge_cutoff(const struct sx_daemon *daemon)
{
    return sx_clock_wall() - 86400 * daemon->config.history_days;
}

/* The models keep as many of a kind's latest samples as the database does. */
static void forget(void *engine, int64_t uid, int64_t kind, int left)
{
    sx_engine_forget(engine, uid, kind, left);
}

int sx_purge_step(struct sx_daemon *daemon, struct sx_error *err)
{
    return sx_store_purge(daemon->store, sx_purge_cutoff(daemon), forget, daemon->engine, err);
}
