#include "plugins/spank/thread.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>

int sx_thread_start(void *(*run)(void *), void *context)
{
    sigset_t all, before;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    int code = pthread_create(&thread, NULL, run, context);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code == 0)
        pthread_detach(thread);
    return code == 0 ? 0 : -1;
}

bool sx_thread_await(sem_t *event, double deadline)
{
    struct timespec until = {(time_t)deadline, (long)(1e9 * fmod(deadline, 1))};

    while (sem_clockwait(event, CLOCK_MONOTONIC, &until) < 0)
        if (errno != EINTR)
            return false;
    return true;
}
