#ifndef SEXTANT_ADVICE_MESSAGE_H
#define SEXTANT_ADVICE_MESSAGE_H

#include "advice/ranking.h"

/* The advice that sbatch prints. */

#define SX_ADVICE_PREFIX "sextant: " /* of each line */

enum {
    SX_MAX_ADVICE_TEXT = 768
};

/* What apply mode does to the job. */
struct sx_advice_action {
    const struct sx_candidate *target; /* that it is sent to, or NULL for nothing */
    int exploration;                   /* this one's number, or 0 if it is none */
    int max_explorations;
};

/* Writes one or two lines, without a last line break. False if there is nothing to say. */
bool sx_advice_message(const struct sx_ranking *ranking, const struct sx_advice_action *action,
                       char text[SX_MAX_ADVICE_TEXT]);

#endif
