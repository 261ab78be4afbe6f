#include <ctype.h>
#include <stdlib.h>

#include "common/array.h"
#include "inputs/shell.h"

enum {
    MAX_DEPTH = 40
};

/* Larger numbers are unknown, so that no operation overflows. */
#define MAX_VALUE 3000000000L

struct calculation {
    struct sx_shell *shell;
    const char *at;
    int depth;
    bool unknown;
};

/* The binary operators, each before any that it begins with. */
static const struct binary_operator {
    const char *text;
    int precedence;
    char code;
} operators[] = {{"||", 1, '|'}, {"&&", 2, '&'}, {"==", 3, '='}, {"!=", 3, '!'}, {"<=", 4, 'l'},
                 {">=", 4, 'g'}, {"<", 4, '<'},  {">", 4, '>'},  {"+", 5, '+'},  {"-", 5, '-'},
                 {"*", 6, '*'},  {"/", 6, '/'},  {"%", 6, '%'}};

static long expression(struct calculation *c);

static bool take(struct calculation *c, const char *text)
{
    while (isspace((unsigned char)*c->at) || *c->at == '"')
        c->at++;
    if (*c->at != *text || strncmp(c->at, text, strlen(text)) != 0)
        return false;
    c->at += strlen(text);
    return true;
}

static long checked(struct calculation *c, long value)
{
    c->unknown |= value > MAX_VALUE || value < -MAX_VALUE;
    return c->unknown ? 0 : value;
}

static long apply(struct calculation *c, char code, long a, long b)
{
    switch (code) {
    case '+':
        return checked(c, a + b);
    case '-':
        return checked(c, a - b);
    case '*':
        return checked(c, a * b);
    case '/':
    case '%':
        c->unknown |= b == 0;
        return b == 0 ? 0 : code == '/' ? a / b : a % b;
    case '|':
        return a || b;
    case '&':
        return a && b;
    case '=':
    case '!':
        return (a == b) == (code == '=');
    case '<':
    case 'g':
        return (a < b) == (code == '<');
    default:
        return (a > b) == (code == '>');
    }
}

/* A variable's text is an expression too. */
static long value_of(struct calculation *c, struct sx_list items)
{
    struct calculation inner = {c->shell, items.count > 0 ? items.items[0] : "", c->depth};
    long value = *inner.at ? expression(&inner) : 0;

    c->unknown |= inner.unknown || *inner.at;
    return value;
}

static long assign(struct calculation *c, struct sx_variable *variable, long value)
{
    sx_shell_set(c->shell, variable,
                 c->unknown ? SX_UNKNOWN : sx_arena_number(c->shell->arena, value));
    return value;
}

static long variable_operand(struct calculation *c, int increment)
{
    size_t length = sx_syntax_name_length(c->at);
    struct sx_variable *variable = sx_syntax_variable(c->shell->arena, c->at, length);

    c->at += length;
    c->unknown |= length == 0;
    if (take(c, "[")) {
        const char *index = sx_arena_number(c->shell->arena, expression(c));

        take(c, "]");
        return value_of(c, sx_shell_element(c->shell, variable, index));
    }
    if (c->at[0] == '=' && c->at[1] != '=' && take(c, "="))
        return assign(c, variable, expression(c));

    long value = value_of(c, sx_shell_get(c->shell, variable));

    if (increment)
        return assign(c, variable, value + increment);
    if (take(c, "++") || take(c, "--")) {
        assign(c, variable, apply(c, c->at[-1], value, 1));
    } else if (*c->at && strchr("+-*/%", *c->at) && c->at[1] == '=') {
        char code = *c->at;

        c->at += 2;
        value = assign(c, variable, apply(c, code, value, expression(c)));
    }
    return value;
}

static long number_operand(struct calculation *c)
{
    char *end;
    bool is_decimal = take(c, "10#");
    long value = strtol(c->at, &end, is_decimal ? 10 : 0);

    c->at = end;
    return checked(c, value);
}

static long operand(struct calculation *c)
{
    long value = 0;

    sx_arena_spend(c->shell->arena, 1);
    c->unknown |= ++c->depth > MAX_DEPTH;
    if (c->depth > MAX_DEPTH) {
        c->at = "";
    } else if (take(c, "(")) {
        value = expression(c);
        take(c, ")");
    } else if (isdigit((unsigned char)*c->at)) {
        value = number_operand(c);
    } else if (take(c, "++") || take(c, "--")) {
        value = variable_operand(c, c->at[-1] == '+' ? 1 : -1);
    } else if (take(c, "-") || take(c, "+") || take(c, "!")) {
        char sign = c->at[-1];

        value = operand(c);
        value = sign == '!' ? !value : apply(c, sign, 0, value);
    } else {
        value = variable_operand(c, 0);
    }
    c->depth--;
    return value;
}

static long binary(struct calculation *c, int min_precedence)
{
    long value = operand(c);

    for (int i = 0; *c->at && i < SX_COUNT(operators); i++) {
        if (operators[i].precedence >= min_precedence && take(c, operators[i].text)) {
            value = apply(c, operators[i].code, value, binary(c, operators[i].precedence + 1));
            i = -1;
        }
    }
    return value;
}

static long expression(struct calculation *c)
{
    long value = binary(c, 1);

    if (take(c, "?")) {
        long if_true = binary(c, 1), if_false = take(c, ":") ? binary(c, 1) : 0;

        value = value ? if_true : if_false;
    }
    return value;
}

bool sx_shell_arithmetic(struct sx_shell *shell, const char *text, long *value)
{
    struct calculation c = {shell, text};

    do
        *value = expression(&c);
    while (take(&c, ","));
    return !c.unknown && !*c.at;
}
