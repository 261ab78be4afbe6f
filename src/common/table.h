#ifndef SEXTANT_TABLE_H
#define SEXTANT_TABLE_H

/* uthash, set to report a failed insertion and not to exit. */
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#define SX_TABLE_ADDED(item) ((item)->hh.tbl != NULL)

/* Empties a table, passing each item to release. */
#define SX_TABLE_FREE(head, release)                                                               \
    do {                                                                                           \
        __typeof__(head) item_ = (head), next_;                                                    \
        HASH_CLEAR(hh, head);                                                                      \
        for (; item_; item_ = next_) {                                                             \
            next_ = item_->hh.next;                                                                \
            release(item_);                                                                        \
        }                                                                                          \
    } while (0)

/* Removes and releases each item for which keep, an expression in item, is false. */
#define SX_TABLE_SWEEP(head, item, keep, release)                                                  \
    do {                                                                                           \
        __typeof__(head) item, next_;                                                              \
        HASH_ITER (hh, head, item, next_) {                                                        \
            if (!(keep)) {                                                                         \
                HASH_DEL(head, item); /* NOLINT(clang-analyzer-unix.Malloc): it misreads uthash */ \
                release(item);                                                                     \
            }                                                                                      \
        }                                                                                          \
    } while (0)

#endif
