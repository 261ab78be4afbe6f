#ifndef SEXTANT_ACCT_RECORD_H
#define SEXTANT_ACCT_RECORD_H

#include "acct/layout.h"

/* Turns one record of a table into a row. Starts zeroed, but for its layout. */
struct sx_recorder {
    struct sx_layout layout;
    struct sx_cells cells, spare;
    const struct sx_column *cut; /* a column of numbers that a table of fixed widths cut short */
};

enum sx_verdict {
    SX_RECORD_READ,
    SX_RECORD_BLANK,
    SX_RECORD_SHORT, /* it may go on in the next line */
    SX_RECORD_BAD,
};

/* The row points into the recorder. err says why a record is short or bad. */
enum sx_verdict sx_recorder_read(struct sx_recorder *recorder, const char *record,
                                 struct sx_row *row, struct sx_error *err);

/* Whether the last record, read or not, had a number where the job's id belongs. */
bool sx_recorder_saw_id(const struct sx_recorder *recorder);

void sx_recorder_clear(struct sx_recorder *recorder);

#endif
