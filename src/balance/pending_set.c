#include "balance/pending_set.h"

#include <stdlib.h>

#include "common/array.h"

static int by_size(const void *left, const void *right, void *context)
{
    const float *sizes = context;
    int a = *(const int *)left, b = *(const int *)right;

    return sizes[a] != sizes[b] ? (sizes[a] < sizes[b] ? 1 : -1) : a - b;
}

int sx_pending_set_init(struct sx_pending_set *pending, const float *sizes, int count)
{
    *pending = (struct sx_pending_set){.sizes = sizes, .count = count, .first = count, .last = -1};
    if (!SX_NEW(pending->order, count) || !SX_NEW(pending->rank, count) ||
        !SX_NEW(pending->bits, count / 64 + 1))
        return -1;
    for (int item = 0; item < count; item++)
        pending->order[item] = item;
    qsort_r(pending->order, count, sizeof(*pending->order), by_size, (void *)sizes);
    for (int place = 0; place < count; place++)
        pending->rank[pending->order[place]] = place;
    return 0;
}

void sx_pending_set_clear(struct sx_pending_set *pending)
{
    free(pending->order);
    free(pending->rank);
    free(pending->bits);
    *pending = (struct sx_pending_set){.last = -1};
}

/* The first free place from this one on, or count. */
static int forward(const struct sx_pending_set *pending, int place)
{
    for (place = SX_MAX(place, pending->first); place <= pending->last; place = (place | 63) + 1) {
        uint64_t word = pending->bits[place / 64] >> place % 64;

        if (word)
            return place + __builtin_ctzll(word);
    }
    return pending->count;
}

/* The last free place up to this one, or -1. */
static int backward(const struct sx_pending_set *pending, int place)
{
    for (place = SX_MIN(place, pending->last); place >= pending->first; place = (place & ~63) - 1) {
        uint64_t word = pending->bits[place / 64] << (63 - place % 64);

        if (word)
            return place - __builtin_clzll(word);
    }
    return -1;
}

static int item_at(const struct sx_pending_set *pending, int place)
{
    return place >= 0 && place < pending->count ? pending->order[place] : -1;
}

void sx_pending_set_add(struct sx_pending_set *pending, int item)
{
    int place = pending->rank[item];

    pending->bits[place / 64] |= (uint64_t)1 << place % 64;
    pending->first = SX_MIN(pending->first, place);
    pending->last = SX_MAX(pending->last, place);
    pending->free++;
}

void sx_pending_set_remove(struct sx_pending_set *pending, int item)
{
    int place = pending->rank[item];

    pending->bits[place / 64] &= ~((uint64_t)1 << place % 64);
    pending->first = forward(pending, pending->first);
    pending->last = backward(pending, pending->last);
    pending->free--;
}

/* The first place whose item has at most this size. */
static int place_of(const struct sx_pending_set *pending, double size)
{
    int low = 0, high = pending->count;

    while (low < high) {
        int middle = low + (high - low) / 2;

        if (pending->sizes[pending->order[middle]] > size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int sx_pending_set_at_most(const struct sx_pending_set *pending, double size)
{
    return item_at(pending, forward(pending, place_of(pending, size)));
}

int sx_pending_set_above(const struct sx_pending_set *pending, double size)
{
    return item_at(pending, backward(pending, place_of(pending, size) - 1));
}

int sx_pending_set_next(const struct sx_pending_set *pending, int item)
{
    return item_at(pending, forward(pending, pending->rank[item] + 1));
}
