#ifndef SEXTANT_BALANCE_PARTITIONER_H
#define SEXTANT_BALANCE_PARTITIONER_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* Cuts lines into data partitions by the hash of a key, so that the lines of one key stay together
 * and in their order. Its memory does not grow with the input. */

enum {
    SX_MAX_PARTS = 10000
};

struct sx_partitioner_opts {
    const char *folder;
    char *const *inputs; /* up to NULL; "-" is stdin */
    int workers, count;
    int field;      /* of the key, from 1 */
    char separator; /* 0 for a tab that the user has not asked for; a space is any run of blanks */
    bool header;    /* each input's first line is one, and so is each partition's */
    bool force;
};

struct sx_part_file {
    char *path;
    int64_t bytes, records; /* with no record, there is no file */
    char *key;              /* that is too heavy to balance, or NULL */
    int64_t key_bytes;
};

/* Fills in count parts, which start zeroed, and writes their list to FOLDER/items.txt. Returns 0,
 * or -1 with nothing written. The caller frees each part's text in either case. */
int sx_partitioner_run(const struct sx_partitioner_opts *opts, struct sx_part_file *parts,
                       struct sx_error *err);

#endif
