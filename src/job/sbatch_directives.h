#ifndef SEXTANT_JOB_SBATCH_DIRECTIVES_H
#define SEXTANT_JOB_SBATCH_DIRECTIVES_H

#include "common/error.h"
#include "common/strtab.h"

/* The options that sbatch takes from a script's #SBATCH, #PBS and #BSUB lines, and from its
 * variables. An option goes by its long name. */

enum {
    SX_MAX_SBATCH_OPTIONS = 128
};

struct sx_sbatch_value {
    const char *text; /* NULL if the option is not given; empty if it has no value */
    int line;         /* 0 if it comes from the variable */
    const char *variable;
};

/* Starts zeroed. */
struct sx_sbatch_directives {
    struct sx_sbatch_value values[SX_MAX_SBATCH_OPTIONS];
    bool restricted; /* an option chooses among nodes in a way that a request cannot say */
    struct sx_sbatch_value unknown; /* the first long option that only a plugin could know */
    struct sx_strtab strings;       /* what the values point into, or else the environment */
};

/* environment ends with NULL. Returns 0, or -1 where sbatch would refuse, with the line in err.
 * Clear the result in either case. */
int sx_sbatch_directives_read(struct sx_sbatch_directives *found, const char *path,
                              const char *script, char *const *environment, struct sx_error *err);
void sx_sbatch_directives_clear(struct sx_sbatch_directives *found);

struct sx_sbatch_value sx_sbatch_directives_get(const struct sx_sbatch_directives *found,
                                                const char *name);

/* For foreign_directives.c. */

struct sx_directive_words {
    struct sx_sbatch_value *items;
    int count;
};

/* Takes a copy of the value. Returns 0, or -1 (ENOMEM). */
int sx_sbatch_directives_set(struct sx_sbatch_directives *found, const char *name, int line,
                             const char *format, ...) __attribute__((format(printf, 4, 5)));

/* They translate the words of all such lines, and return 0, or -1 (ENOMEM). */
int sx_sbatch_directives_from_pbs(struct sx_sbatch_directives *found,
                                  struct sx_directive_words words);
int sx_sbatch_directives_from_lsf(struct sx_sbatch_directives *found,
                                  struct sx_directive_words words);

#endif
