#ifndef SEXTANT_SIM_COMPARISON_H
#define SEXTANT_SIM_COMPARISON_H

#include "sim/scenario.h"

/* Runs a scenario with Sextant and without, on the same draws. */

enum sx_comparison_arm {
    SX_ARM_STOCK,
    SX_ARM_SEXTANT,
    /* How much stock Slurm differs from itself: see struct sx_scenario_variant. */
    SX_ARM_SHIFTED,
    SX_ARM_REVERSED,
    SX_ARM_COUNT
};

struct sx_comparison_options {
    int first_draw, draws;
    double budget_s; /* of counted work, for the searches of one cycle */
    bool all_cycles; /* skip none of the plugin's; see sx_sim_input.cycle_gap_s */
    bool loops;      /* see struct sx_scenario_variant */
    /* Runs the input, and returns the simulation for the caller to destroy, or NULL. With NULL
     * here, the input is run as it is. */
    struct sx_sim *(*run)(const struct sx_sim_input *input, enum sx_comparison_arm arm);
};

struct sx_comparison_result {
    struct sx_scenario_traits traits;
    /* Means over the draws, by arm. */
    double makespan_s[SX_ARM_COUNT][SX_SCENARIO_MAX_PIPELINES]; /* from a pipeline's submission */
    /* Of the other users' jobs that were pending while a pipeline was unfinished, under stock Slurm
     * or with Sextant. NaN if there were none. */
    double wait_s[SX_ARM_COUNT];
    int64_t cycles; /* of the engine, in all draws */
};

/* Returns 0, or -1 (ENOMEM). */
int sx_comparison_run(uint64_t seed, const struct sx_comparison_options *options,
                      struct sx_comparison_result *result);

/* The pipelines' summed makespans in this arm, over those under stock Slurm. */
double sx_comparison_ratio(const struct sx_comparison_result *result, enum sx_comparison_arm arm);

#endif
