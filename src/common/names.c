#include "common/names.h"

#include "common/array.h"
#include "common/table.h"

struct sx_name {
    UT_hash_handle hh;
    int number;
    char text[];
};

int sx_names_find(const struct sx_names *names, const char *name)
{
    struct sx_name *found;

    HASH_FIND_STR(names->table, name, found);
    return found ? found->number : -1;
}

int sx_names_add(struct sx_names *names, const char *name)
{
    int number = sx_names_find(names, name);

    if (number >= 0)
        return number;

    size_t length = strlen(name);
    struct sx_name *entry = calloc(1, sizeof(*entry) + length + 1);

    if (!entry || !SX_PUSH(names->text, names->count)) {
        free(entry);
        return -1;
    }
    memcpy(entry->text, name, length + 1);
    entry->number = names->count - 1;
    names->text[entry->number] = entry->text;
    HASH_ADD_KEYPTR(hh, names->table, entry->text, length, entry);
    if (!SX_TABLE_ADDED(entry)) {
        names->count--;
        free(entry);
        return -1;
    }
    return entry->number;
}

void sx_names_clear(struct sx_names *names)
{
    SX_TABLE_FREE(names->table, free);
    free(names->text);
    *names = (struct sx_names){0};
}
