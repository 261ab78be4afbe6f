#ifndef SEXTANT_COMMON_THREAD_POOL_H
#define SEXTANT_COMMON_THREAD_POOL_H

struct sx_error;

/* A fixed number of threads that run work in the order of its submission. Thread-safe. */
struct sx_thread_pool;

/* The submitter owns it. The pool does not touch it once run has been called. */
struct sx_thread_pool_work {
    void (*run)(void *context);
    void *context;
    struct sx_thread_pool_work *prev, *next;
};

/* The name, of up to 15 bytes, is what ps and debuggers show. niceness is added to the threads'
 * nice value. The caller owns the result. NULL on failure. */
struct sx_thread_pool *sx_thread_pool_create(int thread_count, const char *name, int niceness,
                                             struct sx_error *err);

void sx_thread_pool_submit(struct sx_thread_pool *pool, struct sx_thread_pool_work *work);

/* Drops the work that has not begun, and waits for the rest. Meanwhile it calls interrupt, unless
 * that is NULL, 50 times a second. Accepts a NULL pool. */
void sx_thread_pool_destroy(struct sx_thread_pool *pool, void (*interrupt)(void *context),
                            void *context);

#endif
