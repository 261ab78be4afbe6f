#ifndef SEXTANT_JOB_VARYING_TEXT_H
#define SEXTANT_JOB_VARYING_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* The parts of a job's text that change from run to run: numbers, dates and random ids. A text ends
 * at end, and need not end with a zero. */

enum {
    SX_UUID_LENGTH = 36
};

bool sx_is_uuid_at(const char *text, const char *end);

/* Whether the text has a UUID, or a word that ends in 8 or more random hexadecimal digits. */
bool sx_has_random_id(const char *text, const char *end);

enum sx_ignored_text {
    SX_IGNORE_NOTHING,
    SX_IGNORE_FIGURES, /* numbers and dates */
    SX_IGNORE_FIGURES_AND_IDS,
};

/* Adds the text to a hash. Keys that are stored depend on it, so it must never change. */
uint64_t sx_hash_ignoring(uint64_t hash, const char *text, const char *end,
                          enum sx_ignored_text ignored);

#endif
