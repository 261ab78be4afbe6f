#include "sextantd/purge.h"

#include "common/array.h"
#include "common/clock.h"
#include "store/gains.h"
#include "store/inputs.h"
#include "store/runs.h"
#include "store/stages.h"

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
    static int (*const purges[])(struct sx_store *, double, struct sx_error *) = {
        sx_store_purge_input_sizes, sx_store_purge_stages, sx_store_purge_gains};
    double cutoff = sx_purge_cutoff(daemon);
    int total =
        sx_store_purge_runs(daemon->store, cutoff, forget, sx_engine_model(daemon->engine), err);

    for (int i = 0; total >= 0 && i < SX_COUNT(purges); i++) {
        int deleted = purges[i](daemon->store, cutoff, err);

        total = deleted < 0 ? -1 : total + deleted;
    }
    return total;
}
