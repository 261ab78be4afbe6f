#ifndef SEXTANT_WORDS_H
#define SEXTANT_WORDS_H

#include "counsel/ruling.h"

/* A ruling in the words of sbatch's message. */

enum {
    SX_ADVICE_TEXT = 512
};

/* What is done to the job. */
struct sx_steering {
    const struct sx_option *target; /* or NULL for nothing */
    int trial, trials;              /* this one's number, or 0 if it is none; and their bound */
    bool planned;                   /* the planner places its tasks, so it needs no constraint */
};

/* What to ask for. A figure is NaN if it is unknown. */
struct sx_asking {
    char place[160]; /* the option that binds the job to its best type, or empty */
    double time, memory;
};

/* A job that is not bound to its best type gets the limits of the slowest that it may use. */
struct sx_asking sx_words_asking(const struct sx_ruling *ruling, bool bind);

/* Writes the options, with spaces between them. */
void sx_words_options(const struct sx_asking *asking, char text[SX_ADVICE_TEXT]);

/* Writes one or two lines, without a last line break. False if there is nothing to say. */
bool sx_words_message(const struct sx_ruling *ruling, const struct sx_steering *steering,
                      char text[SX_ADVICE_TEXT]);

#endif
