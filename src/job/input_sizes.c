#include "job/input_sizes.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

enum {
    BASE = 64,
    STEPS_PER_DOUBLING = 64
};
static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";

static int by_index(const void *left, const void *right)
{
    const struct sx_input_size *a = left, *b = right;

    return (a->index > b->index) - (a->index < b->index);
}

int sx_input_sizes_code(double bytes)
{
    return (int)fmin(round(STEPS_PER_DOUBLING * log2(1 + bytes)), BASE * BASE - 1);
}

char *sx_input_sizes_encode(struct sx_input_sizes *sizes)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    if (!out)
        return NULL;
    sx_array_sort(sizes->items, sizes->count, sizeof(*sizes->items), by_index);
    fputc(sizes->relative ? 'R' : 'A', out);
    for (int i = 0; i < sizes->count; i++) {
        const struct sx_input_size *size = &sizes->items[i];
        int code = sx_input_sizes_code(size->bytes);

        if (i > 0 && size->index == size[-1].index)
            continue;
        if (i == 0 || size->index != size[-1].index + 1)
            fprintf(out, ";%d:", size->index);
        fprintf(out, "%c%c", digits[code / BASE], digits[code % BASE]);
    }
    if (fclose(out) == 0 && length <= SX_INPUT_SIZES_MAX_TEXT)
        return text;
    free(text);
    errno = E2BIG;
    return NULL;
}

static int invalid(void)
{
    errno = EINVAL;
    return -1;
}

int sx_input_sizes_decode(const char *text, struct sx_input_sizes *sizes)
{
    long next = 0;
    double sum = 0;

    *sizes = (struct sx_input_sizes){.relative = *text == 'R'};
    if ((*text != 'A' && *text != 'R') || strcspn(text++, " \n") > SX_INPUT_SIZES_MAX_TEXT)
        return invalid();
    while (*text == ';') {
        char *end;
        long index = strtol(text + 1, &end, 10);

        if (*end != ':' || index < next || index > INT_MAX - SX_INPUT_SIZES_MAX_TEXT)
            return invalid();
        text = end + 1;
        for (size_t left = strspn(text, digits); left >= 2; left -= 2, text += 2) {
            struct sx_input_size *size = SX_PUSH(sizes->items, sizes->count);
            long code =
                (strchr(digits, text[0]) - digits) * BASE + (strchr(digits, text[1]) - digits);

            if (!size)
                return -1;
            *size =
                (struct sx_input_size){(int)index++, exp2((double)code / STEPS_PER_DOUBLING) - 1};
            sum += log1p(size->bytes);
        }
        next = index;
    }
    sizes->typical = sizes->count > 0 ? expm1(sum / sizes->count) : NAN;
    return strchr(" \n", *text) ? 0 : invalid();
}

double sx_input_sizes_find(const struct sx_input_sizes *sizes, int first, int task)
{
    if (!sizes || sizes->count == 0)
        return NAN;
    if (sx_input_sizes_is_shared(sizes))
        return sizes->items[0].bytes;

    struct sx_input_size key = {sizes->relative ? SX_MAX(task, 0) - first : task};
    const struct sx_input_size *found =
        sx_array_search(&key, sizes->items, sizes->count, sizeof(key), by_index);

    return found ? found->bytes : NAN;
}
