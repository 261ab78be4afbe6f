#include "balance/pending_set.h"

#include <stdlib.h>

#include "common/array.h"

static int by_size(const void *left, const void *right, void *context)
{
    const float *sizes = context;
    int a = *(const int *)left, b = *(const int *)right;

    return sizes[a] != sizes[b] ? (sizes[a] < sizes[b] ? 1 : -1) : a - b;
}

int sx_pending_set_init(struct sx_pending_set *pile, const float *sizes, int count)
{
    *pile = (struct sx_pending_set){sizes, .count = count, .first = count, .last = -1};
    if (!SX_NEW(pile->order, count) || !SX_NEW(pile->rank, count) ||
        !SX_NEW(pile->bits, count / 64 + 1))
        return -1;
    for (int item = 0; item < count; item++)
        pile->order[item] = item;
    qsort_r(pile->order, count, sizeof(*pile->order), by_size, (void *)sizes);
    for (int place = 0; place < count; place++)
        pile->rank[pile->order[place]] = place;
    return 0;
}

void sx_pending_set_clear(struct sx_pending_set *pile)
{
    free(pile->order);
    free(pile->rank);
    free(pile->bits);
    *pile = (struct sx_pending_set){.last = -1};
}

/* The first free place from this one on, or count. */
static int forward(const struct sx_pending_set *pile, int place)
{
    for (place = SX_MAX(place, pile->first); place <= pile->last; place = (place | 63) + 1) {
        uint64_t word = pile->bits[place / 64] >> place % 64;

        if (word)
            return place + __builtin_ctzll(word);
    }
    return pile->count;
}

/* The last free place up to this one, or -1. */
static int backward(const struct sx_pending_set *pile, int place)
{
    for (place = SX_MIN(place, pile->last); place >= pile->first; place = (place & ~63) - 1) {
        uint64_t word = pile->bits[place / 64] << (63 - place % 64);

        if (word)
            return place - __builtin_clzll(word);
    }
    return -1;
}

static int item_at(const struct sx_pending_set *pile, int place)
{
    return place >= 0 && place < pile->count ? pile->order[place] : -1;
}

bool sx_pending_set_has(const struct sx_pending_set *pile, int item)
{
    return pile->bits[pile->rank[item] / 64] >> pile->rank[item] % 64 & 1;
}

void sx_pending_set_add(struct sx_pending_set *pile, int item)
{
    int place = pile->rank[item];

    pile->bits[place / 64] |= (uint64_t)1 << place % 64;
    pile->first = SX_MIN(pile->first, place);
    pile->last = SX_MAX(pile->last, place);
    pile->free++;
}

void sx_pending_set_remove(struct sx_pending_set *pile, int item)
{
    int place = pile->rank[item];

    pile->bits[place / 64] &= ~((uint64_t)1 << place % 64);
    pile->first = forward(pile, pile->first);
    pile->last = backward(pile, pile->last);
    pile->free--;
}

/* The first place whose item has at most this size. */
static int place_of(const struct sx_pending_set *pile, double size)
{
    int low = 0, high = pile->count;

    while (low < high) {
        int middle = low + (high - low) / 2;

        if (pile->sizes[pile->order[middle]] > size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int sx_pending_set_at_most(const struct sx_pending_set *pile, double size)
{
    return item_at(pile, forward(pile, place_of(pile, size)));
}

int sx_pending_set_above(const struct sx_pending_set *pile, double size)
{
    return item_at(pile, backward(pile, place_of(pile, size) - 1));
}

int sx_pending_set_next(const struct sx_pending_set *pile, int item)
{
    return item_at(pile, forward(pile, pile->rank[item] + 1));
}
