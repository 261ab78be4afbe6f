#include "common/strtab.h"

#include <strings.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/hashtab.h"

/* Every lookup has its table at hand as `names`. */
#undef HASH_KEYCMP
#define HASH_KEYCMP(a, b, length)                                                                  \
    (names->any_case ? strncasecmp(a, b, length) : memcmp(a, b, length))

struct sx_strtab_entry {
    UT_hash_handle hh;
    int number;
    char text[];
};

static unsigned hash_of(const struct sx_strtab *names, const char *name, size_t length)
{
    unsigned hash;

    if (names->any_case)
        return (unsigned)sx_hash_name(SX_HASH_START, name);
    HASH_VALUE(name, length, hash);
    return hash;
}

int sx_strtab_find(const struct sx_strtab *names, const char *name)
{
    size_t length = strlen(name);
    unsigned hash = hash_of(names, name, length);
    struct sx_strtab_entry *found;

    HASH_FIND_BYHASHVALUE(hh, names->table, name, length, hash, found);
    return found ? found->number : -1;
}

int sx_strtab_add(struct sx_strtab *names, const char *name)
{
    int number = sx_strtab_find(names, name);

    if (number >= 0)
        return number;

    size_t length = strlen(name);
    struct sx_strtab_entry *entry = calloc(1, sizeof(*entry) + length + 1);

    if (!entry || !SX_PUSH(names->text, names->count)) {
        free(entry);
        return -1;
    }
    memcpy(entry->text, name, length + 1);
    entry->number = names->count - 1;
    names->text[entry->number] = entry->text;
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, names->table, entry->text, length, hash_of(names, name, length),
                                entry);
    if (!SX_HASHTAB_ADDED(entry)) {
        names->count--;
        free(entry);
        return -1;
    }
    return entry->number;
}

void sx_strtab_clear(struct sx_strtab *names)
{
    SX_HASHTAB_FREE(names->table, free);
    free(names->text);
    *names = (struct sx_strtab){.any_case = names->any_case};
}
