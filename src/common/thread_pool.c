#include "common/thread_pool.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <utlist.h>

#include "common/clock.h"
#include "common/error.h"

#define INTERRUPT_INTERVAL_S 0.02

struct sx_thread_pool {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct sx_thread_pool_work *queue;
    bool stopping;
    int thread_count, niceness;
    pthread_t threads[];
};

/* NULL once the pool is stopping. */
static struct sx_thread_pool_work *take_work(struct sx_thread_pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    while (!pool->queue && !pool->stopping)
        pthread_cond_wait(&pool->changed, &pool->mutex);

    struct sx_thread_pool_work *work = pool->stopping ? NULL : pool->queue;

    if (work)
        DL_DELETE(pool->queue, work);
    pthread_mutex_unlock(&pool->mutex);
    return work;
}

static void *run_thread(void *context)
{
    struct sx_thread_pool *pool = context;

    /* On Linux each thread has a nice value of its own. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + pool->niceness);
    for (struct sx_thread_pool_work *work; (work = take_work(pool));)
        work->run(work->context);
    return NULL;
}

struct sx_thread_pool *sx_thread_pool_create(int thread_count, const char *name, int niceness,
                                             struct sx_error *err)
{
    struct sx_thread_pool *pool = malloc(sizeof(*pool) + thread_count * sizeof(pthread_t));

    if (!pool) {
        (void)sx_fail_memory(err);
        return NULL;
    }
    *pool = (struct sx_thread_pool){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER,
                                    .niceness = niceness};
    for (; pool->thread_count < thread_count; pool->thread_count++) {
        int cause = pthread_create(&pool->threads[pool->thread_count], NULL, run_thread, pool);

        if (cause != 0) {
            sx_thread_pool_destroy(pool, NULL, NULL);
            sx_error_set(err, cause, "cannot start a thread: %s", strerror(cause));
            return NULL;
        }
        pthread_setname_np(pool->threads[pool->thread_count], name);
    }
    return pool;
}

void sx_thread_pool_submit(struct sx_thread_pool *pool, struct sx_thread_pool_work *work)
{
    pthread_mutex_lock(&pool->mutex);
    DL_APPEND(pool->queue, work);
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
}

static bool join_soon(pthread_t thread)
{
    double until = sx_clock_wall() + INTERRUPT_INTERVAL_S;
    struct timespec deadline = {(time_t)until, (long)(1e9 * (until - floor(until)))};

    return pthread_timedjoin_np(thread, NULL, &deadline) != ETIMEDOUT;
}

void sx_thread_pool_destroy(struct sx_thread_pool *pool, void (*interrupt)(void *context),
                            void *context)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
    for (int i = 0; i < pool->thread_count; i++)
        while (!join_soon(pool->threads[i]))
            if (interrupt)
                interrupt(context);
    free(pool);
}
