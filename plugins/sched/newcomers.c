#include "plugins/sched/newcomers.h"

#include "plugins/common/link.h"
#include "plugins/sched/agent.h"
#include "plugins/sched/helm.h"

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    bool running, stopping, announced;
} state = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void *run(void *unused)
{
    const slurmctld_lock_t job_lock = {.job = WRITE_LOCK};

    pthread_mutex_lock(&state.mutex);
    while (!state.stopping) {
        if (!state.announced) {
            pthread_cond_wait(&state.changed, &state.mutex);
            continue;
        }
        state.announced = false;
        pthread_mutex_unlock(&state.mutex);
        lock_slurmctld(job_lock);
        sx_helm_release();
        unlock_slurmctld(job_lock);
        sx_agent_wake(0);
        pthread_mutex_lock(&state.mutex);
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
