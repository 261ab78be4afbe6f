#include "plan/resource_profile.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"

/* Segments searched at each end of a profile. It keeps a plan's cost linear in its tasks. */
enum {
    MAX_SCANNED = 384
};

int sx_resource_set_count(struct sx_resource_set free, struct sx_resource_set need)
{
    int count = need.slots > 0 ? free.slots / need.slots : SX_MAX_SLOTS;

    if (need.gpus > 0)
        count = SX_MIN(count, free.gpus / need.gpus);
    return need.memory > 0 ? (int)fmin(count, free.memory / need.memory) : count;
}

static int make_room(struct sx_resource_profile *profile)
{
    if (profile->count + 2 <= profile->capacity)
        return 0;

    int capacity = 2 * profile->capacity + 16;
    struct sx_resource_segment *grown = reallocarray(profile->segments, capacity, sizeof(*grown));

    if (!grown)
        return -1;
    profile->segments = grown;
    profile->capacity = capacity;
    return 0;
}

int sx_resource_profile_reset(struct sx_resource_profile *profile, struct sx_resource_set capacity,
                              struct sx_resource_set min_demand)
{
    profile->count = 0;
    if (make_room(profile) < 0)
        return -1;
    profile->segments[profile->count++] = (struct sx_resource_segment){0, capacity};
    profile->min_demand = min_demand;
    profile->tail = profile->gap = 0;
    return 0;
}

void sx_resource_profile_clear(struct sx_resource_profile *profile)
{
    free(profile->segments);
    *profile = (struct sx_resource_profile){0};
}

/* The segment that holds the moment. */
static int locate(const struct sx_resource_profile *profile, double moment)
{
    int low = 0;

    for (int span = profile->count; span > 1; span -= span / 2)
        low += profile->segments[low + span / 2].from <= moment ? span / 2 : 0;
    return low;
}

double sx_resource_profile_find(const struct sx_resource_profile *profile, double ready,
                                double duration, struct sx_resource_set load)
{
    const struct sx_resource_segment *segment = profile->segments;
    int first = locate(profile, ready), last = profile->count - 1;
    double start = ready;

    for (int i = first; i < last; i++) {
        if (!sx_resource_set_covers(segment[i].free, load)) {
            if (i > first + MAX_SCANNED)
                i = SX_MAX(i, last - MAX_SCANNED - segment[last].free.slots);
            start = segment[i + 1].from;
        } else if (start + duration <= segment[i + 1].from) {
            break;
        }
    }
    return start;
}

/* Makes a segment begin at the moment, which lies in segment `at`, and returns its number. */
static int split(struct sx_resource_profile *profile, int at, double moment)
{
    struct sx_resource_segment *segment = profile->segments;

    if (segment[at].from == moment)
        return at;
    for (int i = profile->count++; i > at; i--)
        segment[i] = segment[i - 1];
    segment[at + 1].from = moment;
    return at + 1;
}

static bool full(const struct sx_resource_segment *segment)
{
    return segment->free.slots == 0;
}

/* Joins full neighbours from first to last, which keeps a busy node's profile short. */
static void join_full(struct sx_resource_profile *profile, int first, int last)
{
    struct sx_resource_segment *segment = profile->segments;
    int kept = SX_MAX(first, 1);

    for (int i = kept; i <= last; i++)
        if (!full(&segment[i]) || !full(&segment[kept - 1]))
            segment[kept++] = segment[i];
    if (kept > last)
        return;
    for (int i = last + 1; i < profile->count; i++)
        segment[kept++] = segment[i];
    profile->count = kept;
}

/* Filling a gap may leave none that is worth a search. */
static void measure_gaps(struct sx_resource_profile *profile)
{
    double opened = 0;

    profile->gap = 0;
    for (const struct sx_resource_segment *segment = profile->segments;
         segment->from < profile->tail; segment++) {
        if (full(segment)) {
            profile->gap = SX_MAX(profile->gap, segment->from - opened);
            opened = segment[1].from;
        }
    }
}

int sx_resource_profile_book(struct sx_resource_profile *profile, double start, double end,
                             struct sx_resource_set load)
{
    if (make_room(profile) < 0)
        return -1;

    struct sx_resource_segment *segment = profile->segments;
    bool in_gap = start < profile->tail;
    int first = split(profile, locate(profile, start), start), last = first;

    while (last + 1 < profile->count && segment[last + 1].from <= end)
        last++;
    last = split(profile, last, end);
    for (int i = first; i < last; i++) {
        struct sx_resource_set *free = &segment[i].free;

        free->slots -= load.slots;
        free->gpus -= load.gpus;
        free->memory -= load.memory;
        if (sx_resource_set_covers(*free, profile->min_demand))
            continue;
        free->slots = 0;
        if (segment[i + 1].from > profile->tail) {
            profile->gap = SX_MAX(profile->gap, segment[i].from - profile->tail);
            profile->tail = segment[i + 1].from;
        }
    }
    join_full(profile, first, last);
    if (in_gap && profile->count < MAX_SCANNED)
        measure_gaps(profile);
    return 0;
}
