#ifndef SEXTANT_ENGINE_JOB_ETA_H
#define SEXTANT_ENGINE_JOB_ETA_H

#include "engine/room.h"
#include "waits/model.h"

/* When a job that is in no pipeline will start and end. */

/* Seconds since the epoch; NaN where it is unknown, and for the start of what has started. */
struct sx_eta_times {
    double start_p50, start_p90, end_p50, end_p90;
};

#define SX_ETA_UNKNOWN ((struct sx_eta_times){NAN, NAN, NAN, NAN})

struct sx_job_eta {
    struct sx_eta_times times;
    const char *reason; /* why the end is unknown, as a static phrase; or NULL */
    bool waits;
    enum sx_wait_basis wait_basis; /* if it waits */
    const char *runtime_basis;     /* of a lone job, by its name in JSON; or NULL */
};

/* Whether a pipeline is one plain job that depends on no other, and has no input sizes. */
bool sx_pipeline_is_lone_job(const struct sx_pipeline *pipeline);

/* The wait of a pending job of the snapshot, were it ready now. Returns NULL, or why it is unknown.
 */
const char *sx_job_wait(struct sx_engine *engine, struct sx_room *room, const struct sx_job *job,
                        struct sx_wait *wait);

/* For such a job of the latest snapshot. */
struct sx_job_eta sx_job_eta_of(struct sx_engine *engine, struct sx_room *room,
                                const struct sx_job *job);

/* For a pending job that the snapshot has left out, as it has own_ahead of its user's before it,
 * and own_count in all. Only the job's request, name and state are read, and in_pipeline for an
 * array. */
struct sx_job_eta sx_job_eta_of_unlisted(struct sx_engine *engine, const struct sx_job *job,
                                         int own_ahead, int own_count);

#endif
