#ifndef SEXTANT_JOB_INPUT_SET_H
#define SEXTANT_JOB_INPUT_SET_H

#include <stdint.h>

#include "job/input_sizes.h"

/* All that is known of a job's inputs, and the text in which it goes from sbatch to the daemon.
 * SIZES is the text of job/input_sizes.h, and the lines are, each optional:
 *   SIZES                      those of --sextant-input; only as the first line
 *   Sexact rough               the signature, in hexadecimal, as ids and keys are; only as the next
 *   Fid flags SIZES path       a candidate; 1 is for inherited, and 2 for a sum
 *   Tfirst tasks               the job's array
 *   Pkey first corresponding   a job that it depends on
 * sbatch writes the first three, and job_submit adds the others. */

struct sx_kind;

enum {
    SX_MAX_FOUND_INPUTS = 6,
    SX_MAX_INPUT_CANDIDATES = 9, /* with those of its parents */
    SX_MAX_INPUT_PARENTS = 100,
    SX_MAX_INPUT_PATH = 200,
};

/* One thing that each task may read, such as the file in its program's second argument. */
struct sx_input_candidate {
    uint32_t id;    /* the same in each submission of a script; never 0 */
    bool inherited; /* it is a parent's input */
    bool is_sum;    /* of several candidates */
    struct sx_input_sizes sizes;
    char path[SX_MAX_INPUT_PATH]; /* the end of one task's, to show */
};

/* Hashes of the sizes of all files that were found. Both are 0 with none. */
struct sx_input_signature {
    int64_t exact; /* of each task's, to about 1% */
    int64_t rough; /* of the largest at each place in the script, to a power of two */
};

struct sx_input_set {
    struct sx_input_sizes stated;          /* with no items if the user named none */
    struct sx_input_candidate *candidates; /* the likeliest first */
    int count;
    struct sx_input_signature signature;

    int first, tasks; /* its array's first index and its length, which is 0 for a plain job */
    struct sx_input_parent {
        int64_t key; /* of its own set */
        int first;
        bool corresponding; /* the dependency is aftercorr */
    } * parents;
    int parent_count;
};

/* Without the array and the parents. Candidates that would pass SX_INPUT_SIZES_MAX_TEXT are left
 * out. The caller frees the result. NULL means ENOMEM, or E2BIG for the stated sizes. */
char *sx_input_set_encode(struct sx_input_set *set);

/* Returns 0, or -1 (EINVAL, ENOMEM). Clear the set in either case. */
int sx_input_set_decode(const char *text, struct sx_input_set *set);
void sx_input_set_clear(struct sx_input_set *set);

/* The signature alone, of a text that may be NULL. */
struct sx_input_signature sx_input_set_signature(const char *text);

/* Makes the exact hash and the work hash tell inputs of other sizes apart, and the form those of
 * another magnitude. Call it once the kind has been resolved. */
void sx_input_set_sign(struct sx_kind *kind, struct sx_input_signature signature);

/* Adds a parent's inputs to a job's, whose own may not exist yet. Task goes with task if the arrays
 * correspond or are equally long; otherwise each task gets the sum. So do parents that are alike.
 * Returns 0, or -1 (ENOMEM). */
int sx_input_set_inherit(struct sx_input_set *set, const struct sx_input_parent *parent,
                         const struct sx_input_set *inputs);

#endif
