#ifndef SEXTANT_SHEET_H
#define SEXTANT_SHEET_H

#include <stdbool.h>

#include "common/stream.h"

/* Reads a table with named columns as people save or type it: gzipped or not, cut by commas,
 * semicolons, tabs, bars or spaces, with quotes, titles, comments, empty rows and repeated headers.
 * A name matches in any letter case, with or without its '_'. Other columns are passed over.
 * A row may have 1 MiB, and the header must be within the first 1,000 lines that are not empty. */
struct sx_sheet;

enum sx_sheet_need {
    SX_SHEET_FILLED,   /* every row has a value */
    SX_SHEET_PRESENT,  /* the column is there, but its cells may be empty */
    SX_SHEET_OPTIONAL, /* the column may be missing too */
};

struct sx_sheet_column {
    const char *name;
    enum sx_sheet_need need;
};

struct sx_sheet_form {
    const struct sx_sheet_column *columns; /* at least one of them is not optional */
    int count;
    long most_rows; /* or 0 for no limit */
    /* Called for each row. Returns 0, or -1 to end the reading; err then gets the place. */
    int (*take)(struct sx_sheet *row, void *context, struct sx_error *err);
};

/* "-" is stdin. Returns 0, or -1 with the file and the line in err, which is not NULL. */
int sx_sheet_read(const char *path, const struct sx_sheet_form *form, void *context,
                  struct sx_error *err);

/* The same, with no file named in err. */
int sx_sheet_read_stream(struct sx_stream *stream, const struct sx_sheet_form *form, void *context,
                         struct sx_error *err);

/* Cells of the row, by their place in the form. */

/* Trimmed, and "" if it is empty or the column is missing. It lasts until take() returns. */
const char *sx_sheet_text(const struct sx_sheet *row, int column);

/* These return 0 or -1. An empty cell, or a word such as NA, gives NaN unless the column must be
 * filled. */

/* Also with a decimal comma or groups of thousands. "1,234" is read as the file's other numbers
 * and its separator suggest, and refused if they do not. */
int sx_sheet_number(struct sx_sheet *row, int column, double low, double high, double *out,
                    struct sx_error *err);
int sx_sheet_whole(struct sx_sheet *row, int column, double low, double high, double *out,
                   struct sx_error *err);

/* From 0 to high: 0.5, 0,5, 1/2 or 50%. */
int sx_sheet_ratio(const struct sx_sheet *row, int column, double high, double *out,
                   struct sx_error *err);

/* 1 or 0: also true, false, yes or no. */
int sx_sheet_flag(const struct sx_sheet *row, int column, double *out, struct sx_error *err);

long sx_sheet_line(const struct sx_sheet *row);

#endif
