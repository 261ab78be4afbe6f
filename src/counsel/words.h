#ifndef SEXTANT_WORDS_H
#define SEXTANT_WORDS_H

#include "counsel/asking.h"

/* A ruling in the words of sbatch's message. */

#define SX_ADVICE_PREFIX "sextant: " /* of each line */

enum {
    SX_ADVICE_TEXT = 512
};

/* What is done to the job. */
struct sx_steering {
    const struct sx_option *target; /* or NULL for nothing */
    int trial, trials;              /* this one's number, or 0 if it is none; and their bound */
};

/* Writes the options, with spaces between them. */
void sx_words_options(const struct sx_asking *asking, char text[SX_ADVICE_TEXT]);

/* Writes one or two lines, without a last line break. False if there is nothing to say. */
bool sx_words_message(const struct sx_ruling *ruling, const struct sx_steering *steering,
                      char text[SX_ADVICE_TEXT]);

#endif
