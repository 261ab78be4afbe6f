#ifndef SEXTANT_LINK_H
#define SEXTANT_LINK_H

#include <pthread.h>

#include "common/conf.h"
#include "common/json.h"

/* A plugin thread's connection to the daemon. Never use it under a slurmctld lock. */
struct sx_link_to_daemon {
    const char *owner; /* the plugin's name, for the log */
    struct sx_config config;
    int fd;
    bool failing;
};

/* Reads sextant.conf. A fault in it is logged, and the defaults stand in. */
void sx_link_init(struct sx_link_to_daemon *link, const char *owner);

/* Connects if need be. It trusts only root, Slurm's user and the daemon's user to answer. */
bool sx_link_open(struct sx_link_to_daemon *link);

/* Frees the request. The caller owns the answer. On failure it gives NULL, and logs once. */
json_object *sx_link_call(struct sx_link_to_daemon *link, json_object *request, double seconds);

void sx_link_close(struct sx_link_to_daemon *link);

/* Starts a thread that takes no signal, as slurmctld expects. False on failure. */
bool sx_link_spawn(pthread_t *thread, void *(*run)(void *), const char *name);

/* Waits on the condition, with its mutex held, until a time on sx_clock_steady(). */
void sx_link_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double until);

#endif
