#ifndef SEXTANT_PREDICT_KIND_HISTORY_H
#define SEXTANT_PREDICT_KIND_HISTORY_H

#include "common/hashtab.h"
#include "predict/fit_cache.h"

/* One kind's recent samples. */
struct sx_kind_history {
    UT_hash_handle hh;
    struct {
        int64_t uid, kind;
    } key;
    struct sx_sample *samples;         /* in the order in which they ended */
    struct sx_kind_cache_entry *entry; /* its cached fits, or NULL */
    long version;                      /* rises with each sample */
    int count;
    short slot;      /* among the contributors to the pooled effects, from 1; or 0 */
    bool multi_type; /* it has run on more than one type */
    bool name_only;  /* only its name is known, so two jobs of a variant may be different work */
};

/* All kinds' histories, with an LRU cache of their fits. Starts zeroed. */
struct sx_kind_histories {
    struct sx_kind_history *table;
    struct sx_kind_cache_entry *lru; /* the least recently used first */
    size_t bytes;                    /* of that cache */
    long fit_count;                  /* of all that were ever made */
};

void sx_kind_histories_clear(struct sx_kind_histories *all);

struct sx_kind_history *sx_kind_histories_find(const struct sx_kind_histories *all, int64_t uid,
                                               int64_t kind);

/* Adds the sample, and the kind if it is new. NULL means ENOMEM. */
struct sx_kind_history *sx_kind_histories_add(struct sx_kind_histories *all, int64_t uid,
                                              int64_t kind, struct sx_sample sample);

void sx_kind_histories_remove(struct sx_kind_histories *all, struct sx_kind_history *history);

/* Keeps so many of the latest samples: at least one, and no more than it has. */
void sx_kind_history_trim(struct sx_kind_history *history, int keep);

/* Whether so few samples came since that version that a new fit is not worth its time. */
bool sx_kind_history_is_current(const struct sx_kind_history *history, long version);

/* The kind's fits, recent enough for a task of this variant. They last until the next call. epoch
 * is that of the pooled effects. NULL means ENOMEM. */
struct sx_fit_cache *sx_kind_histories_fits(struct sx_kind_histories *all,
                                            struct sx_kind_history *history, int64_t exact_hash,
                                            const struct sx_fit_prior *prior, long epoch);

#endif
