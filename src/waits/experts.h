#ifndef SEXTANT_WAITS_EXPERTS_H
#define SEXTANT_WAITS_EXPERTS_H

#include "waits/mixture.h"
#include "waits/queue.h"

/* Several guesses at how much longer a pending job will wait, and the features by which the mixture
 * weighs them. */

/* A job is in three queues. Partitions may share nodes, and a user's jobs may wait only for each
 * other, under a limit or by fair share. Which of the three holds it up is learned. */
enum sx_queue_level {
    SX_QUEUE_MACHINE,
    SX_QUEUE_PARTITION,
    SX_QUEUE_USER, /* in that partition */
    SX_QUEUE_LEVELS
};

/* A job and its queues, which have been played. */
struct sx_wait_situation {
    const struct sx_queue *queues[SX_QUEUE_LEVELS];
    const struct sx_queued_job *job[SX_QUEUE_LEVELS];
    const struct sx_queued_job *previous; /* its user's pending job before it, or NULL */
    struct sx_recent_waits like, same;    /* of anyone's like requests, and its user's equal ones */
    double gap_s;                         /* from its user's last job to this one */
    double no_room_s;                     /* for so long, no node that it may use has room */
    double now;
};

/* What a guess rests on. */
enum sx_wait_basis {
    SX_WAIT_BY_QUEUE,    /* the running and pending jobs */
    SX_WAIT_BY_OWN_JOBS, /* its user's */
    SX_WAIT_BY_RECENT,   /* recent waits */
    SX_WAIT_BASES
};

extern const float sx_wait_first_weights[SX_MIXTURE_EXPERTS];
extern const enum sx_wait_basis sx_wait_expert_bases[SX_MIXTURE_EXPERTS];

struct sx_mixture_input sx_wait_experts_ask(const struct sx_wait_situation *situation);

/* To and from the scale that the mixture works on, which is logarithmic above some seconds. */
float sx_wait_to_value(double seconds);
double sx_wait_from_value(double value);

#endif
