#include "common/strtab.h"

#include <strings.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/hashtab.h"

/* Every lookup has its table at hand as `strtab`. */
#undef HASH_KEYCMP
#define HASH_KEYCMP(a, b, length)                                                                  \
    (strtab->any_case ? strncasecmp(a, b, length) : memcmp(a, b, length))

struct sx_strtab_entry {
    UT_hash_handle hh;
    int number;
    char text[];
};

static unsigned hash_of(const struct sx_strtab *strtab, const char *name, size_t length)
{
    unsigned hash;

    if (strtab->any_case)
        return (unsigned)sx_hash_name(SX_HASH_START, name);
    HASH_VALUE(name, length, hash);
    return hash;
}

int sx_strtab_find(const struct sx_strtab *strtab, const char *name)
{
    size_t length = strlen(name);
    unsigned hash = hash_of(strtab, name, length);
    struct sx_strtab_entry *found;

    HASH_FIND_BYHASHVALUE(hh, strtab->table, name, length, hash, found);
    return found ? found->number : -1;
}

int sx_strtab_add(struct sx_strtab *strtab, const char *name)
{
    int number = sx_strtab_find(strtab, name);

    if (number >= 0)
        return number;

    size_t length = strlen(name);
    struct sx_strtab_entry *entry = calloc(1, sizeof(*entry) + length + 1);

    if (!entry || !SX_PUSH(strtab->text, strtab->count)) {
        free(entry);
        return -1;
    }
    memcpy(entry->text, name, length + 1);
    entry->number = strtab->count - 1;
    strtab->text[entry->number] = entry->text;
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, strtab->table, entry->text, length,
                                hash_of(strtab, name, length), entry);
    if (!SX_HASHTAB_ADDED(entry)) {
        strtab->count--;
        free(entry);
        return -1;
    }
    return entry->number;
}

void sx_strtab_clear(struct sx_strtab *strtab)
{
    SX_HASHTAB_FREE(strtab->table, free);
    free(strtab->text);
    *strtab = (struct sx_strtab){.any_case = strtab->any_case};
}

const char *sx_strtab_intern(struct sx_strtab *strtab, const char *name)
{
    int number = sx_strtab_add(strtab, name);

    return number < 0 ? NULL : strtab->text[number];
}
