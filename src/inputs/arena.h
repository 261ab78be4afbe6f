#ifndef SEXTANT_INPUTS_ARENA_H
#define SEXTANT_INPUTS_ARENA_H

#include <regex.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

/* The memory and the work budget of one search. Nothing is freed before its end, so a pointer
 * identifies its contents. No call here returns a failure: when memory or work runs out, it jumps
 * to give_up. Starts zeroed, but for give_up and work. */
struct sx_arena {
    jmp_buf give_up;
    long work; /* steps that are left, each about as costly as comparing two words */
    struct sx_arena_block *blocks;
    struct sx_arena_regex *regexes;
    char *next;
    size_t left, total;
    struct sx_arena_record **buckets;
};

/* Words or lines. With no capacity it is a view of another list's items. */
struct sx_list {
    const char **items;
    int count, capacity;
};

/* Text that grows. Starts zeroed. */
struct sx_text {
    char *bytes;
    size_t length, capacity;
};

void sx_arena_clear(struct sx_arena *arena);

static inline void sx_arena_spend(struct sx_arena *arena, long steps)
{
    if ((arena->work -= steps) < 0)
        longjmp(arena->give_up, 1);
}

/* Zeroed memory. */
void *sx_arena_alloc(struct sx_arena *arena, size_t size);
#define SX_ARENA_NEW(arena, pointer) ((pointer) = sx_arena_alloc(arena, sizeof(*(pointer))))

char *sx_arena_copy(struct sx_arena *arena, const char *text, size_t length);
const char *sx_arena_join(struct sx_arena *arena, struct sx_list list, const char *separator);
const char *sx_arena_number(struct sx_arena *arena, long number);

/* The record of that size which has this key in this table, zeroed at first. Any address names a
 * table. */
void *sx_arena_record(struct sx_arena *arena, const void *table, const char *key, size_t length,
                      size_t size);

/* The compiled pattern; NULL if it is wrong, or could take long to match. */
const regex_t *sx_arena_regex(struct sx_arena *arena, const char *pattern, bool extended);

void sx_list_push(struct sx_arena *arena, struct sx_list *list, const char *item);
void sx_list_append(struct sx_arena *arena, struct sx_list *list, struct sx_list more);

/* A view of the items from first up to end, both cut to the list. */
struct sx_list sx_list_slice(struct sx_list list, long first, long end);

/* As the shell splits by IFS: a run of blanks is one separator, and each other one ends a field.
 * With a limit above 0, the last field has the rest. */
struct sx_list sx_list_split(struct sx_arena *arena, const char *text, const char *separators,
                             int limit);

/* Each separator ends a field, as for cut. */
struct sx_list sx_list_cut(struct sx_arena *arena, const char *text, const char *separators);

void sx_text_add(struct sx_arena *arena, struct sx_text *text, const char *bytes, size_t length);
void sx_text_add_string(struct sx_arena *arena, struct sx_text *text, const char *string);

static inline const char *sx_text_string(const struct sx_text *text)
{
    return text->bytes ? text->bytes : "";
}

#endif
