#ifndef SEXTANT_REPLAY_PIPELINE_SIM_H
#define SEXTANT_REPLAY_PIPELINE_SIM_H

#include "replay/node_families.h"

/* Simulates one of a log's pipelines as an array, alone in the room that it had. doc/replay.md
 * gives the method. */

enum sx_pipeline_sim_arm {
    SX_PIPELINE_STOCK,
    SX_PIPELINE_BY_HISTORY, /* Sextant, taught the earlier runs of the kind */
    SX_PIPELINE_BY_SIZES,   /* and told inputs' sizes that are in proportion to the work */
    SX_PIPELINE_ARM_COUNT
};

/* Gives the time from its submission to its end, for each arm. Returns 0, or -1 (ENOMEM). */
int sx_pipeline_sim_run(const struct sx_job_log *log, const struct sx_node_families *families,
                        const struct sx_logged_pipeline *pipeline, uint64_t seed,
                        double makespan_s[SX_PIPELINE_ARM_COUNT]);

#endif
