#ifndef SEXTANT_PILE_H
#define SEXTANT_PILE_H

#include <stdbool.h>
#include <stdint.h>

/* The items that nobody has, in order of size. An item is its number in the user's list.
 * Searches give -1 if there is no such item. */
struct sx_pile {
    const float *sizes; /* by item; borrowed */
    int *order, *rank;  /* the items from the largest down, and each one's place there */
    uint64_t *bits;     /* by place */
    int count, free;
    int first, last; /* no free item lies outside these places */
};

/* Starts with no item in it. Returns 0, or -1 (ENOMEM). Clear the pile in either case. */
int sx_pile_init(struct sx_pile *pile, const float *sizes, int count);
void sx_pile_clear(struct sx_pile *pile);

bool sx_pile_has(const struct sx_pile *pile, int item);
void sx_pile_add(struct sx_pile *pile, int item);
void sx_pile_remove(struct sx_pile *pile, int item);

/* The largest item of at most this size, and the smallest of more. */
int sx_pile_at_most(const struct sx_pile *pile, double size);
int sx_pile_above(const struct sx_pile *pile, double size);

/* The next item after this one, going down in size. */
int sx_pile_next(const struct sx_pile *pile, int item);

#endif
