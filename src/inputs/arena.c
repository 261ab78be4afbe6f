#include "inputs/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hash.h"

enum {
    BLOCK_BYTES = 1 << 18, /* malloc() maps so much anew, and so need not clear it */
    MAX_BYTES = 256 << 20,
    BYTES_PER_STEP = 64,
    BUCKETS = 1 << 12,
    MAX_PATTERN = 120,
    REGEX_STEPS = 400,
};

struct sx_arena_block {
    struct sx_arena_block *next;
    char bytes[];
};

struct sx_arena_record {
    struct sx_arena_record *next;
    const void *table;
    const char *key;
    size_t length;
    uint64_t hash;
    char value[];
};

struct sx_arena_regex {
    struct sx_arena_regex *next;
    regex_t compiled;
    bool tried, valid;
};

void sx_arena_clear(struct sx_arena *arena)
{
    for (; arena->regexes; arena->regexes = arena->regexes->next)
        regfree(&arena->regexes->compiled);
    for (struct sx_arena_block *next; arena->blocks; arena->blocks = next) {
        next = arena->blocks->next;
        free(arena->blocks);
    }
}

void *sx_arena_alloc(struct sx_arena *arena, size_t size)
{
    size = (size + sizeof(void *)) / sizeof(void *) * sizeof(void *);
    sx_arena_spend(arena, (long)(size / BYTES_PER_STEP));
    if (size > arena->left) {
        size_t bytes = SX_MAX(size, (size_t)BLOCK_BYTES);
        struct sx_arena_block *block =
            (arena->total += bytes) <= MAX_BYTES ? calloc(1, sizeof(*block) + bytes) : NULL;

        if (!block)
            longjmp(arena->give_up, 1);
        block->next = arena->blocks;
        arena->blocks = block;
        arena->next = block->bytes;
        arena->left = bytes;
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

char *sx_arena_copy(struct sx_arena *arena, const char *text, size_t length)
{
    return memcpy(sx_arena_alloc(arena, length), text, length);
}

const char *sx_arena_join(struct sx_arena *arena, struct sx_list list, const char *separator)
{
    struct sx_text text = {0};

    if (list.count == 1)
        return list.items[0];
    sx_arena_spend(arena, list.count);
    for (int i = 0; i < list.count; i++) {
        sx_text_add_string(arena, &text, i > 0 ? separator : "");
        sx_text_add_string(arena, &text, list.items[i]);
    }
    return sx_text_string(&text);
}

const char *sx_arena_number(struct sx_arena *arena, long number)
{
    char digits[24];

    return sx_arena_copy(arena, digits, snprintf(digits, sizeof(digits), "%ld", number));
}

void *sx_arena_record(struct sx_arena *arena, const void *table, const char *key, size_t length,
                      size_t size)
{
    uint64_t hash = SX_HASH_START ^ (uintptr_t)table;

    sx_arena_spend(arena, 1 + (long)(length / BYTES_PER_STEP));
    for (size_t i = 0; i < length; i++)
        hash = sx_hash_byte(hash, (unsigned char)key[i]);
    if (!arena->buckets)
        arena->buckets = sx_arena_alloc(arena, BUCKETS * sizeof(void *));

    struct sx_arena_record **bucket = &arena->buckets[(hash ^ hash >> 32) % BUCKETS], *record;

    for (record = *bucket; record; record = record->next)
        if (record->hash == hash && record->table == table && record->length == length &&
            !memcmp(record->key, key, length))
            return record->value;
    record = sx_arena_alloc(arena, sizeof(*record) + size);
    *record =
        (struct sx_arena_record){*bucket, table, sx_arena_copy(arena, key, length), length, hash};
    *bucket = record;
    return record->value;
}

/* Back references, counted repeats and repeated groups can take exponential time. */
static bool is_simple_pattern(const char *pattern)
{
    for (const char *at = pattern; *at; at++)
        if (*at == '{' || (*at == '\\' && isdigit((unsigned char)at[1])) ||
            (strchr(")*+?", *at) && at[1] && strchr("*+?", at[1 + (at[1] == '\\' && at[2])])))
            return false;
    return strlen(pattern) <= MAX_PATTERN;
}

const regex_t *sx_arena_regex(struct sx_arena *arena, const char *pattern, bool extended)
{
    static const char tables[2];
    struct sx_arena_regex *regex =
        sx_arena_record(arena, &tables[extended], pattern, strlen(pattern), sizeof(*regex));

    if (!regex->tried && is_simple_pattern(pattern)) {
        sx_arena_spend(arena, REGEX_STEPS);
        regex->valid = regcomp(&regex->compiled, pattern, extended ? REG_EXTENDED : 0) == 0;
        if (regex->valid) {
            regex->next = arena->regexes;
            arena->regexes = regex;
        }
    }
    regex->tried = true;
    return regex->valid ? &regex->compiled : NULL;
}

static void reserve(struct sx_arena *arena, struct sx_list *list, int more)
{
    if (list->count + more <= list->capacity)
        return;

    int capacity = SX_MAX(list->count + more, 2 * list->count + 2);
    const char **items = sx_arena_alloc(arena, capacity * sizeof(*items));

    if (list->count > 0)
        memcpy(items, list->items, list->count * sizeof(*items));
    list->items = items;
    list->capacity = capacity;
}

void sx_list_push(struct sx_arena *arena, struct sx_list *list, const char *item)
{
    reserve(arena, list, 1);
    list->items[list->count++] = item;
}

void sx_list_append(struct sx_arena *arena, struct sx_list *list, struct sx_list more)
{
    if (list->count == 0) {
        *list = (struct sx_list){more.items, more.count};
    } else if (more.count > 0) {
        reserve(arena, list, more.count);
        memcpy(list->items + list->count, more.items, more.count * sizeof(*more.items));
        list->count += more.count;
    }
}

struct sx_list sx_list_slice(struct sx_list list, long first, long end)
{
    first = SX_MAX(first, 0);
    end = SX_MIN(end, list.count);
    return first < end ? (struct sx_list){list.items + first, (int)(end - first)}
                       : (struct sx_list){0};
}

static bool is_blank_in(char byte, const char *separators)
{
    return (byte == ' ' || byte == '\t' || byte == '\n') && strchr(separators, byte);
}

struct sx_list sx_list_split(struct sx_arena *arena, const char *text, const char *separators,
                             int limit)
{
    struct sx_list fields = {0};

    while (is_blank_in(*text, separators))
        text++;
    while (*text) {
        size_t length = fields.count + 1 == limit ? strlen(text) : strcspn(text, separators);
        const char *end = text + length;

        while (length > 0 && is_blank_in(text[length - 1], separators))
            length--;
        sx_arena_spend(arena, 1);
        sx_list_push(arena, &fields, text[length] ? sx_arena_copy(arena, text, length) : text);
        for (text = end; is_blank_in(*text, separators);)
            text++;
        for (text += *text && strchr(separators, *text); is_blank_in(*text, separators);)
            text++;
    }
    return fields;
}

struct sx_list sx_list_cut(struct sx_arena *arena, const char *text, const char *separators)
{
    struct sx_list fields = {0};

    for (char *rest = sx_arena_copy(arena, text, strlen(text)); rest;)
        sx_list_push(arena, &fields, strsep(&rest, separators));
    sx_arena_spend(arena, fields.count);
    return fields;
}

void sx_text_add(struct sx_arena *arena, struct sx_text *text, const char *bytes, size_t length)
{
    if (!text->bytes || text->length + length > text->capacity) {
        const char *old = sx_text_string(text);

        text->capacity = 2 * text->length + length + 15;
        text->bytes = memcpy(sx_arena_alloc(arena, text->capacity), old, text->length);
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
}

void sx_text_add_string(struct sx_arena *arena, struct sx_text *text, const char *string)
{
    sx_text_add(arena, text, string, strlen(string));
}
