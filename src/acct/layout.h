#ifndef SEXTANT_ACCT_LAYOUT_H
#define SEXTANT_ACCT_LAYOUT_H

#include "acct/columns.h"
#include "csv/cells.h"

enum {
    SX_MAX_COLUMNS = 256,
    SX_MAX_DELIMITER = 32
};

/* How a table of sacct's is laid out. */
struct sx_layout {
    int count; /* 0 until there is a layout */
    const struct sx_column *columns[SX_MAX_COLUMNS];
    char delimiter[SX_MAX_DELIMITER]; /* empty for a table of fixed widths */
    int starts[SX_MAX_COLUMNS];       /* of those */
    bool trailing;                    /* every row ends with the delimiter, as with sacct -p */
    bool quoted;                      /* a cell may be in CSV's quotes */
};

/* Whether the line is a header, with a delimiter or padded with spaces. If so, it sets the layout;
 * a padded one has no columns until sx_layout_rule() is given the line of dashes below it. */
bool sx_layout_header(struct sx_layout *layout, const char *line, struct sx_csv_cells *scratch);
bool sx_layout_rule(struct sx_layout *layout, const char *header, const char *line,
                    struct sx_csv_cells *scratch);

/* The layout of a table that has no header, from a list of its fields and its first row.
 * Returns 0 or -1. */
int sx_layout_fields(struct sx_layout *layout, const char *fields, const char *line,
                     struct sx_csv_cells *scratch, struct sx_error *err);

#endif
