#ifndef SEXTANT_TEST_SIM_BUSY_ETA_H
#define SEXTANT_TEST_SIM_BUSY_ETA_H

#include <stdbool.h>
#include <stdint.h>

/* `contrib/bench busy` in the simulator: a pipeline on 12 slots, beside another user's jobs of 4 to
 * 12 s that arrive at random. Its eta is asked in the first cycle after its submission. */
struct busy_case {
    uint64_t seed; /* it also picks the pipeline: a chain, a fork-join or a map-reduce */
    double load;   /* of the other user, up to 1 */
    bool fair_share;
};

/* Seconds from the submission. All are NaN on failure. */
struct busy_result {
    double p50_s, p90_s, real_s;
};

struct busy_result busy_run(struct busy_case chosen);

#endif
