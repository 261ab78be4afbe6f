#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "common/array.h"
#include "inputs/shell.h"

enum {
    MATCH_STEPS = 10,
    GROUPS = 10,
    MAX_SED_COMMANDS = 16,
};

#define OPTION(letter) SX_TOOL_OPTION(tool, letter)

static long read_number(const char **text)
{
    char *end;
    long number = strtol(*text, &end, 10);

    *text = end;
    return SX_MAX(SX_MIN(number, INT_MAX), -INT_MAX);
}

bool sx_tool_head(struct sx_tool_call *tool)
{
    const char *text = OPTION('n') ? OPTION('n') : "10";
    long count = read_number(&text);

    tool->out = sx_list_slice(tool->in, 0, count < 0 ? tool->in.count + count : count);
    return !*text;
}

bool sx_tool_tail(struct sx_tool_call *tool)
{
    const char *text = OPTION('n') ? OPTION('n') : "10";
    bool from_start = *text == '+';
    long count = labs(read_number(&text));

    tool->out = sx_list_slice(tool->in, from_start ? count - 1 : tool->in.count - count, INT_MAX);
    return !*text;
}

/* Whether a list such as 1,3-5,7- has the number. */
static bool is_selected(const char *list, long number)
{
    for (;; list++) {
        long first = *list == '-' ? 1 : read_number(&list), last = first;

        if (*list == '-')
            last = isdigit((unsigned char)*++list) ? read_number(&list) : INT_MAX;
        if (first <= number && number <= last)
            return true;
        if (*list != ',')
            return false;
    }
}

bool sx_tool_cut(struct sx_tool_call *tool)
{
    const char *delimiter = OPTION('d') ? OPTION('d') : "\t";

    for (int i = 0; (OPTION('f') || OPTION('c')) && i < tool->in.count; i++) {
        const char *line = tool->in.items[i];
        struct sx_list fields = OPTION('c') ? (struct sx_list){0}
                                            : sx_list_cut(tool->arena, line, delimiter),
                       kept = {0};
        struct sx_text bytes = {0};

        for (int f = 0; f < fields.count; f++)
            if (fields.count == 1 || is_selected(OPTION('f'), f + 1))
                sx_list_push(tool->arena, &kept, fields.items[f]);
        for (int c = 0; OPTION('c') && line[c]; c++) {
            sx_arena_spend(tool->arena, 1);
            if (is_selected(OPTION('c'), c + 1))
                sx_text_add(tool->arena, &bytes, &line[c], 1);
        }
        sx_list_push(tool->arena, &tool->out,
                     OPTION('c') ? sx_text_string(&bytes)
                                 : sx_arena_join(tool->arena, kept, delimiter));
    }
    return OPTION('f') || OPTION('c');
}

/* The bytes of one of tr's sets, with its ranges written out. */
static const char *bytes_of(struct sx_arena *arena, const char *set)
{
    static const char *const classes[][2] = {
        {"[:space:]", " \t\r\n"}, {"[:blank:]", " \t"}, {"[:upper:]", "A-Z"}, {"[:lower:]", "a-z"}};
    struct sx_text bytes = {0};

    for (int i = 0; i < SX_COUNT(classes); i++)
        set = strcmp(set, classes[i][0]) != 0 ? set : classes[i][1];
    for (set = sx_syntax_unescape(arena, set); *set;) {
        int span = set[1] == '-' && set[2] ? 2 : 0;

        for (int byte = (unsigned char)*set; byte <= (unsigned char)set[span]; byte++)
            sx_text_add(arena, &bytes, (char[]){(char)byte}, 1);
        set += span + 1;
    }
    return sx_text_string(&bytes);
}

bool sx_tool_tr(struct sx_tool_call *tool)
{
    if (tool->operands.count == 0)
        return false;

    const char *from = bytes_of(tool->arena, tool->operands.items[0]);
    const char *to = bytes_of(tool->arena, tool->operands.items[tool->operands.count - 1]);
    const char *text = sx_arena_join(tool->arena, tool->in, "\n");
    char *result = sx_arena_alloc(tool->arena, strlen(text)), *end = result;
    long last = (long)strlen(to) - 1;

    sx_arena_spend(tool->arena, (long)(strlen(text) / 8));
    for (; *text; text++) {
        const char *found = strchr(from, *text);
        char byte = *(found && last >= 0 ? &to[SX_MIN(found - from, last)] : text);

        if (!found || !(OPTION('d') || (OPTION('s') && end > result && end[-1] == byte)))
            *end++ = byte;
    }
    sx_tool_print(tool, result);
    return true;
}

static int by_locale(const void *left, const void *right)
{
    return strcoll(*(const char *const *)left, *(const char *const *)right);
}

static int by_version(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static int by_number(const void *left, const void *right)
{
    double a = strtod(*(const char *const *)left, NULL),
           b = strtod(*(const char *const *)right, NULL);

    return a < b ? -1 : a > b ? 1 : by_locale(left, right);
}

bool sx_tool_uniq(struct sx_tool_call *tool)
{
    sx_arena_spend(tool->arena, tool->in.count);
    for (int i = 0; i < tool->in.count; i++)
        if (i == 0 || strcmp(tool->in.items[i], tool->in.items[i - 1]) != 0)
            sx_list_push(tool->arena, &tool->out, tool->in.items[i]);
    return true;
}

bool sx_tool_sort(struct sx_tool_call *tool)
{
    struct sx_list sorted = {0};

    sx_arena_spend(tool->arena, 4L * tool->in.count);
    for (int i = 0; i < tool->in.count; i++)
        sx_list_push(tool->arena, &sorted, tool->in.items[i]);
    sx_array_sort(sorted.items, sorted.count, sizeof(char *),
                  OPTION('V')   ? by_version
                  : OPTION('n') ? by_number
                                : by_locale);
    for (int i = 0, j = sorted.count - 1; OPTION('r') && i < j; i++, j--) {
        const char *item = sorted.items[i];

        sorted.items[i] = sorted.items[j];
        sorted.items[j] = item;
    }
    tool->in = sorted;
    if (OPTION('u'))
        return sx_tool_uniq(tool);
    tool->out = sorted;
    return true;
}

static bool matches(struct sx_tool_call *tool, const regex_t *regex, const char *line)
{
    sx_arena_spend(tool->arena, MATCH_STEPS + (long)strlen(line) / 16);
    return regexec(regex, line, 0, NULL, 0) == 0;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static bool has_text(struct sx_tool_call *tool, const char *line, const char *text, bool at_start)
{
    size_t length = strlen(text);

    for (const char *at = line; *at && (at = at_start ? at : strstr(at, text)); at++) {
        if (!strncmp(at, text, length) &&
            (!OPTION('w') || ((at == line || !is_word_byte(at[-1])) && !is_word_byte(at[length]))))
            return !OPTION('x') || !strcmp(line, text);
        if (at_start)
            break;
    }
    return false;
}

bool sx_tool_grep(struct sx_tool_call *tool)
{
    const char *pattern = OPTION('e') ? OPTION('e') : tool->operands.items[0];
    const char *limit = OPTION('m') ? OPTION('m') : "2147483647";
    bool at_start = *pattern == '^' && !OPTION('F');
    /* Each task has its own pattern, and to compile them all would take long. */
    bool is_plain =
        OPTION('F') || (pattern[at_start] && !strpbrk(pattern + at_start, "\\[*^$+?|(."));
    const regex_t *regex = is_plain ? NULL : sx_arena_regex(tool->arena, pattern, OPTION('E'));
    long count = read_number(&limit);

    if (tool->repeated.count > 1 || (!is_plain && (!regex || OPTION('x'))))
        return false;
    sx_arena_spend(tool->arena, tool->in.count / 4);
    for (int i = 0; i < tool->in.count && tool->out.count < count; i++) {
        const char *line = tool->in.items[i];

        if ((is_plain ? has_text(tool, line, pattern + at_start, at_start)
                      : matches(tool, regex, line)) == !OPTION('v'))
            sx_list_push(tool->arena, &tool->out, line);
    }
    return true;
}

struct sed_command {
    long first, last;     /* the lines that it is for */
    const regex_t *where; /* or NULL */
    bool negated, everywhere, prints;
    char letter;
    const regex_t *pattern; /* of an s */
    const char *replacement;
};

/* The text up to the delimiter, which it takes off too; or NULL. */
static const char *read_delimited(struct sx_arena *arena, const char **at, char delimiter)
{
    struct sx_text text = {0};

    for (; **at != delimiter; ++*at) {
        if (!**at)
            return NULL;
        if (**at == '\\' && (*at)[1] == delimiter)
            ++*at;
        else if (**at == '\\' && (*at)[1])
            sx_text_add(arena, &text, (*at)++, 1);
        sx_text_add(arena, &text, *at, 1);
    }
    ++*at;
    return sx_text_string(&text);
}

static const regex_t *read_regex(struct sx_tool_call *tool, const char **at, char delimiter)
{
    const char *pattern = read_delimited(tool->arena, at, delimiter);

    if (pattern && !strstr(pattern, "\\\\"))
        pattern = sx_syntax_unescape(tool->arena, pattern);
    return pattern ? sx_arena_regex(tool->arena, pattern, OPTION('E') || OPTION('r')) : NULL;
}

static long read_line_number(struct sx_tool_call *tool, const char **at)
{
    if (**at != '$')
        return read_number(at);
    ++*at;
    return tool->in.count;
}

static bool read_address(struct sx_tool_call *tool, const char **at, struct sed_command *command)
{
    if (**at == '$' || isdigit((unsigned char)**at)) {
        command->first = command->last = read_line_number(tool, at);
        if (**at == ',') {
            long base = *++*at == '+' ? command->first : 0;

            command->last = base + read_line_number(tool, at);
        }
    } else if (**at == '/') {
        ++*at;
        if (!(command->where = read_regex(tool, at, '/')))
            return false;
    }
    *at += strspn(*at, " ");
    command->negated = **at == '!';
    *at += command->negated;
    return true;
}

static bool read_substitution(struct sx_tool_call *tool, const char **at,
                              struct sed_command *command)
{
    char delimiter = **at;

    *at += delimiter != '\0';
    if (!delimiter || !(command->pattern = read_regex(tool, at, delimiter)) ||
        !(command->replacement = read_delimited(tool->arena, at, delimiter)))
        return false;
    for (; **at == 'g' || **at == 'p'; ++*at)
        *(**at == 'g' ? &command->everywhere : &command->prints) = true;
    return true;
}

/* Returns their number, or -1 for a script that does more than to pick lines and to substitute. */
static int read_sed_script(struct sx_tool_call *tool, const char *at, struct sed_command *commands)
{
    const struct sed_command all = {.first = 1, .last = INT_MAX};
    struct sed_command block = all;
    int count = 0;

    while (*(at += strspn(at, " ;\n"))) {
        struct sed_command command = block;

        if (count == MAX_SED_COMMANDS || !read_address(tool, &at, &command) || !*at)
            return -1;
        command.letter = *at++;
        if (command.letter == '{' || command.letter == '}')
            block = command.letter == '{' ? command : all;
        else if (command.letter == 's' ? read_substitution(tool, &at, &command)
                                       : strchr("pdq", command.letter) != NULL)
            commands[count++] = command;
        else
            return -1;
    }
    return count;
}

static void add_replacement(struct sx_arena *arena, struct sx_text *text, const char *replacement,
                            const char *line, const regmatch_t *groups)
{
    for (const char *at = replacement; *at; at++) {
        bool is_escaped = *at == '\\' && at[1];
        int group = *at == '&' ? 0 : is_escaped && isdigit((unsigned char)at[1]) ? at[1] - '0' : -1;

        at += is_escaped;
        if (group < 0)
            sx_text_add(arena, text, is_escaped && *at == 't' ? "\t" : at, 1);
        else if (groups[group].rm_so >= 0)
            sx_text_add(arena, text, line + groups[group].rm_so,
                        groups[group].rm_eo - groups[group].rm_so);
    }
}

/* NULL if nothing matches. */
static const char *substitute(struct sx_tool_call *tool, const struct sed_command *command,
                              const char *line)
{
    struct sx_text text = {0};
    regmatch_t groups[GROUPS];
    int flags = 0;

    do {
        sx_arena_spend(tool->arena, MATCH_STEPS + (long)strlen(line) / 4);
        if (regexec(command->pattern, line, GROUPS, groups, flags) != 0)
            break;
        sx_text_add(tool->arena, &text, line, groups[0].rm_so);
        add_replacement(tool->arena, &text, command->replacement, line, groups);
        line += groups[0].rm_eo;
        flags = REG_NOTBOL;
    } while (command->everywhere && groups[0].rm_eo > 0 && *line);
    sx_text_add_string(tool->arena, &text, line);
    return flags ? sx_text_string(&text) : NULL;
}

/* Returns whether sed goes on. */
static bool edit_line(struct sx_tool_call *tool, const struct sed_command *commands, int count,
                      long number)
{
    const char *line = tool->in.items[number - 1], *changed;
    bool goes_on = true;

    sx_arena_spend(tool->arena, 1 + count / 4);
    for (const struct sed_command *command = commands; goes_on && command < commands + count;
         command++) {
        if ((command->first <= number && number <= command->last &&
             (!command->where || matches(tool, command->where, line))) == command->negated)
            continue;
        if (command->letter == 'd')
            return true;
        changed = command->letter == 's' ? substitute(tool, command, line) : NULL;
        line = changed ? changed : line;
        if (command->letter == 'p' || (changed && command->prints))
            sx_list_push(tool->arena, &tool->out, line);
        goes_on = command->letter != 'q';
    }
    if (!OPTION('n'))
        sx_list_push(tool->arena, &tool->out, line);
    return goes_on;
}

/* Narrows the lines to those that can be printed, so that to pick one of many takes no time. */
static void find_printed(struct sx_tool_call *tool, const struct sed_command *commands, int count,
                         long *first, long *last)
{
    long low = INT_MAX, high = 0;
    bool prints_others = !OPTION('n');

    for (const struct sed_command *command = commands; command < commands + count; command++) {
        /* As in 3q;d, and in 3!d, which keeps its range. */
        bool drops_rest = command->letter == 'd' && !command->where &&
                          (command->negated || (command->first == 1 && command->last == INT_MAX));
        bool is_range = !command->where && command->negated == drops_rest;

        if (strchr("pq", command->letter) || command->prints || (drops_rest && command->negated)) {
            low = SX_MIN(low, is_range ? command->first : 1);
            high = SX_MAX(high, is_range ? command->last : INT_MAX);
        }
        if (drops_rest) {
            prints_others = false;
            break;
        }
    }
    *first = prints_others ? 1 : SX_MAX(low, 1);
    *last = prints_others ? tool->in.count : SX_MIN(high, tool->in.count);
}

bool sx_tool_sed(struct sx_tool_call *tool)
{
    struct sed_command commands[MAX_SED_COMMANDS];
    int count = read_sed_script(tool,
                                OPTION('e') ? sx_arena_join(tool->arena, tool->repeated, ";")
                                            : tool->operands.items[0],
                                commands);
    long first, last;

    if (count < 0)
        return false;
    find_printed(tool, commands, count, &first, &last);
    while (first <= last && edit_line(tool, commands, count, first))
        first++;
    return true;
}
