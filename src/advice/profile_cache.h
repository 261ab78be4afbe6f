#ifndef SEXTANT_ADVICE_PROFILE_CACHE_H
#define SEXTANT_ADVICE_PROFILE_CACHE_H

#include "advice/kind_profile.h"

enum {
    SX_MAX_UNPACKED_PROFILES = 1000 /* after an addition */
};

/* The profiles that slurmctld holds. A large site has tens of thousands, so all are compressed, and
 * those that jobs needed last are also kept unpacked. Not thread-safe. Starts zeroed. */
struct sx_profile_cache {
    struct sx_profile_entry *kinds,
        *works;                        /* without an exact hash and with one; the oldest first */
    struct sx_profile_entry *unpacked; /* a list, the least recently used first */
    int unpacked_count;
    size_t bytes;              /* of the compressed ones */
    struct sx_strtab type_ids; /* that the profiles may name, and point into */
};

/* From what the daemon has sent. It takes a while, and so is apart from adding. NULL on failure. */
struct sx_profile_entry *sx_profile_entry_create(const json_object *object);

/* Takes over the entry, which may be NULL. The oldest make room for it. */
void sx_profile_cache_add(struct sx_profile_cache *cache, struct sx_profile_entry *entry);

void sx_profile_cache_forget(struct sx_profile_cache *cache, int64_t uid, int64_t kind);

/* The profile, which lasts until the next call of either function above; or NULL. */
struct sx_kind_profile *sx_profile_cache_find(struct sx_profile_cache *cache,
                                              struct sx_profile_key key);

#endif
