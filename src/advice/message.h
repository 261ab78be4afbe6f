#ifndef SEXTANT_ADVICE_MESSAGE_H
#define SEXTANT_ADVICE_MESSAGE_H

#include "advice/suggestion.h"

/* A ruling in the words of sbatch's message. */

#define SX_ADVICE_PREFIX "sextant: " /* of each line */

enum {
    SX_MAX_ADVICE_TEXT = 512
};

/* What is done to the job. */
struct sx_advice_action {
    const struct sx_candidate *target; /* or NULL for nothing */
    int exploration, max_explorations; /* this one's number, or 0 if it is none; and their bound */
};

/* Writes the options, with spaces between them. */
void sx_suggestion_format(const struct sx_suggestion *suggestion, char text[SX_MAX_ADVICE_TEXT]);

/* Writes one or two lines, without a last line break. False if there is nothing to say. */
bool sx_advice_message(const struct sx_ranking *ranking, const struct sx_advice_action *action,
                       char text[SX_MAX_ADVICE_TEXT]);

#endif
