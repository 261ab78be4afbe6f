#include "job/input_set.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hash.h"
#include "job/kind.h"

enum {
    LINE_OVERHEAD = 32,                       /* of a candidate, but for its sizes and its path */
    PARENTS_TEXT = 40 * SX_MAX_INPUT_PARENTS, /* that job_submit may add */
    MAX_INDEX = INT_MAX / 4,
};

enum {
    INHERITED = 1,
    SUM = 2,
};

static void write_candidate(FILE *out, struct sx_input_candidate *candidate)
{
    char *sizes = sx_input_sizes_encode(&candidate->sizes);

    if (sizes && ftell(out) + strlen(sizes) + strlen(candidate->path) + LINE_OVERHEAD <=
                     SX_INPUT_SIZES_MAX_TEXT - PARENTS_TEXT)
        fprintf(out, "F%x %d %s %.*s\n", candidate->id,
                candidate->inherited * INHERITED + candidate->is_sum * SUM, sizes,
                (int)strcspn(candidate->path, "\n"), candidate->path);
    free(sizes);
}

char *sx_input_set_encode(struct sx_input_set *set)
{
    char *text = NULL, *stated = set->stated.count > 0 ? sx_input_sizes_encode(&set->stated) : NULL;
    size_t length;
    FILE *out = stated || set->stated.count == 0 ? open_memstream(&text, &length) : NULL;

    if (out && stated)
        fprintf(out, "%s\n", stated);
    free(stated);
    if (!out)
        return NULL;
    if (set->signature.exact)
        fprintf(out, "S%" PRIx64 " %" PRIx64 "\n", set->signature.exact, set->signature.rough);
    for (int i = 0; i < set->count; i++)
        write_candidate(out, &set->candidates[i]);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

static int64_t read_number(const char **text, int base, int64_t max)
{
    char *end;
    unsigned long long number = **text == '\n' ? 0 : strtoull(*text, &end, base);

    if (**text != '\n')
        *text = end + (*end == ' ');
    return (int64_t)SX_MIN(number, (unsigned long long)max);
}

static int read_candidate(struct sx_input_set *set, const char *line)
{
    struct sx_input_candidate *candidate = SX_PUSH(set->candidates, set->count);

    if (!candidate)
        return -1;
    candidate->id = (uint32_t)read_number(&line, 16, UINT32_MAX) | 1;

    int64_t flags = read_number(&line, 10, INHERITED | SUM);

    candidate->inherited = flags & INHERITED;
    candidate->is_sum = flags & SUM;

    const char *path = line + strcspn(line, " \n");

    path += *path == ' ';
    snprintf(candidate->path, sizeof(candidate->path), "%.*s", (int)strcspn(path, "\n"), path);
    return sx_input_sizes_decode(line, &candidate->sizes);
}

static struct sx_input_signature read_signature(const char *line)
{
    int64_t exact = read_number(&line, 16, INT64_MAX);

    return (struct sx_input_signature){exact, read_number(&line, 16, INT64_MAX)};
}

static int read_line(struct sx_input_set *set, char letter, const char *line)
{
    if (letter == 'F' && set->count < SX_MAX_INPUT_CANDIDATES)
        return read_candidate(set, line);
    if (letter == 'S') {
        set->signature = read_signature(line);
    } else if (letter == 'T') {
        set->first = (int)read_number(&line, 10, MAX_INDEX);
        set->tasks = (int)read_number(&line, 10, MAX_INDEX);
    } else if (letter == 'P' && set->parent_count < SX_MAX_INPUT_PARENTS) {
        struct sx_input_parent *parent = SX_PUSH(set->parents, set->parent_count);

        if (!parent)
            return -1;
        parent->key = read_number(&line, 16, INT64_MAX);
        parent->first = (int)read_number(&line, 10, MAX_INDEX);
        parent->corresponding = read_number(&line, 10, 1);
    } else if (letter != '\n') {
        errno = EINVAL;
        return -1;
    }
    return 0;
}

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return line + (*line != '\0');
}

static bool has_stated(const char *text)
{
    return *text == 'A' || *text == 'R';
}

int sx_input_set_decode(const char *text, struct sx_input_set *set)
{
    *set = (struct sx_input_set){0};

    int rc = has_stated(text) ? sx_input_sizes_decode(text, &set->stated) : 0;

    for (text = has_stated(text) ? next_line(text) : text; rc == 0 && *text; text = next_line(text))
        rc = read_line(set, *text, text + 1);
    return rc;
}

void sx_input_set_clear(struct sx_input_set *set)
{
    for (int i = 0; i < set->count; i++)
        free(set->candidates[i].sizes.items);
    free(set->candidates);
    free(set->stated.items);
    free(set->parents);
    *set = (struct sx_input_set){0};
}

struct sx_input_signature sx_input_set_signature(const char *text)
{
    if (text && has_stated(text))
        text = next_line(text);
    return text && *text == 'S' ? read_signature(text + 1) : (struct sx_input_signature){0};
}

static int64_t sign(int64_t hash, int64_t signature)
{
    return hash && signature
               ? sx_hash_key(sx_hash_number(sx_hash_number(SX_HASH_START, hash), signature))
               : hash;
}

void sx_input_set_sign(struct sx_kind *kind, struct sx_input_signature signature)
{
    kind->exact_hash = sign(kind->exact_hash, signature.exact);
    kind->work_hash = sign(kind->work_hash, signature.exact);
    kind->form = sign(kind->form, signature.rough);
}

/* The parent's sizes by the job's indexes. The caller frees them. Returns 0, or -1 (ENOMEM). */
static int map_sizes(const struct sx_input_set *set, const struct sx_input_parent *parent,
                     const struct sx_input_sizes *sizes, struct sx_input_sizes *mapped)
{
    bool by_task = !sx_input_sizes_is_shared(sizes) && set->tasks > 0 &&
                   (parent->corresponding || sizes->count == set->tasks);
    int shift = (sizes->relative ? parent->first : 0) +
                (parent->corresponding ? 0 : set->first - parent->first);

    *mapped = (struct sx_input_sizes){.relative = !by_task};
    if (!SX_NEW(mapped->items, by_task ? sizes->count : 1))
        return -1;
    for (int i = 0; i < sizes->count; i++) {
        long index = (long)sizes->items[i].index + shift;

        if (!by_task)
            mapped->items[0].bytes += sizes->items[i].bytes;
        else if (index >= 0 && index <= MAX_INDEX)
            mapped->items[mapped->count++] =
                (struct sx_input_size){(int)index, sizes->items[i].bytes};
    }
    mapped->count += !by_task;
    return 0;
}

static int inherit(struct sx_input_set *set, const struct sx_input_parent *parent,
                   const struct sx_input_candidate *source)
{
    uint32_t id = (uint32_t)(sx_hash_number(SX_HASH_START, source->id) >> 16) | 1;
    struct sx_input_candidate *candidate = NULL;
    struct sx_input_sizes mapped;

    for (int i = 0; i < set->count; i++)
        candidate = set->candidates[i].id == id ? &set->candidates[i] : candidate;
    if (!candidate && set->count == SX_MAX_INPUT_CANDIDATES)
        return 0;
    if (map_sizes(set, parent, &source->sizes, &mapped) < 0)
        return -1;
    for (int i = 0; candidate && i < candidate->sizes.count; i++)
        candidate->sizes.items[i].bytes +=
            fmax(sx_input_sizes_find(&mapped, 0, candidate->sizes.items[i].index), 0);
    if (candidate || !(candidate = SX_PUSH(set->candidates, set->count))) {
        free(mapped.items);
        return candidate ? 0 : -1;
    }
    *candidate = *source;
    candidate->id = id;
    candidate->inherited = true;
    candidate->sizes = mapped;
    return 0;
}

int sx_input_set_inherit(struct sx_input_set *set, const struct sx_input_parent *parent,
                         const struct sx_input_set *inputs)
{
    int rc = 0;

    if (inputs->stated.count > 0 && set->stated.count == 0 && parent->corresponding)
        return map_sizes(set, parent, &inputs->stated, &set->stated);
    if (inputs->stated.count > 0)
        return inherit(set, parent, &(struct sx_input_candidate){.sizes = inputs->stated});
    /* What differs between tasks, and what was handed down, says more than a stage's reference. */
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; rc == 0 && i < inputs->count; i++)
            if (pass == (sx_input_sizes_is_shared(&inputs->candidates[i].sizes) &&
                         !inputs->candidates[i].inherited))
                rc = inherit(set, parent, &inputs->candidates[i]);
    return rc;
}
