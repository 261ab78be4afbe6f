#ifndef SEXTANT_BALANCE_PENDING_SET_H
#define SEXTANT_BALANCE_PENDING_SET_H

#include <stdbool.h>
#include <stdint.h>

/* The items that no worker holds, in order of size. An item is its number in the user's list.
 * Searches give -1 if there is no such item. */
struct sx_pending_set {
    const float *sizes; /* by item; borrowed */
    int *order, *rank;  /* the items from the largest down, and each one's place there */
    uint64_t *bits;     /* by place */
    int count, free;
    int first, last; /* no free item lies outside these places */
};

/* Starts with no item in it. Returns 0, or -1 (ENOMEM). Clear the set in either case. */
int sx_pending_set_init(struct sx_pending_set *pending, const float *sizes, int count);
void sx_pending_set_clear(struct sx_pending_set *pending);

void sx_pending_set_add(struct sx_pending_set *pending, int item);
void sx_pending_set_remove(struct sx_pending_set *pending, int item);

/* The largest item of at most this size, and the smallest of more. */
int sx_pending_set_at_most(const struct sx_pending_set *pending, double size);
int sx_pending_set_above(const struct sx_pending_set *pending, double size);

/* The next item after this one, going down in size. */
int sx_pending_set_next(const struct sx_pending_set *pending, int item);

#endif
