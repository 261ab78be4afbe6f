#ifndef SEXTANT_COLUMNS_H
#define SEXTANT_COLUMNS_H

#include <stddef.h>

#include "acct/accounts.h"

/* sacct's fields, and how each goes into a row. */

enum sx_form {
    SX_FORM_IGNORED,
    SX_FORM_WORD,  /* text that never holds a delimiter */
    SX_FORM_LIST,  /* text that may hold commas */
    SX_FORM_PROSE, /* a user's text, which may hold anything */
    SX_FORM_ID,
    SX_FORM_RAW_ID,
    SX_FORM_STATE,
    SX_FORM_COUNT,
    SX_FORM_MINUTES,
    SX_FORM_DURATION,
    SX_FORM_DATE,
    SX_FORM_END,
    SX_FORM_BYTES,
    SX_FORM_MEMORY,
    SX_FORM_GRES,
    SX_FORM_ASKED_TRES,
    SX_FORM_GIVEN_TRES,
    SX_FORM_TOTAL_IN,
    SX_FORM_TOTAL_OUT,
    SX_FORM_MOST_IN,
    SX_FORM_OTHER_TRES,
};

struct sx_column {
    const char *name;
    enum sx_form form;
    size_t offset; /* of the member of struct sx_row that takes it; 0 if none does */
    bool optional; /* it only adds to the others, so doubt about it refuses no row */
};

/* What to ask sacct for. */
extern const char sx_columns_wanted[];

/* The field of that name, in any case and with any %WIDTH; or NULL. */
const struct sx_column *sx_column_named(const char *name);

/* The length of the longest field name at the start of text, or 0. */
size_t sx_column_prefix(const char *text);

/* Whether a value of the column can have this delimiter inside. */
bool sx_column_may_hold(const struct sx_column *column, const char *delimiter);

/* Puts a value into the row, which then points into it. An id loses its step. False if the value
 * is not of the column's form. */
bool sx_column_read(const struct sx_column *column, char *value, struct sx_row *row);

/* Takes one item of a list of resources: "mem", "gres/gpu:a100" and so on. */
struct sx_resources {
    double cpu, memory, nodes, gpus, typed_gpus, gpu_use, gpu_memory, disk;
    char gpu_type[SX_GPU_TYPE];
};
struct sx_resources sx_resources_blank(void);
double *sx_resources_slot(struct sx_resources *resources, const char *name, size_t length);

/* Puts a list of resources into the row, as the column of that form. */
void sx_resources_apply(const struct sx_resources *resources, enum sx_form form,
                        struct sx_row *row);

#endif
