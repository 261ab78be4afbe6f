#include "inputs/stated.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/ranges.h"
#include "inputs/sheet.h"

enum {
    MAX_LIST_BYTES = 32 << 20,
    MAX_TASKS = SX_INPUT_SIZES_MAX_TEXT,
    MAX_WIDTH = 10,
    MAX_ALTERNATIVES = 64,
};

struct measurement {
    const struct sx_stated_inputs *stated;
    struct sx_arena arena;
    struct sx_files files;
    struct sx_input_sizes *sizes;
    int tasks; /* 0 for a plain job */
    int missing;
};

static void add(struct measurement *m, int index, double bytes)
{
    struct sx_input_size *size = isnan(bytes) ? NULL : SX_PUSH(m->sizes->items, m->sizes->count);

    if (size)
        *size = (struct sx_input_size){index, bytes};
    else if (!isnan(bytes))
        longjmp(m->arena.give_up, 1);
}

static double sum_sizes(struct measurement *m, struct sx_list paths)
{
    double sum = NAN;

    for (int i = 0; i < paths.count; i++) {
        double bytes =
            sx_files_size(&m->files, sx_files_get(&m->files, m->stated->folder, paths.items[i]));

        sum = isnan(bytes) ? sum : fmax(sum, 0) + bytes;
    }
    return sum;
}

/* Adds the patterns that {a,b} and commas stand for. */
static void add_alternatives(struct measurement *m, const char *pattern, struct sx_list *patterns)
{
    const char *open = strchr(pattern, '{'), *close = open ? strchr(open, '}') : NULL;

    if (!close) {
        sx_list_append(&m->arena, patterns, sx_list_cut(&m->arena, pattern, ","));
        return;
    }

    struct sx_list middles =
        sx_list_cut(&m->arena, sx_arena_copy(&m->arena, open + 1, close - open - 1), ",");
    const char *parts[] = {sx_arena_copy(&m->arena, pattern, open - pattern), NULL, close + 1};

    for (int i = 0; i < middles.count && patterns->count < MAX_ALTERNATIVES; i++) {
        parts[1] = middles.items[i];
        add_alternatives(m, sx_arena_join(&m->arena, (struct sx_list){parts, 3}, ""), patterns);
    }
}

/* A list of paths for each of the pattern's parts. A file of that very name comes first. */
static struct sx_list *match(struct measurement *m, const char *pattern, int *count)
{
    struct sx_list patterns = {0};
    bool is_path = sx_files_type(&m->files, sx_files_get(&m->files, m->stated->folder, pattern));

    if (is_path)
        sx_list_push(&m->arena, &patterns, pattern);
    else
        add_alternatives(m, pattern, &patterns);

    struct sx_list *lists = sx_arena_alloc(&m->arena, patterns.count * sizeof(*lists));

    for (int i = 0; i < patterns.count; i++)
        if (*patterns.items[i])
            lists[i] =
                is_path ? patterns : sx_files_glob(&m->files, m->stated->folder, patterns.items[i]);
    *count = patterns.count;
    return lists;
}

static double sum_matches(struct measurement *m, const char *pattern)
{
    int count;
    const struct sx_list *lists = match(m, pattern, &count);
    struct sx_list all = {0};

    for (int i = 0; i < count; i++)
        sx_list_append(&m->arena, &all, lists[i]);
    return sum_sizes(m, all);
}

/* The pattern with each %a or %3a as the index. Sets *has_index if there is one. */
static const char *with_index(struct measurement *m, int index, bool *has_index)
{
    struct sx_text text = {0};

    for (const char *at = m->stated->pattern; *at; at++) {
        size_t digits = *at == '%' ? strspn(at + 1, "0123456789") : 0;
        char number[32];

        if (*at == '%' && at[1 + digits] == 'a') {
            snprintf(number, sizeof(number), "%0*d",
                     digits ? (int)SX_MIN(strtol(at + 1, NULL, 10), MAX_WIDTH) : 0, index);
            sx_text_add_string(&m->arena, &text, number);
            at += 1 + digits;
            *has_index = true;
        } else {
            at += at[0] == '%' && at[1] == '%';
            sx_text_add(&m->arena, &text, at, 1);
        }
    }
    return sx_text_string(&text);
}

/* The matches go to the tasks in order: so many to each, if they are a multiple of the tasks. */
static void deal_matches(struct measurement *m, const char *pattern)
{
    int count, longest = 0;
    const struct sx_list *lists = match(m, pattern, &count);

    for (int i = 0; i < count; i++)
        longest = SX_MAX(longest, lists[i].count);
    if (m->tasks == 0 || longest == 1) {
        add(m, 0, sum_matches(m, pattern));
        return;
    }

    long each =
        longest >= m->tasks && longest % m->tasks == 0 && m->tasks > 1 ? longest / m->tasks : 1;

    for (int row = 0; row * each < longest; row++) {
        struct sx_list paths = {0};

        /* A part with one match, such as a reference, is every task's. */
        for (int i = 0; i < count; i++)
            sx_list_append(&m->arena, &paths,
                           lists[i].count == 1
                               ? lists[i]
                               : sx_list_slice(lists[i], row * each, (row + 1) * each));
        add(m, row, sum_sizes(m, paths));
    }
}

static int measure(struct measurement *m, struct sx_error *err)
{
    const char *pattern = m->stated->pattern;
    struct sx_ranges ranges = sx_ranges_begin(m->tasks > 0 ? m->stated->array : "0");
    bool has_index = false;
    struct sx_sheet sheet;

    m->sizes->relative = true;
    if (*pattern == '@') {
        if (!sx_sheet_read(&m->files, m->stated->folder,
                           sx_files_get(&m->files, m->stated->folder, pattern + 1), &sheet))
            return sx_fail(err, EINVAL, "%s cannot be read, or is no text file of up to %d MiB",
                           pattern + 1, MAX_LIST_BYTES >> 20);
        for (int i = 0; i < sheet.count; i++)
            add(m, i, sheet.rows[i].bytes);
        m->missing = sheet.missing;
        return m->sizes->count > 0 ? 0 : sx_fail(err, ENOENT, "no path in %s exists", pattern + 1);
    }

    const char *plain = with_index(m, 0, &has_index);

    if (!has_index)
        deal_matches(m, plain);
    else if (m->tasks > MAX_TASKS)
        return sx_fail(err, E2BIG, "%d tasks are more than it can pass on", m->tasks);
    m->sizes->relative = !has_index || m->tasks == 0;
    for (int index; has_index && sx_ranges_next(&ranges, &index);)
        add(m, index, sum_matches(m, with_index(m, index, &has_index)));
    return m->sizes->count > 0 ? 0 : sx_fail(err, ENOENT, "no file matches %s", pattern);
}

static int measure_or_give_up(struct measurement *m, struct sx_error *err)
{
    if (setjmp(m->arena.give_up) != 0)
        return sx_fail(err, ETIMEDOUT, "the inputs are too many to measure");
    return measure(m, err);
}

int sx_inputs_measure_stated(const struct sx_stated_inputs *stated,
                             const struct sx_file_system *system, struct sx_input_sizes *sizes,
                             int *missing, struct sx_error *err)
{
    struct sx_ranges ranges = sx_ranges_begin(stated->array ? stated->array : "");
    struct measurement m = {
        stated, {.work = LONG_MAX}, .sizes = sizes, .tasks = sx_ranges_count(&ranges)};

    m.files = (struct sx_files){&m.arena, system, INT_MAX, MAX_LIST_BYTES, .takes_all = true};
    *sizes = (struct sx_input_sizes){0};

    int rc = measure_or_give_up(&m, err);

    *missing = m.missing;
    sx_files_clear(&m.files);
    sx_arena_clear(&m.arena);
    return rc;
}
