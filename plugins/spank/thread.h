#ifndef SEXTANT_SPANK_THREAD_H
#define SEXTANT_SPANK_THREAD_H

#include <semaphore.h>
#include <stdbool.h>

/* For work that may block, in a process that must not. */

/* Starts a detached thread that takes none of the process's signals. Returns 0 or -1. */
int sx_thread_start(void *(*run)(void *), void *context);

/* Whether the event was posted by the deadline, which is on sx_clock_steady(). */
bool sx_thread_await(sem_t *event, double deadline);

#endif
