#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "inputs/shell.h"

/* The part of awk that picks rows and columns: patterns, if, print, printf, assignments, next and
 * exit. The program's text is evaluated as it is read, and read again for each row. */

enum {
    MAX_DEPTH = 30,
    MAX_VARIABLES = 16,
};

struct awk {
    struct sx_tool_call *tool;
    const char *at;
    struct awk_variable {
        const char *name, *value;
        size_t length;
    } variables[MAX_VARIABLES];
    int variable_count, depth;
    int row; /* from 1; 0 before the first */
    struct sx_list fields;
    bool skips; /* what is being read has no effect */
    bool used_row, failed, row_is_done, exited;
};

static const char *expression(struct awk *awk);

static bool take(struct awk *awk, const char *text)
{
    size_t length = strlen(text);

    awk->at += strspn(awk->at, " \t");
    if (*awk->at != *text || strncmp(awk->at, text, length) != 0 ||
        (isalpha((unsigned char)*text) && sx_syntax_name_length(awk->at) != length))
        return false;
    awk->at += length;
    return true;
}

static const char *fail(struct awk *awk)
{
    awk->failed = true;
    awk->at = "";
    return "";
}

static struct awk_variable *find_variable(struct awk *awk, const char *name, size_t length)
{
    int i = 0;

    while (i < awk->variable_count && (awk->variables[i].length != length ||
                                       strncmp(awk->variables[i].name, name, length) != 0))
        i++;
    if (i == MAX_VARIABLES)
        awk->failed = i-- > 0;
    else if (i == awk->variable_count)
        awk->variables[awk->variable_count++] = (struct awk_variable){name, "", length};
    return &awk->variables[i];
}

static bool is_number(const char *text, double *value)
{
    char *end;

    *value = strtod(text, &end);
    return end > text && !*end && !isalpha((unsigned char)*text);
}

static bool is_true(const char *text)
{
    double value;

    return is_number(text, &value) ? value != 0 : *text != '\0';
}

static const char *text_of(struct awk *awk, double value)
{
    if (!(fabs(value) < 1e15) || value != floor(value))
        return awk->skips ? "0" : fail(awk);
    return sx_arena_number(awk->tool->arena, (long)value);
}

static const char *field(struct awk *awk, double number)
{
    const char *line = awk->row > 0 ? awk->tool->in.items[awk->row - 1] : "";
    const char *separator = find_variable(awk, "FS", 2)->value;

    awk->used_row = true;
    if (!(number >= 1) || awk->skips)
        return line;
    if (*separator == '[')
        separator++;
    if (!awk->fields.items)
        awk->fields = !strcmp(separator, " ") ? sx_list_split(awk->tool->arena, line, " \t", 0)
                                              : sx_list_cut(awk->tool->arena, line, separator);
    return number <= awk->fields.count ? awk->fields.items[(int)number - 1] : "";
}

static const char *read_until(struct awk *awk, char delimiter)
{
    const char *start = awk->at;

    while (*awk->at && *awk->at != delimiter)
        awk->at += 1 + (*awk->at == '\\' && awk->at[1]);
    if (!*awk->at)
        return fail(awk);
    return sx_syntax_unescape(awk->tool->arena,
                              sx_arena_copy(awk->tool->arena, start, awk->at++ - start));
}

static const char *match(struct awk *awk, const char *text, const char *pattern)
{
    const regex_t *regex = sx_arena_regex(awk->tool->arena, pattern, true);

    sx_arena_spend(awk->tool->arena, 10 + (long)strlen(text) / 16);
    return !regex ? fail(awk) : regexec(regex, text, 0, NULL, 0) == 0 ? "1" : "0";
}

static const char *environment_value(struct awk *awk)
{
    const char *name = take(awk, "[") && take(awk, "\"") ? read_until(awk, '"') : fail(awk);
    struct sx_list value =
        sx_shell_get(awk->tool->shell, sx_syntax_variable(awk->tool->arena, name, strlen(name)));

    awk->tool->used_variables = true;
    return take(awk, "]") && value.count > 0 && !sx_is_unknown(value.items[0]) ? value.items[0]
                                                                               : fail(awk);
}

static const char *named_value(struct awk *awk)
{
    size_t length = sx_syntax_name_length(awk->at);

    if (take(awk, "NR") || take(awk, "FNR")) {
        awk->used_row = true;
        return text_of(awk, awk->row);
    }
    if (take(awk, "NF")) {
        field(awk, 1);
        return text_of(awk, awk->fields.count);
    }
    if (take(awk, "ENVIRON"))
        return environment_value(awk);
    if (length == 0 || awk->at[length] == '(' || awk->at[length] == '[')
        return fail(awk);

    struct awk_variable *variable = find_variable(awk, awk->at, length);

    awk->at += length;
    if (take(awk, "++"))
        return fail(awk);
    if (awk->at[0] == '=' && awk->at[1] != '=' && take(awk, "=")) {
        const char *value = expression(awk);

        variable->value = awk->skips ? variable->value : value;
    }
    return variable->value;
}

static const char *primary(struct awk *awk)
{
    const char *value;
    char *end;

    sx_arena_spend(awk->tool->arena, 2);
    if (++awk->depth > MAX_DEPTH) {
        value = fail(awk);
    } else if (take(awk, "$")) {
        value = field(awk, strtod(primary(awk), NULL));
    } else if (take(awk, "!")) {
        value = is_true(primary(awk)) ? "0" : "1";
    } else if (take(awk, "\"")) {
        value = read_until(awk, '"');
    } else if (take(awk, "/")) {
        value = match(awk, field(awk, 0), read_until(awk, '/'));
    } else if (take(awk, "(")) {
        value = expression(awk);
        take(awk, ")");
    } else if (isdigit((unsigned char)*awk->at)) {
        value = text_of(awk, (double)strtol(awk->at, &end, 10));
        awk->at = awk->failed ? "" : end;
    } else {
        value = named_value(awk);
    }
    awk->depth--;
    return value;
}

static const char *product(struct awk *awk)
{
    const char *value = primary(awk);

    while (take(awk, "*") || take(awk, "%")) {
        char op = awk->at[-1];
        double left = strtod(value, NULL), right = strtod(primary(awk), NULL);

        value = text_of(awk, op == '*' ? left * right : fmod(left, right));
    }
    return value;
}

static const char *sum(struct awk *awk)
{
    const char *value = product(awk);

    while (take(awk, "+") || take(awk, "-")) {
        double sign = awk->at[-1] == '+' ? 1 : -1;

        value = text_of(awk, strtod(value, NULL) + sign * strtod(product(awk), NULL));
    }
    return value;
}

static const char *concatenation(struct awk *awk)
{
    const char *both[2] = {sum(awk)};

    while (isalnum((unsigned char)*awk->at) || (*awk->at && strchr("$\"(_", *awk->at))) {
        both[1] = sum(awk);
        both[0] = sx_arena_join(awk->tool->arena, (struct sx_list){both, 2}, "");
    }
    return both[0];
}

static int compare(const char *left, const char *right)
{
    double a, b;

    return is_number(left, &a) && is_number(right, &b) ? (a > b) - (a < b) : strcmp(left, right);
}

static const char *comparison(struct awk *awk)
{
    /* Each with its results for less, equal and greater. */
    static const char *const operators[][2] = {{"==", "010"}, {"!=", "101"}, {"<=", "110"},
                                               {">=", "011"}, {"<", "100"},  {">", "001"}};
    const char *left = concatenation(awk);

    for (int i = 0; i < SX_COUNT(operators); i++) {
        if (take(awk, operators[i][0])) {
            int order = compare(left, concatenation(awk));

            return operators[i][1][1 + (order > 0) - (order < 0)] == '1' ? "1" : "0";
        }
    }
    if (!take(awk, "~") && !take(awk, "!~"))
        return left;

    bool negated = awk->at[-2] == '!';
    const char *pattern = take(awk, "/") ? read_until(awk, '/') : concatenation(awk);

    return is_true(match(awk, left, pattern)) != negated ? "1" : "0";
}

static const char *conjunction(struct awk *awk)
{
    const char *value = comparison(awk);

    while (take(awk, "&&"))
        value = is_true(comparison(awk)) && is_true(value) ? "1" : "0";
    return value;
}

static const char *expression(struct awk *awk)
{
    const char *value = conjunction(awk);

    while (take(awk, "||"))
        value = is_true(conjunction(awk)) || is_true(value) ? "1" : "0";
    return value;
}

static void print(struct awk *awk, bool has_format)
{
    struct sx_arena *arena = awk->tool->arena;
    struct sx_list values = {0};
    bool in_parentheses = has_format && take(awk, "(");

    awk->at += strspn(awk->at, " \t");
    do
        sx_list_push(arena, &values, strchr(";}\n", *awk->at) ? field(awk, 0) : expression(awk));
    while (take(awk, ","));
    if (in_parentheses)
        take(awk, ")");
    if (awk->skips)
        return;

    const char *text =
        has_format ? sx_tool_format(arena, values.items[0], sx_list_slice(values, 1, values.count))
                   : sx_arena_join(arena, values, find_variable(awk, "OFS", 3)->value);

    sx_tool_print(awk->tool, text ? text : fail(awk));
}

static void statement(struct awk *awk, bool runs)
{
    bool skipped = awk->skips;

    awk->skips |= !runs || awk->row_is_done;
    awk->at += strspn(awk->at, " \t\n");
    if (++awk->depth > MAX_DEPTH) {
        fail(awk);
    } else if (take(awk, "{")) {
        while (*(awk->at += strspn(awk->at, " \t\n;")) && !take(awk, "}"))
            statement(awk, true);
    } else if (take(awk, "if")) {
        bool holds = is_true(primary(awk));

        statement(awk, holds);
        awk->at += strspn(awk->at, " \t\n;");
        if (take(awk, "else"))
            statement(awk, !holds);
    } else if (take(awk, "print") || take(awk, "printf")) {
        print(awk, awk->at[-1] == 'f');
    } else if (take(awk, "next") || take(awk, "exit")) {
        awk->row_is_done |= !awk->skips;
        awk->exited |= !awk->skips && awk->at[-2] == 'i';
    } else {
        expression(awk);
    }
    awk->depth--;
    awk->skips = skipped;
}

/* Row 0 runs the BEGIN rules. */
static void run_rules(struct awk *awk, const char *program, int row)
{
    awk->at = program;
    awk->row = row;
    awk->fields = (struct sx_list){0};
    awk->row_is_done = false;
    while (*(awk->at += strspn(awk->at, " \t\n;"))) {
        bool runs = row > 0;

        if (take(awk, "END")) {
            fail(awk);
        } else if (take(awk, "BEGIN")) {
            runs = !runs;
        } else if (*awk->at != '{') {
            awk->skips = !runs;
            runs &= is_true(expression(awk));
            awk->skips = false;
        }
        if (*(awk->at += strspn(awk->at, " \t")) == '{')
            statement(awk, runs);
        else if (runs && !awk->row_is_done)
            sx_tool_print(awk->tool, field(awk, 0));
    }
}

struct row_range {
    int first, last;
};

/* The rows that have this value in a column. All rows are indexed at the first call. */
static struct row_range rows_with(struct awk *awk, int column, const char *value)
{
    struct sx_arena *arena = awk->tool->arena;
    const char *separator = find_variable(awk, "FS", 2)->value;
    const char *parts[] = {"", sx_arena_number(arena, column), separator};
    const char *key = sx_arena_join(arena, (struct sx_list){parts, SX_COUNT(parts)}, "\n");
    int *indexed = sx_arena_record(arena, awk->tool->in.items, key, strlen(key), sizeof(*indexed));
    struct row_range *rows = NULL;

    for (; *indexed <= awk->tool->in.count; ++*indexed) {
        double number;

        awk->row = *indexed;
        awk->fields = (struct sx_list){0};
        key = field(awk, column);
        key = is_number(key, &number) && fabs(number) < 1e15 ? sx_arena_number(arena, (long)number)
                                                             : key;
        rows = sx_arena_record(arena, indexed, key, strlen(key), sizeof(*rows));
        *rows = (struct row_range){rows->first ? rows->first : awk->row, awk->row};
    }
    rows = sx_arena_record(arena, indexed, value, strlen(value), sizeof(*rows));
    return *rows;
}

/* A program whose one rule is for NR == N or $C == VALUE need not see the other rows, which would
 * take a time that grows with the square of the tasks. */
static struct row_range rows_to_see(struct awk *awk, const char *program)
{
    struct row_range all = {1, awk->tool->in.count}, rows = all;
    double number;
    char *end;

    awk->at = program;
    if (take(awk, "BEGIN"))
        statement(awk, false);
    awk->at += strspn(awk->at, " \t\n;");

    bool in_if = take(awk, "{") && take(awk, "if") && take(awk, "(");
    const char *rule = awk->at;

    if (take(awk, "NR") && take(awk, ">") && take(awk, "1") && take(awk, "&&"))
        rule = awk->at;
    awk->at = rule;

    long column = take(awk, "NR") || take(awk, "FNR") ? 0 : -1;

    if (column < 0 && take(awk, "$") && (column = strtol(awk->at, &end, 10)) > 0)
        awk->at = end;
    if (column < 0 || column > INT32_MAX || (column == 0 && awk->at[-1] == '$') || !take(awk, "=="))
        return all;
    awk->used_row = false;

    const char *value = concatenation(awk);
    bool is_whole = is_number(value, &number) && fabs(number) < INT32_MAX;

    if (awk->used_row || awk->failed || (in_if && !take(awk, ")")) || (column == 0 && !is_whole))
        return all;
    if (in_if || *awk->at == '{')
        statement(awk, false);
    if (awk->at[strspn(awk->at, " \t\n;}")])
        return all;
    if (column == 0)
        rows = (struct row_range){(int)number, (int)number};
    else if (all.last > 0)
        rows = rows_with(awk, (int)column, is_whole ? text_of(awk, floor(number)) : value);
    return (struct row_range){SX_MAX(rows.first, 1), SX_MIN(rows.last, all.last)};
}

bool sx_tool_awk(struct sx_tool_call *tool)
{
    const char *program = tool->operands.items[0], *separator = SX_TOOL_OPTION(tool, 'F');
    struct awk awk = {.tool = tool};

    find_variable(&awk, "FS", 2)->value =
        separator ? sx_syntax_unescape(tool->arena, separator) : " ";
    find_variable(&awk, "OFS", 3)->value = " ";
    for (int i = 0; i < tool->repeated.count; i++) {
        const char *name = tool->repeated.items[i], *equals = strchr(name, '=');

        if (equals)
            find_variable(&awk, name, equals - name)->value =
                sx_syntax_unescape(tool->arena, equals + 1);
    }
    run_rules(&awk, program, 0);

    struct row_range rows = rows_to_see(&awk, program);

    for (int row = rows.first; row <= rows.last && !awk.exited && !awk.failed; row++)
        run_rules(&awk, program, row);
    return !awk.failed;
}
