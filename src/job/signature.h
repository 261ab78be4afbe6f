#ifndef SEXTANT_JOB_SIGNATURE_H
#define SEXTANT_JOB_SIGNATURE_H

#include <stdbool.h>
#include <stdint.h>

/* What is compared to tell whether two jobs are alike. It holds hashes, and none of their text. */

enum {
    SX_MAX_NAME_WORDS = 8
};

enum {
    SX_SIGNATURE_KNOWN = 1, /* without it, a job is like no other */
    SX_SIGNATURE_STAGE = 2, /* it is an array, or has a dependency */
};

/* It is stored, as 32-bit words. One of another size is read as not known. */
struct sx_signature {
    uint32_t flags;
    uint32_t name[SX_MAX_NAME_WORDS], name_length; /* the words of its name */
    /* Bits for those words: it names data, as part of a file's name does; the job is given it; it
     * chooses what runs. */
    uint32_t data, passed, selects;
    /* The commands that do work, and the script's arguments, without data and the name's words. */
    uint32_t commands, arguments;
    uint32_t outline; /* both, with only their programs and options */
    uint32_t request; /* its CPUs and generic resources */
    uint32_t numbers; /* those that stand alone as values, such as a count of steps */
    uint32_t programs[4], words[16]; /* Bloom filters of those in the commands */
};

/* Whether the two jobs do the same sort of work. */
bool sx_signature_is_alike(const struct sx_signature *a, const struct sx_signature *b);

/* Whether they differ only in the values that they give to the same programs, or in one word of
 * their names. These may be samples or modes, which only their number tells apart. */
bool sx_signature_is_sibling(const struct sx_signature *a, const struct sx_signature *b);

struct sx_signature_text {
    char text[2 * sizeof(struct sx_signature) + 1];
};
struct sx_signature_text sx_signature_encode(const struct sx_signature *signature);
struct sx_signature sx_signature_decode(const char *text);

#endif
