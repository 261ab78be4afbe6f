#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "inputs/shell.h"

enum {
    MAX_BRACES = 8 /* in one word */
};

/* The fields of one word, as they are put together. */
struct field_builder {
    struct sx_shell *shell;
    struct sx_list *fields;
    struct sx_text text;
    bool started, has_glob, has_brace;
};

static struct sx_list list_of(struct sx_shell *shell, const char *text)
{
    const char **item = SX_ARENA_NEW(shell->arena, item);

    *item = text;
    return (struct sx_list){item, 1};
}

/* Whether so many bytes from the start of the text match the pattern. */
static bool matches(struct sx_shell *shell, const char *pattern, char *text, size_t length)
{
    char after = text[length];

    sx_arena_spend(shell->arena, 1 + (long)length / 256);
    text[length] = '\0';

    bool found = fnmatch(pattern, text, 0) == 0;

    text[length] = after;
    return found;
}

/* The length of the shortest or the longest match at the start of the text, or -1. */
static long match_prefix(struct sx_shell *shell, const char *pattern, char *text, bool longest)
{
    long length = (long)strlen(text), fixed = (long)strcspn(pattern, "*?[\\");

    if (strncmp(text, pattern, fixed) != 0)
        return -1;
    if (!pattern[fixed])
        return fixed;

    char last = pattern[fixed + strlen(pattern + fixed + 1)];

    for (long i = 0; i <= length; i++) {
        long end = longest ? length - i : i;

        if ((strchr("*?]", last) || (end > 0 && text[end - 1] == last)) &&
            matches(shell, pattern, text, end))
            return end;
    }
    return -1;
}

/* Where the shortest or the longest match at the end of the text begins, or -1. */
static long match_suffix(struct sx_shell *shell, const char *pattern, char *text, bool longest)
{
    long length = (long)strlen(text);

    for (long i = 0; i <= length; i++) {
        long start = longest ? i : length - i;

        if ((strchr("*?[\\", *pattern) || text[start] == *pattern) &&
            matches(shell, pattern, text + start, length - start))
            return start;
    }
    return -1;
}

static const char *replace(struct sx_shell *shell, char mode, char *text, const char *pattern,
                           const char *replacement)
{
    struct sx_text result = {0};
    char *at = text + (mode == '%' ? SX_MAX(match_suffix(shell, pattern, text, true), 0) : 0);

    for (bool more = *pattern || mode == '#' || mode == '%'; more;) {
        long length = mode == '%' && !matches(shell, pattern, at, strlen(at))
                          ? -1
                          : match_prefix(shell, pattern, at, true);

        if (length >= 0) {
            sx_text_add(shell->arena, &result, text, at - text);
            sx_text_add_string(shell->arena, &result, replacement);
            text = at + length;
        }
        more = *at && mode != '#' && mode != '%' && (length < 0 || mode == '/');
        at += SX_MAX(length, 1);
    }
    sx_text_add_string(shell->arena, &result, text);
    return sx_text_string(&result);
}

/* The operators that change each item's text. */
static const char *edit(struct sx_shell *shell, const char *op, const char *item, const char *first,
                        const char *second)
{
    char *text = sx_arena_copy(shell->arena, item, strlen(item));
    bool twice = op[1] == op[0];
    long place;

    if (sx_is_unknown(item) || sx_is_unknown(first))
        return SX_UNKNOWN;
    switch (*op) {
    case '#':
        place = match_prefix(shell, first, text, twice);
        return text + SX_MAX(place, 0);
    case '%':
        if ((place = match_suffix(shell, first, text, twice)) >= 0)
            text[place] = '\0';
        return text;
    case '/':
        return replace(shell, op[1], text, first, second);
    case '^':
    case ',':
        for (char *at = text; *at && (twice || at == text); at++)
            *at = (char)(*op == '^' ? toupper((unsigned char)*at) : tolower((unsigned char)*at));
        return text;
    default:
        return SX_UNKNOWN;
    }
}

/* ${name:offset:length}, of a list's items or of one item's bytes. */
static struct sx_list slice(struct sx_shell *shell, const struct sx_part *part,
                            struct sx_list items, bool is_list)
{
    const char *text = items.count > 0 ? items.items[0] : "";
    const char *offset = sx_shell_expand_text(shell, part->first);
    long first = 0, length = INT_MAX;

    if ((!is_list && sx_is_unknown(text)) ||
        (*offset && !sx_shell_arithmetic(shell, offset, &first)) ||
        (part->second &&
         !sx_shell_arithmetic(shell, sx_shell_expand_text(shell, part->second), &length)))
        return list_of(shell, SX_UNKNOWN);
    if (is_list && !part->index)
        items = shell->arguments;

    long size = is_list ? items.count : (long)strlen(text);

    first = first < 0 ? SX_MAX(size + first, 0) : SX_MIN(first, size);
    length = length < 0 ? SX_MAX(size + length - first, 0) : SX_MIN(length, size - first);
    return is_list ? sx_list_slice(items, first, first + length)
                   : list_of(shell, sx_arena_copy(shell->arena, text + first, length));
}

/* ${name:-word} and its like. */
static struct sx_list with_default(struct sx_shell *shell, const struct sx_part *part,
                                   struct sx_list items, char op)
{
    bool is_set = items.count > 0 && (*part->text != ':' || *items.items[0]);

    if (op == '?' || is_set != (op == '+'))
        return items;

    const char *text = sx_shell_expand_text(shell, part->first);

    if (op == '=')
        sx_shell_set(shell, part->variable, text);
    return list_of(shell, text);
}

/* ${!name} and ${!name[@]}. */
static struct sx_list indirect(struct sx_shell *shell, const struct sx_part *part,
                               struct sx_list items, bool is_list)
{
    struct sx_list keys = part->variable->value.keys;

    if (!is_list && items.count > 0 && !sx_is_unknown(items.items[0]))
        return sx_list_slice(sx_shell_get(shell, sx_syntax_variable(shell->arena, items.items[0],
                                                                    strlen(items.items[0]))),
                             0, 1);
    if (!is_list)
        return items;
    keys.capacity = 0;
    for (int i = keys.count; i < items.count; i++)
        sx_list_push(shell->arena, &keys, sx_arena_number(shell->arena, i));
    return keys;
}

static struct sx_list expand_variable(struct sx_shell *shell, const struct sx_part *part)
{
    const char *op = part->text;
    const char *index =
        part->index ? sx_shell_expand_text(shell, part->index) : part->variable->name;
    bool is_list = (*index == '@' || *index == '*') && !index[1];
    struct sx_list items =
        part->index && !is_list
            ? sx_shell_element(shell, part->variable, index)
            : sx_list_slice(sx_shell_get(shell, part->variable), 0, is_list ? INT_MAX : 1);
    struct sx_list edited = {0};

    if (part->prefix == '#' && items.count > 0 && sx_is_unknown(items.items[0]))
        return list_of(shell, SX_UNKNOWN);
    if (part->prefix == '#')
        return list_of(shell, sx_arena_number(shell->arena, is_list || items.count == 0
                                                                ? items.count
                                                                : (long)strlen(items.items[0])));
    if (part->prefix == '!')
        items = indirect(shell, part, items, is_list);
    if (!*op)
        return items;
    if (!strcmp(op, ":"))
        return slice(shell, part, items, is_list);
    if (strchr("-=?+", op[*op == ':']))
        return with_default(shell, part, items, op[*op == ':']);

    const char *first = sx_shell_expand_text(shell, part->first);
    const char *second = sx_shell_expand_text(shell, part->second);

    for (int i = 0; i < items.count; i++)
        sx_list_push(shell->arena, &edited, edit(shell, op, items.items[i], first, second));
    return edited;
}

/* A variable's items, or the lines that a command prints. */
static struct sx_list expand_part(struct sx_shell *shell, const struct sx_part *part)
{
    struct sx_list lines = {0};
    long value;

    sx_arena_spend(shell->arena, 1);
    switch (part->type) {
    case SX_PART_TEXT:
        return (struct sx_list){(const char **)&part->text, 1};
    case SX_PART_VARIABLE:
        return expand_variable(shell, part);
    case SX_PART_ARITHMETIC:
        return list_of(shell,
                       sx_shell_arithmetic(shell, sx_shell_expand_text(shell, part->first), &value)
                           ? sx_arena_number(shell->arena, value)
                           : SX_UNKNOWN);
    case SX_PART_PROCESS:
        sx_shell_call(shell, part->body, &(struct sx_call){0}, true);
        return list_of(shell, SX_UNKNOWN);
    default:
        sx_shell_call(shell, part->body, &(struct sx_call){.out = &lines}, true);
        while (lines.count > 0 && !*lines.items[lines.count - 1])
            lines.count--;
        return lines;
    }
}

static const char *join_items(struct sx_shell *shell, const struct sx_part *part,
                              struct sx_list items)
{
    return sx_arena_join(shell->arena, items, part->type == SX_PART_COMMAND ? "\n" : " ");
}

const char *sx_shell_expand_text(struct sx_shell *shell, const struct sx_word *word)
{
    struct sx_text text = {0};

    for (const struct sx_part *part = word ? word->parts : NULL; part; part = part->next) {
        const char *piece = join_items(shell, part, expand_part(shell, part));

        if (!word->parts->next)
            return piece;
        sx_text_add_string(shell->arena, &text, piece);
    }
    return sx_text_string(&text);
}

static void add_globbed(struct sx_shell *shell, struct sx_list *fields, const char *text,
                        bool may_glob)
{
    struct sx_list paths = {0};

    if (may_glob && strpbrk(text, "*?[") && strcmp(text, "[") != 0 && !sx_is_unknown(text))
        paths = sx_files_glob(shell->files, shell->folder, text);
    if (paths.count > 0)
        sx_list_append(shell->arena, fields, paths);
    else
        sx_list_push(shell->arena, fields, text);
}

/* What stands between the braces of {a,b} or {01..22}. Other text gives one item. */
static struct sx_list alternatives(struct sx_arena *arena, const char *text)
{
    struct sx_list numbers = {0};
    char *dots, *end, digits[32];
    long first = strtol(text, &dots, 10);
    long last = dots > text && !strncmp(dots, "..", 2) ? strtol(dots + 2, &end, 10) : -1;

    if (first < 0 || last < first || last > INT_MAX || *end)
        return sx_list_cut(arena, text, ",");
    for (int width = *text == '0' ? (int)SX_MIN(dots - text, 20) : 0; first <= last; first++) {
        sx_arena_spend(arena, 2);
        sx_list_push(
            arena, &numbers,
            sx_arena_copy(arena, digits, snprintf(digits, sizeof(digits), "%0*ld", width, first)));
    }
    return numbers;
}

static void add_field(struct field_builder *builder, const char *text, int braces_left)
{
    struct sx_arena *arena = builder->shell->arena;
    const char *open = braces_left > 0 ? strchr(text, '{') : NULL;
    const char *close = open ? strchr(open, '}') : NULL;
    struct sx_list middles =
        close ? alternatives(arena, sx_arena_copy(arena, open + 1, close - open - 1))
              : (struct sx_list){0};

    if (middles.count < 2)
        add_globbed(builder->shell, builder->fields, text, builder->has_glob);
    for (int i = 0; close && middles.count >= 2 && i < middles.count; i++) {
        struct sx_text field = {0};

        sx_arena_spend(arena, 2);
        sx_text_add(arena, &field, text, open - text);
        sx_text_add_string(arena, &field, middles.items[i]);
        sx_text_add_string(arena, &field, close + 1);
        add_field(builder, field.bytes, braces_left - 1);
    }
}

static void end_field(struct field_builder *builder)
{
    if (builder->started)
        add_field(builder, sx_text_string(&builder->text), builder->has_brace ? MAX_BRACES : 0);
    *builder = (struct field_builder){builder->shell, builder->fields};
}

static void add_text(struct field_builder *builder, const struct sx_part *part, const char *text)
{
    sx_text_add_string(builder->shell->arena, &builder->text, text);
    builder->started = true;
    builder->has_glob |= !part->quoted;
    builder->has_brace |= !part->quoted && part->type == SX_PART_TEXT;
}

static void add_split(struct field_builder *builder, const struct sx_part *part, const char *text)
{
    const char *separators = sx_shell_separators(builder->shell);

    if (!text[strcspn(text, separators)]) {
        if (*text)
            add_text(builder, part, text);
        return;
    }

    struct sx_list pieces = sx_list_split(builder->shell->arena, text, separators, 0);

    for (int i = 0; i < pieces.count; i++) {
        if (i > 0 || strchr(separators, *text))
            end_field(builder);
        add_text(builder, part, pieces.items[i]);
    }
    if (strchr(separators, text[strlen(text) - 1]))
        end_field(builder);
}

/* Whether splitting and globbing leave each item as it is. Each task may ask this of one long list.
 */
static bool are_plain(struct sx_shell *shell, struct sx_list items)
{
    const char *separators = sx_shell_separators(shell);
    struct {
        int plain_count;
    } *known = sx_arena_record(shell->arena, items.items, separators, strlen(separators) + 1,
                               sizeof(*known));

    for (; known->plain_count < items.count; known->plain_count++) {
        const char *item = items.items[known->plain_count];

        if (!*item || strpbrk(item, separators) || strpbrk(item, "*?["))
            return false;
    }
    return true;
}

void sx_shell_expand(struct sx_shell *shell, const struct sx_word *word, struct sx_list *fields)
{
    struct field_builder builder = {shell, fields};

    for (const struct sx_part *part = word->parts; part; part = part->next) {
        struct sx_list items = expand_part(shell, part);
        bool is_whole_word = !word->parts->next, is_text = part->type == SX_PART_TEXT;

        if (part->quoted &&
            (part->type == SX_PART_COMMAND ||
             (items.count == 0 && !part->index && part->variable && *part->variable->name != '@')))
            items = list_of(shell, join_items(shell, part, items));
        if (is_whole_word && items.count == 1 &&
            (part->quoted || (is_text && !strpbrk(part->text, "*?[{")))) {
            sx_list_push(shell->arena, fields, items.items[0]);
            return;
        }
        if (is_whole_word && items.count > 1 && (part->quoted || are_plain(shell, items))) {
            sx_list_append(shell->arena, fields, items);
            return;
        }
        sx_arena_spend(shell->arena, items.count);
        for (int i = 0; i < items.count; i++) {
            if (i > 0)
                end_field(&builder);
            if (part->quoted || is_text)
                add_text(&builder, part, items.items[i]);
            else
                add_split(&builder, part, items.items[i]);
        }
    }
    end_field(&builder);
}
