#ifndef SEXTANT_CSV_CELLS_H
#define SEXTANT_CSV_CELLS_H

#include <stdbool.h>
#include <stddef.h>

/* One record of a table, cut into cells. Starts zeroed, and can be reused. */
struct sx_csv_cells {
    char **cell;
    int count;
    char *text; /* what the cells point into */
    size_t size;
};

enum {
    SX_CSV_MAX_COLUMNS = 256
};

/* The columns of a table of fixed widths. */
struct sx_csv_fixed_columns {
    int start[SX_CSV_MAX_COLUMNS]; /* in bytes */
    int count;
};

/* These return 0, or -1 (ENOMEM). */

/* Cuts at every delimiter, which is not empty. The cells keep the positions that they had in the
 * record. */
int sx_csv_split_plain(struct sx_csv_cells *cells, const char *record, const char *delimiter);

/* Cuts as CSV does, with quotes. Fails with EINVAL if they are misplaced, and with EAGAIN if one is
 * still open. */
int sx_csv_split_quoted(struct sx_csv_cells *cells, const char *record, char delimiter);

/* Cuts at columns, and trims the cells. */
int sx_csv_split_fixed(struct sx_csv_cells *cells, const char *record,
                       const struct sx_csv_fixed_columns *columns);

void sx_csv_cells_clear(struct sx_csv_cells *cells);

/* Takes the spaces off both ends, in place. */
char *sx_csv_trim(char *text);

#endif
