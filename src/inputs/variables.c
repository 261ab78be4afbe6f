#include <ctype.h>
#include <stdlib.h>

#include "inputs/shell.h"

enum {
    MAX_ARRAY_GAP = 10000
};

struct sx_undo {
    struct sx_undo *next;
    struct sx_variable *variable;
    struct sx_value value;
};

void sx_shell_set_list(struct sx_shell *shell, struct sx_variable *variable, struct sx_value value)
{
    struct sx_undo *undo = SX_ARENA_NEW(shell->arena, undo);

    *undo = (struct sx_undo){shell->undo, variable, variable->value};
    shell->undo = undo;
    variable->value = value;
}

void sx_shell_set(struct sx_shell *shell, struct sx_variable *variable, const char *text)
{
    const char **item = SX_ARENA_NEW(shell->arena, item);

    *item = text;
    sx_shell_set_list(shell, variable, (struct sx_value){{item, 1}});
}

void sx_shell_set_named(struct sx_shell *shell, const char *name, const char *text)
{
    sx_shell_set(shell, sx_syntax_variable(shell->arena, name, strlen(name)), text);
}

void sx_shell_undo(struct sx_shell *shell, const struct sx_undo *mark)
{
    for (; shell->undo != mark; shell->undo = shell->undo->next) {
        struct sx_value *value = &shell->undo->variable->value;

        /* What was appended in place may still be in use. */
        *value = shell->undo->value;
        value->items.capacity = value->keys.capacity = 0;
    }
}

static struct sx_list list_of(struct sx_shell *shell, const char *text)
{
    struct sx_list list = {0};

    sx_list_push(shell->arena, &list, text);
    return list;
}

struct sx_list sx_shell_get(struct sx_shell *shell, const struct sx_variable *variable)
{
    const char *name = variable->name;

    shell->used_task_index |= variable == shell->task_index;
    if (isalpha((unsigned char)*name) || *name == '_')
        return sx_list_slice(variable->value.items, 0, variable->value.items.count);
    if (isdigit((unsigned char)*name)) {
        long number = strlen(name) < 6 ? strtol(name, NULL, 10) : -1;

        return sx_list_slice(shell->arguments, number, number + 1);
    }
    if (*name == '@' || *name == '*')
        return sx_list_slice(shell->arguments, 1, shell->arguments.count);
    return list_of(shell, *name == '#' ? sx_arena_number(shell->arena, shell->arguments.count - 1)
                                       : SX_UNKNOWN);
}

/* The place of an element, which may be past the end; or -1 if it is unknown. */
static long place_of(struct sx_shell *shell, const struct sx_value *value, const char *index)
{
    long place = 0;

    if (sx_is_unknown(index))
        return -1;
    if (!value->associative)
        return !sx_shell_arithmetic(shell, index, &place) || labs(place / 2) > INT32_MAX ? -1
               : place < 0 ? place + value->items.count
                           : place;
    while (place < value->keys.count && strcmp(value->keys.items[place], index) != 0)
        place++;
    sx_arena_spend(shell->arena, place / 4);
    return place;
}

struct sx_list sx_shell_element(struct sx_shell *shell, const struct sx_variable *variable,
                                const char *index)
{
    struct sx_list items = sx_shell_get(shell, variable);
    long place = place_of(shell, &variable->value, index);

    if (place < 0 || (items.count == 1 && sx_is_unknown(items.items[0])))
        return list_of(shell, SX_UNKNOWN);
    return sx_list_slice(items, place, place + 1);
}

static void set_element(struct sx_shell *shell, struct sx_value *value, const char *index,
                        const char *text)
{
    long place = place_of(shell, value, index);

    if (place < 0 || place > value->items.count + MAX_ARRAY_GAP)
        return;
    if (value->associative && place == value->keys.count)
        sx_list_push(shell->arena, &value->keys, index);
    if (place < value->items.count) {
        /* The old value must stay as it was, to be restored. */
        size_t size = value->items.count * sizeof(char *);

        value->items.items = memcpy(sx_arena_alloc(shell->arena, size), value->items.items, size);
        value->items.capacity = 0;
    }
    while (value->items.count <= place)
        sx_list_push(shell->arena, &value->items, "");
    value->items.items[place] = text;
}

void sx_shell_assign(struct sx_shell *shell, const struct sx_word *assignment)
{
    struct sx_variable *variable = assignment->variable;
    struct sx_value value = variable->value;
    const char *text = sx_shell_expand_text(shell, assignment);

    if (assignment->is_array) {
        if (!assignment->appends)
            value = (struct sx_value){.associative = value.associative};
        for (const struct sx_word *word = assignment->elements; word; word = word->next)
            if (word->index)
                set_element(shell, &value, sx_shell_expand_text(shell, word->index),
                            sx_shell_expand_text(shell, word));
            else
                sx_shell_expand(shell, word, &value.items);
        sx_shell_set_list(shell, variable, value);
    } else if (assignment->index) {
        set_element(shell, &value, sx_shell_expand_text(shell, assignment->index), text);
        sx_shell_set_list(shell, variable, value);
    } else {
        if (assignment->appends && value.items.count > 0)
            text = sx_arena_join(shell->arena,
                                 (struct sx_list){(const char *[]){value.items.items[0], text}, 2},
                                 "");
        sx_shell_set(shell, variable, text);
        if (sx_shell_names_output(variable->name, strlen(variable->name)))
            sx_shell_mark_written(shell, text);
    }
}

const char *sx_shell_separators(const struct sx_shell *shell)
{
    const struct sx_list *value = &shell->separators->value.items;

    return value->count > 0 ? value->items[0] : " \t\n";
}
