#ifndef SEXTANT_ENGINE_HISTORY_REPLAY_H
#define SEXTANT_ENGINE_HISTORY_REPLAY_H

#include "common/strtab.h"
#include "engine/job_models.h"
#include "engine/waits.h"

/* Teaches the models of jobs and of waits the stored runs at a start. They learn their weights and
 * keep their score by predicting, so the latest runs are played again from their submission to
 * their end. Starts zeroed, but for the models. */
struct sx_history_replay {
    struct sx_job_models *models;
    struct sx_wait_model *waits;
    struct sx_replayed_run *runs; /* a ring */
    int count, oldest;
    struct sx_strtab partitions;
};

/* Runs come in about the order of their ends. Both return 0, or -1 (ENOMEM). */
int sx_history_replay_add(struct sx_history_replay *replay, const struct sx_run *run);

/* Call it in any case, as it also clears the replay. */
int sx_history_replay_finish(struct sx_history_replay *replay);

#endif
