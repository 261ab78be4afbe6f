#ifndef SEXTANT_INPUTS_SHEET_H
#define SEXTANT_INPUTS_SHEET_H

#include "inputs/files.h"

/* A list of paths or a sample sheet, whose rows name files by paths from the folder or from the
 * sheet's own. Commas, semicolons, tabs or blanks separate the cells. */
struct sx_sheet {
    struct sx_sheet_row {
        const struct sx_file *file; /* the first that it names, or NULL */
        double bytes;               /* of them all, or NaN */
    } * rows;
    int count;
    int missing; /* rows that are not empty, and name no file */
};

/* Titles, comments and a header above the first row with a path are no rows. Returns false if the
 * file cannot be read. */
bool sx_sheet_read(struct sx_files *files, const char *folder, struct sx_file *file,
                   struct sx_sheet *sheet);

#endif
