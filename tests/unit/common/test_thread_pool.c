#include "test.h"

#include <semaphore.h>
#include <sys/resource.h>

#include "common/thread_pool.h"

static sem_t started, released;

static void block(void *runs)
{
    ++*(int *)runs;
    sem_post(&started);
    sem_wait(&released);
}

static void release(void *context)
{
    (void)context;
    sem_post(&released);
}

TEST(a_pool_runs_the_oldest_work_and_drops_the_rest_when_destroyed)
{
    struct sx_thread_pool *pool = sx_thread_pool_create(3, "test", 0, NULL);
    struct sx_thread_pool_work work[6];
    int runs[6] = {0};

    require(pool);
    sem_init(&started, 0, 0);
    sem_init(&released, 0, 0);
    for (int i = 0; i < 6; i++) {
        work[i] = (struct sx_thread_pool_work){.run = block, .context = &runs[i]};
        sx_thread_pool_submit(pool, &work[i]);
    }
    for (int i = 0; i < 3; i++)
        sem_wait(&started);
    sem_post(&released);
    sem_wait(&started);
    sx_thread_pool_destroy(pool, release, NULL);
    assert_memory_equal(runs, ((int[]){1, 1, 1, 1, 0, 0}), sizeof(runs));
}

static void read_nice_value(void *value)
{
    *(int *)value = getpriority(PRIO_PROCESS, 0);
    sem_post(&started);
}

TEST(only_the_threads_of_a_pool_are_made_nicer)
{
    int before = getpriority(PRIO_PROCESS, 0), in_pool = -100;
    struct sx_thread_pool *pool = sx_thread_pool_create(1, "test", 3, NULL);
    struct sx_thread_pool_work work = {.run = read_nice_value, .context = &in_pool};

    require(pool);
    sem_init(&started, 0, 0);
    sx_thread_pool_submit(pool, &work);
    sem_wait(&started);
    sx_thread_pool_destroy(pool, NULL, NULL);
    assert_int_equal(in_pool, SX_MIN(before + 3, 19));
    assert_int_equal(getpriority(PRIO_PROCESS, 0), before);
}
