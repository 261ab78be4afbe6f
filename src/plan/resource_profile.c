#include "plan/resource_profile.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"

/* Segments searched at each end of a line. It keeps a plan's cost linear in its tasks. */
enum {
    SCAN_LIMIT = 384
};

static int make_room(struct sx_resource_profile *line)
{
    if (line->count + 2 <= line->capacity)
        return 0;

    int capacity = 2 * line->capacity + 16;
    struct sx_resource_segment *grown = reallocarray(line->segments, capacity, sizeof(*grown));

    if (!grown)
        return -1;
    line->segments = grown;
    line->capacity = capacity;
    return 0;
}

int sx_resource_profile_reset(struct sx_resource_profile *line, struct sx_resource_set capacity,
                              struct sx_resource_set least)
{
    line->count = 0;
    if (make_room(line) < 0)
        return -1;
    line->segments[line->count++] = (struct sx_resource_segment){0, capacity};
    line->least = least;
    line->tail = line->gap = 0;
    return 0;
}

void sx_resource_profile_clear(struct sx_resource_profile *line)
{
    free(line->segments);
    *line = (struct sx_resource_profile){0};
}

/* The segment that holds the moment. */
static int locate(const struct sx_resource_profile *line, double moment)
{
    int low = 0;

    for (int span = line->count; span > 1; span -= span / 2)
        low += line->segments[low + span / 2].from <= moment ? span / 2 : 0;
    return low;
}

double sx_resource_profile_find(const struct sx_resource_profile *line, double ready,
                                double duration, struct sx_resource_set load)
{
    const struct sx_resource_segment *segment = line->segments;
    int first = locate(line, ready), last = line->count - 1;
    double start = ready;

    for (int i = first; i < last; i++) {
        if (!sx_resource_set_covers(segment[i].free, load)) {
            if (i > first + SCAN_LIMIT)
                i = SX_MAX(i, last - SCAN_LIMIT - segment[last].free.slots);
            start = segment[i + 1].from;
        } else if (start + duration <= segment[i + 1].from) {
            break;
        }
    }
    return start;
}

/* Makes a segment begin at the moment, which lies in segment `at`, and returns its number. */
static int split(struct sx_resource_profile *line, int at, double moment)
{
    struct sx_resource_segment *segment = line->segments;

    if (segment[at].from == moment)
        return at;
    for (int i = line->count++; i > at; i--)
        segment[i] = segment[i - 1];
    segment[at + 1].from = moment;
    return at + 1;
}

static bool full(const struct sx_resource_segment *segment)
{
    return segment->free.slots == 0;
}

/* Joins full neighbours from first to last, which keeps a busy node's line short. */
static void join_full(struct sx_resource_profile *line, int first, int last)
{
    struct sx_resource_segment *segment = line->segments;
    int kept = SX_MAX(first, 1);

    for (int i = kept; i <= last; i++)
        if (!full(&segment[i]) || !full(&segment[kept - 1]))
            segment[kept++] = segment[i];
    if (kept > last)
        return;
    for (int i = last + 1; i < line->count; i++)
        segment[kept++] = segment[i];
    line->count = kept;
}

/* Filling a gap may leave none that is worth a search. */
static void measure_gaps(struct sx_resource_profile *line)
{
    double opened = 0;

    line->gap = 0;
    for (const struct sx_resource_segment *segment = line->segments; segment->from < line->tail;
         segment++) {
        if (full(segment)) {
            line->gap = SX_MAX(line->gap, segment->from - opened);
            opened = segment[1].from;
        }
    }
}

int sx_resource_profile_book(struct sx_resource_profile *line, double start, double end,
                             struct sx_resource_set load)
{
    if (make_room(line) < 0)
        return -1;

    struct sx_resource_segment *segment = line->segments;
    bool in_gap = start < line->tail;
    int first = split(line, locate(line, start), start), last = first;

    while (last + 1 < line->count && segment[last + 1].from <= end)
        last++;
    last = split(line, last, end);
    for (int i = first; i < last; i++) {
        struct sx_resource_set *free = &segment[i].free;

        free->slots -= load.slots;
        free->gpus -= load.gpus;
        free->memory -= load.memory;
        if (sx_resource_set_covers(*free, line->least))
            continue;
        free->slots = 0;
        if (segment[i + 1].from > line->tail) {
            line->gap = SX_MAX(line->gap, segment[i].from - line->tail);
            line->tail = segment[i + 1].from;
        }
    }
    join_full(line, first, last);
    if (in_gap && line->count < SCAN_LIMIT)
        measure_gaps(line);
    return 0;
}
