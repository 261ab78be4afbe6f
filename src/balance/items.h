#ifndef SEXTANT_BALANCE_ITEMS_H
#define SEXTANT_BALANCE_ITEMS_H

#include <stdint.h>

#include "common/error.h"

/* The user's list: on each line a path, or a name, a tab and a size. Starts zeroed. */
struct sx_items {
    char *text; /* the names, one after another */
    struct sx_items_entry {
        uint32_t name, line;
        float size; /* NaN if the list gives none */
    } * list;
    int count;
};

/* "-" is stdin. Returns 0, or -1 with the file and the line in err. Clear the items either way. */
int sx_items_read(struct sx_items *items, const char *path, struct sx_error *err);
void sx_items_clear(struct sx_items *items);

static inline const char *sx_items_name(const struct sx_items *items, int item)
{
    return items->text + items->list[item].name;
}

/* As the list gives it, or else that of the file of this name, or else NaN. */
float sx_items_size(const struct sx_items *items, int item);

/* Keeps only the items first, first + step, first + 2 * step and so on. */
void sx_items_thin(struct sx_items *items, int first, int step);

#endif
