#include "job/signature.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

#define MIN_SHARED_WORDS 0.6 /* of all the words of two versions of a script */

enum {
    WORDS = sizeof(struct sx_signature) / sizeof(uint32_t),
    WORD_DIGITS = 8
};

/* Word by word, but for those with a bit in may_differ. */
static bool names_match(const struct sx_signature *a, const struct sx_signature *b,
                        uint32_t may_differ)
{
    if (a->name_length != b->name_length)
        return false;
    for (uint32_t i = 0; i < a->name_length; i++)
        if (a->name[i] != b->name[i] && !(may_differ >> i & 1))
            return false;
    return true;
}

/* A sample's name may have any number of words. */
static bool names_match_without_data(const struct sx_signature *a, const struct sx_signature *b)
{
    for (uint32_t i = 0, j = 0;; i++, j++) {
        while (i < a->name_length && a->data >> i & 1)
            i++;
        while (j < b->name_length && b->data >> j & 1)
            j++;
        if (i == a->name_length || j == b->name_length)
            return i == a->name_length && j == b->name_length;
        if (a->name[i] != b->name[j])
            return false;
    }
}

/* Names go from the general to the particular, as aln_liver does. But the last word may also be a
 * step's, so nothing else may point to other work. */
static uint32_t last_word(const struct sx_signature *a, const struct sx_signature *b)
{
    uint32_t last = a->name_length > 1 ? 1U << (a->name_length - 1) : 0;

    return a->request == b->request && (a->numbers == b->numbers || a->passed & b->passed & last)
               ? last
               : 0;
}

static uint32_t words_that_may_differ(const struct sx_signature *a, const struct sx_signature *b)
{
    return ((a->data & b->data) | last_word(a, b)) & ~(a->selects | b->selects);
}

/* Programs may have been added or taken out, but none replaced. */
static bool is_edit(const struct sx_signature *a, const struct sx_signature *b)
{
    uint32_t only_a = 0, only_b = 0;
    int shared = 0, all = 0;

    for (int i = 0; i < SX_COUNT(a->programs); i++) {
        only_a |= a->programs[i] & ~b->programs[i];
        only_b |= b->programs[i] & ~a->programs[i];
    }
    for (int i = 0; i < SX_COUNT(a->words); i++) {
        shared += __builtin_popcount(a->words[i] & b->words[i]);
        all += __builtin_popcount(a->words[i] | b->words[i]);
    }
    return !(only_a && only_b) && shared >= MIN_SHARED_WORDS * all;
}

static bool are_comparable(const struct sx_signature *a, const struct sx_signature *b)
{
    return a->flags & b->flags & SX_SIGNATURE_KNOWN;
}

bool sx_signature_is_alike(const struct sx_signature *a, const struct sx_signature *b)
{
    if (!are_comparable(a, b))
        return false;
    if (a->commands == b->commands && a->arguments == b->arguments &&
        (names_match(a, b, words_that_may_differ(a, b)) || names_match_without_data(a, b)))
        return true;

    bool has_own_word = a->data != (1U << a->name_length) - 1;

    if (a->commands == b->commands)
        return names_match(a, b, 0);
    return (has_own_word ? names_match_without_data(a, b)
                         : a->name_length > 0 && names_match(a, b, 0)) &&
           is_edit(a, b);
}

/* The first in which two names differ, if they have others to share. It may be an id that does not
 * look random. */
static uint32_t first_other_word(const struct sx_signature *a, const struct sx_signature *b)
{
    for (uint32_t i = 0; a->name_length > 1 && i < a->name_length; i++)
        if (a->name[i] != b->name[i])
            return 1U << i;
    return 0;
}

bool sx_signature_is_sibling(const struct sx_signature *a, const struct sx_signature *b)
{
    if (a->outline != b->outline || a->request != b->request || !are_comparable(a, b) ||
        (a->flags | b->flags) & SX_SIGNATURE_STAGE)
        return false;

    uint32_t varying = (a->data & b->data) | (a->passed & b->passed) |
                       (a->numbers == b->numbers ? first_other_word(a, b) : 0);

    return names_match(a, b, varying & ~(a->selects | b->selects));
}

struct sx_signature_text sx_signature_encode(const struct sx_signature *signature)
{
    struct sx_signature_text encoded = {""};
    uint32_t words[WORDS];

    memcpy(words, signature, sizeof(words));
    for (size_t i = 0; signature->flags && i < WORDS; i++)
        snprintf(encoded.text + i * WORD_DIGITS, WORD_DIGITS + 1, "%08" PRIx32, words[i]);
    return encoded;
}

struct sx_signature sx_signature_decode(const char *text)
{
    struct sx_signature signature;
    uint32_t words[WORDS] = {0};
    bool fits = strlen(text) == 2 * sizeof(signature);

    for (size_t i = 0; fits && i < WORDS; i++) {
        char digits[WORD_DIGITS + 1] = "";

        memcpy(digits, text + i * WORD_DIGITS, WORD_DIGITS);
        words[i] = (uint32_t)strtoul(digits, NULL, 16);
    }
    memcpy(&signature, words, sizeof(signature));
    return signature.name_length <= SX_MAX_NAME_WORDS ? signature : (struct sx_signature){0};
}
