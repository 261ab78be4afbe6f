#include "common/ranges.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

static int take_number(const char **text)
{
    char *end;
    unsigned long number = strtoul(*text, &end, 10);

    *text = end;
    return (int)SX_MIN(number, SX_RANGES_MAX_INDEX);
}

static int take_number_after(const char **text, char sign, int absent)
{
    if (**text != sign || !isdigit((unsigned char)(*text)[1]))
        return absent;
    ++*text;
    return take_number(text);
}

bool sx_range_take(const char **text, struct sx_range *range)
{
    const char *at = *text;

    if (!isdigit((unsigned char)*at))
        return false;
    range->first = take_number(&at);
    range->last = take_number_after(&at, '-', range->first);
    range->step = take_number_after(&at, ':', 1);
    if (range->last < range->first || range->step == 0)
        return false;
    *text = at;
    return true;
}

struct sx_ranges sx_ranges_begin(const char *text)
{
    return (struct sx_ranges){.rest = text, .left.last = -1, .max = SX_RANGES_MAX_INDEX};
}

struct sx_ranges sx_ranges_begin_sorted(const char *text, int max)
{
    return (struct sx_ranges){.rest = text, .left.last = -1, .max = max, .sorted = true};
}

/* Moves on to the next range, if the current one is used up. False at the end. */
static bool refill(struct sx_ranges *ranges)
{
    struct sx_range range;

    if (ranges->left.first <= ranges->left.last)
        return true;
    ranges->rest += strspn(ranges->rest, "[,");

    const char *at = ranges->rest;

    if (!sx_range_take(&at, &range) || range.last > ranges->max ||
        (ranges->sorted && range.first <= ranges->left.last))
        return false;
    ranges->rest = at;
    ranges->left = range;
    return true;
}

bool sx_ranges_next(struct sx_ranges *ranges, int *index)
{
    if (!refill(ranges))
        return false;
    *index = ranges->left.first;
    ranges->left.first += ranges->left.step;
    return true;
}

int sx_ranges_count(struct sx_ranges *ranges)
{
    long long count = 0;

    for (struct sx_range *left = &ranges->left; refill(ranges); left->first = left->last + 1)
        count += (left->last - left->first) / left->step + 1;
    return (int)SX_MIN(count, INT_MAX);
}

int sx_ranges_min(const char *text)
{
    struct sx_ranges ranges = sx_ranges_begin(text);
    int min = -1;

    for (struct sx_range *left = &ranges.left; refill(&ranges); left->first = left->last + 1)
        min = min < 0 ? left->first : SX_MIN(min, left->first);
    return min;
}
