#include "advice/indexes.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

/* Over this many tasks, the job's largest input is taken to be the largest of all. */
enum {
    MOST_LOOKED_UP = 4096
};

struct sx_index_list sx_index_list_begin(const char *text)
{
    return (struct sx_index_list){text, *text ? 0 : -1, -1, 1};
}

static long take_number(const char **text)
{
    char *end;
    unsigned long number = strtoul(*text, &end, 10);

    *text = end;
    return (long)SX_MIN(number, INT_MAX / 2);
}

static long take_number_after(const char **text, char sign, long absent)
{
    if (**text != sign || !isdigit((unsigned char)(*text)[1]))
        return absent;
    ++*text;
    return take_number(text);
}

bool sx_index_list_next(struct sx_index_list *indexes, int *index)
{
    if (indexes->next > indexes->last) {
        indexes->text += strspn(indexes->text, "[,");
        if (!isdigit((unsigned char)*indexes->text))
            return false;
        indexes->next = take_number(&indexes->text);
        indexes->last = take_number_after(&indexes->text, '-', indexes->next);
        indexes->step = take_number_after(&indexes->text, ':', 1);
    }
    if (indexes->next > indexes->last || indexes->step == 0)
        return false;
    *index = (int)indexes->next;
    indexes->next += indexes->step;
    return true;
}

double sx_index_list_largest_input(const char *text, const struct sx_input_sizes *sizes)
{
    struct sx_index_list indexes = sx_index_list_begin(text);
    int first = INT_MAX, count = 0, index;
    double largest = NAN;

    while (count <= MOST_LOOKED_UP && sx_index_list_next(&indexes, &index)) {
        first = SX_MIN(first, SX_MAX(index, 0));
        count++;
    }
    if (count > MOST_LOOKED_UP) {
        for (int i = 0; i < sizes->count; i++)
            largest = fmax(largest, sizes->items[i].bytes);
        return largest;
    }
    for (indexes = sx_index_list_begin(text); sx_index_list_next(&indexes, &index);)
        largest = fmax(largest, sx_input_sizes_find(sizes, first, index));
    return largest;
}
