#include "plugins/sched/newcomers.h"

#include "common/clock.h"
#include "plugins/common/daemon_conn.h"
#include "plugins/sched/agent.h"
#include "plugins/sched/apply.h"

#define REST 20 /* times as long as it has held the lock */

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    bool running, stopping, announced;
} state = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void *run(void *unused)
{
    const slurmctld_lock_t job_lock = {.job = WRITE_LOCK};
    double rested = 0;

    pthread_mutex_lock(&state.mutex);
    while (!state.stopping) {
        if (!state.announced) {
            pthread_cond_wait(&state.changed, &state.mutex);
            continue;
        }
        if (sx_clock_steady() < rested) {
            sx_link_wait(&state.changed, &state.mutex, rested);
            continue;
        }
        state.announced = false;
        pthread_mutex_unlock(&state.mutex);
        lock_slurmctld(job_lock);

        double began = sx_clock_steady();

        sx_helm_release();
        unlock_slurmctld(job_lock);
        sx_agent_wake(0);
        pthread_mutex_lock(&state.mutex);
        rested = began + REST * (sx_clock_steady() - began);
    }
    pthread_mutex_unlock(&state.mutex);
    return unused;
}

void sx_newcomers_start(void)
{
    state.stopping = false;
    state.running = sx_link_spawn(&state.thread, run, "sextant-release");
}

static void set_flag(bool *flag)
{
    pthread_mutex_lock(&state.mutex);
    *flag = true;
    pthread_cond_signal(&state.changed);
    pthread_mutex_unlock(&state.mutex);
}

void sx_newcomers_stop(void)
{
    set_flag(&state.stopping);
    if (state.running)
        pthread_join(state.thread, NULL);
    state.running = false;
}

void sx_newcomers_announce(void)
{
    set_flag(&state.announced);
}
