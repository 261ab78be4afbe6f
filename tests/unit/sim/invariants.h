#ifndef SEXTANT_TEST_SIM_INVARIANTS_H
#define SEXTANT_TEST_SIM_INVARIANTS_H

#include "sim/sim.h"

/* Runs a simulation, and fails the test if a node is overcommitted, if a dependency, a throttle,
 * a limit or a maintenance window is broken, or if a task never ends. It judges by the events
 * alone. The caller destroys the result, and must not run it again. */
struct sx_sim *run_checked(const struct sx_sim_input *input);

#endif
