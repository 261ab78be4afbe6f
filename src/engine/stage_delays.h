#ifndef SEXTANT_ENGINE_STAGE_DELAYS_H
#define SEXTANT_ENGINE_STAGE_DELAYS_H

#include "engine/job_eta.h"
#include "pipeline/pipeline_problem.h"
#include "plan/forecast.h"

/* How much later than planned a pipeline's stages run, because of the queue. A plan knows only the
 * jobs that are there now, and has no wait for a job that Sextant cannot place. Each figure comes
 * in SX_WAIT_POINTS equally likely cases, from the best to the worst. */
struct sx_stage_delays {
    struct sx_stage_delay {
        /* From sx_stage_delays_prepare(). */
        bool placed;                   /* the plan chooses its nodes */
        bool waits_now;                /* then the wait replaces that of the plan */
        double wait_s[SX_WAIT_POINTS]; /* once it is ready */
        double waves; /* in which its tasks run, if the plan has them all at once */

        /* From sx_stage_delays_spread(). */
        struct sx_stage_span planned;
        double start_s[SX_WAIT_POINTS], end_s[SX_WAIT_POINTS];
    } * stages; /* as the problem's tasks number them */
    int stage_count;
    bool *running;                  /* by task */
    double planned_wait_s;          /* of the stages that the plan places, and that wait now */
    double stretch[SX_WAIT_POINTS]; /* of the time for which tasks wait for each other's CPUs */
    const char *reason;             /* why a wait is unknown, or NULL */
    bool waits;
    enum sx_wait_basis basis; /* if a stage waits now */
};

/* Both return 0, or -1 (ENOMEM). Clear the delays in either case. Only the first needs the engine.
 */
int sx_stage_delays_prepare(struct sx_stage_delays *delays, struct sx_engine *engine,
                            struct sx_room *room, const struct sx_pipeline_problem *input);
int sx_stage_delays_spread(struct sx_stage_delays *delays, const struct sx_problem *problem,
                           const struct sx_timed_schedule *schedule);

void sx_stage_delays_clear(struct sx_stage_delays *delays); /* accepts zeroed ones */

#endif
