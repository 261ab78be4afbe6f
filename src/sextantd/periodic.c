#include "sextantd/periodic.h"

#include <unistd.h>

#include "common/clock.h"
#include "sextantd/purge.h"
#include "sextantd/quota.h"
#include "sextantd/startup.h"

/* Seconds. */
#define CHORE_GAP 60
#define AGEING_TIME 30  /* of each gap, at most */
#define REPAIR_GAP 3600 /* a failing disk must not be filled with copies */

/* In short steps, between which others have the lock for twice as long. */
static void age(struct sx_daemon *daemon)
{
    double deadline = sx_clock_steady() + AGEING_TIME;
    struct sx_error err;
    int deleted = 1;

    while (deleted > 0 && !daemon->stopping && sx_clock_steady() < deadline) {
        sx_daemon_lock(daemon);

        double began = sx_clock_steady();

        deleted = sx_purge_step(daemon, &err);
        pthread_mutex_unlock(&daemon->lock);
        usleep((useconds_t)(2e6 * (sx_clock_steady() - began)));
    }
    if (deleted < 0)
        sx_log("cannot age the history: %s", err.text);
}

static void do_chores(struct sx_daemon *daemon)
{
    struct sx_error err;

    for (int i = 0; sx_modules[i]; i++) {
        sx_daemon_lock(daemon);
        if (sx_modules[i]->periodic && sx_modules[i]->periodic(daemon, &err) < 0)
            sx_log("%s", err.text);
        pthread_mutex_unlock(&daemon->lock);
    }
    sx_quota_sweep(false);
    age(daemon);
}

/* Returns the seconds to wait before it is tried again. */
static double repair_if_damaged(struct sx_daemon *daemon)
{
    struct sx_error err;
    double gap = 1;

    sx_daemon_lock(daemon);
    if (sx_store_is_damaged(daemon->store)) {
        gap = sx_daemon_repair_store(daemon, &err) == 0 ? REPAIR_GAP : CHORE_GAP;
        if (gap == CHORE_GAP)
            sx_log("%s", err.text);
    }
    pthread_mutex_unlock(&daemon->lock);
    return gap;
}

void *sx_periodic_run(void *context)
{
    struct sx_daemon *daemon = context;

    for (double chores = 0, repair = 0; !daemon->stopping; usleep(100000)) {
        if (sx_clock_steady() >= repair)
            repair = repair_if_damaged(daemon) + sx_clock_steady();
        if (sx_clock_steady() >= chores) {
            chores = sx_clock_steady() + CHORE_GAP;
            do_chores(daemon);
        }
    }
    return NULL;
}
