#include "common/thread.h"

#include <errno.h>
#include <math.h>
#include <signal.h>

int sx_thread_create(pthread_t *thread, const char *name, void *(*run)(void *), void *context)
{
    sigset_t all, before;
    pthread_t created;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    int code = pthread_create(&created, NULL, run, context);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0) {
        errno = code;
        return -1;
    }
    pthread_setname_np(created, name);
    if (thread)
        *thread = created;
    else
        pthread_detach(created);
    return 0;
}

static struct timespec to_timespec(double seconds)
{
    return (struct timespec){(time_t)seconds, (long)(1e9 * fmod(seconds, 1))};
}

void sx_thread_wait_cond(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline)
{
    if (isinf(deadline)) {
        pthread_cond_wait(condition, mutex);
        return;
    }

    struct timespec until = to_timespec(deadline);

    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}

bool sx_thread_wait_sem(sem_t *semaphore, double deadline)
{
    struct timespec until = to_timespec(deadline);

    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &until) < 0)
        if (errno != EINTR)
            return false;
    return true;
}
