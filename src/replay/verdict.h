#ifndef SEXTANT_REPLAY_VERDICT_H
#define SEXTANT_REPLAY_VERDICT_H

#include "replay/gain.h"

/* The answer to "is Sextant worth it here?". doc/replay.md has the thresholds. */

enum sx_verdict_level {
    SX_VERDICT_UNKNOWN, /* the log cannot tell */
    SX_VERDICT_LITTLE,
    SX_VERDICT_POSSIBLE, /* only if inputs' sizes foretell run times */
    SX_VERDICT_GAIN,
};

struct sx_verdict {
    enum sx_verdict_level planning;
    char text[1024]; /* a few sentences, on planning, on advice and on predictions */
};

struct sx_verdict sx_verdict_of(const struct sx_replay_summary *summary,
                                const struct sx_replay_gain *gain);

#endif
