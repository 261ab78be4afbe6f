#include "inputs/syntax.h"

#include <ctype.h>
#include <string.h>

#include "common/array.h"

#define WORD_ENDS " \t\r\n;&|<>()"

enum {
    MAX_DEPTH = 100,
    MAX_HERE_DOCUMENTS = 8, /* on one line */
};

struct parser {
    struct sx_arena *arena;
    const char *at;
    int depth;
    struct here_document {
        struct sx_redirect *redirect;
        const char *delimiter;
        bool expands;
    } pending[MAX_HERE_DOCUMENTS];
    int pending_count;
};

static struct sx_command *parse_list(struct parser *p);
static struct sx_command *parse_command(struct parser *p);
static struct sx_word *parse_word(struct parser *p, const char *ends, bool quoted);

struct sx_variable *sx_syntax_variable(struct sx_arena *arena, const char *name, size_t length)
{
    static const char table;
    struct sx_variable *variable = sx_arena_record(arena, &table, name, length, sizeof(*variable));

    if (!variable->name)
        variable->name = sx_arena_copy(arena, name, length);
    return variable;
}

size_t sx_syntax_name_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isdigit((unsigned char)*text) ? 0 : length;
}

static void descend(struct parser *p)
{
    sx_arena_spend(p->arena, ++p->depth > MAX_DEPTH ? p->arena->work + 1 : 1);
}

static bool take(struct parser *p, const char *text)
{
    bool found = !strncmp(p->at, text, strlen(text));

    p->at += found ? strlen(text) : 0;
    return found;
}

static bool at_keyword(const struct parser *p, const char *keyword)
{
    return !strncmp(p->at, keyword, strlen(keyword)) && strchr(WORD_ENDS, p->at[strlen(keyword)]);
}

static void skip_blanks(struct parser *p)
{
    do
        p->at += strspn(p->at, " \t\r");
    while (take(p, "\\\n"));
    if (*p->at == '#')
        p->at = strchrnul(p->at, '\n');
}

static bool take_keyword(struct parser *p, const char *keyword)
{
    skip_blanks(p);
    return at_keyword(p, keyword) && take(p, keyword);
}

static struct sx_part *text_part(struct parser *p, const char *text, size_t length, bool quoted)
{
    struct sx_part *part = SX_ARENA_NEW(p->arena, part);

    *part = (struct sx_part){.text = sx_arena_copy(p->arena, text, length), .quoted = quoted};
    return part;
}

/* A parser for a part of the script. */
static struct parser inner_parser(const struct parser *p, const char *text, const char *end)
{
    return (struct parser){p->arena, sx_arena_copy(p->arena, text, end - text), p->depth};
}

static void read_here_document(struct parser *p, const struct here_document *document)
{
    const char *start = p->at, *end = start;
    size_t length = strlen(document->delimiter);

    for (; *end; end = p->at) {
        const char *line = end + strspn(end, "\t");

        p->at = strchrnul(line, '\n');
        take(p, "\n");
        if (!strncmp(line, document->delimiter, length) && strchr("\n", line[length]))
            break;
    }

    struct parser inner = inner_parser(p, start, end - (end > start && end[-1] == '\n'));

    if (document->expands)
        document->redirect->word = parse_word(&inner, "", true);
    else
        document->redirect->word->parts = text_part(p, inner.at, strlen(inner.at), true);
}

static void skip_lines(struct parser *p)
{
    for (skip_blanks(p); take(p, "\n"); skip_blanks(p)) {
        for (int i = 0; i < p->pending_count; i++)
            read_here_document(p, &p->pending[i]);
        p->pending_count = 0;
    }
}

/* Up to the end, or an unmatched closing parenthesis, which it leaves. */
static struct sx_word *parse_arithmetic(struct parser *p, char end)
{
    const char *start = p->at;

    for (int open = 0; *p->at && (open > 0 || (*p->at != ')' && *p->at != end)); p->at++)
        open += (*p->at == '(') - (*p->at == ')');

    struct parser inner = inner_parser(p, start, p->at);

    return parse_word(&inner, "", true);
}

static void parse_variable_name(struct parser *p, struct sx_part *part, bool in_braces)
{
    size_t length = sx_syntax_name_length(p->at);

    if (length == 0 && in_braces)
        length = strspn(p->at, "0123456789");
    if (length == 0)
        length = *p->at != '\0';
    part->type = SX_PART_VARIABLE;
    part->variable = sx_syntax_variable(p->arena, p->at, length);
    p->at += length;
}

static void parse_braces(struct parser *p, struct sx_part *part)
{
    static const char *const operators[] = {":-", ":=", ":?", ":+", "##", "%%", "//", "/#",
                                            "/%", "^^", ",,", "-",  "=",  "?",  "+",  "#",
                                            "%",  "/",  ":",  "^",  ",",  "@",  ""};
    int i = 0;

    if ((*p->at == '#' || *p->at == '!') && p->at[1] != '}')
        part->prefix = *p->at++;
    parse_variable_name(p, part, true);
    if (take(p, "[")) {
        part->index = parse_word(p, "]", false);
        take(p, "]");
    }
    while (!take(p, operators[i]))
        i++;
    part->text = operators[i];

    bool has_two = *part->text == '/' || !strcmp(part->text, ":");

    part->first = parse_word(p, !has_two ? "}" : *part->text == '/' ? "/}" : ":}", false);
    if (has_two && (take(p, "/") || take(p, ":")))
        part->second = parse_word(p, "}", false);
    take(p, "}");
}

static struct sx_part *parse_dollar(struct parser *p, bool quoted)
{
    struct sx_part *part = text_part(p, "", 0, quoted);

    if (take(p, "((")) {
        part->type = SX_PART_ARITHMETIC;
        part->first = parse_arithmetic(p, ')');
        take(p, "))");
    } else if (take(p, "[")) {
        part->type = SX_PART_ARITHMETIC;
        part->first = parse_arithmetic(p, ']');
        take(p, "]");
    } else if (take(p, "(")) {
        part->type = SX_PART_COMMAND;
        part->body = parse_list(p);
        take(p, ")");
    } else if (take(p, "{")) {
        parse_braces(p, part);
    } else if (isalnum((unsigned char)*p->at) || (*p->at && strchr("_@*#?$!", *p->at))) {
        parse_variable_name(p, part, false);
    } else {
        part->text = "$";
    }
    return part;
}

/* Up to the closing quote, which it takes. Returns that quote's place. */
static const char *skip_quoted(struct parser *p, char quote, bool has_escapes)
{
    while (*p->at && *p->at != quote)
        p->at += 1 + (has_escapes && *p->at == '\\' && p->at[1]);
    return *p->at ? p->at++ : p->at;
}

const char *sx_syntax_unescape(struct sx_arena *arena, const char *text)
{
    static const char letters[] = "tnr\\", bytes[] = "\t\n\r\\";

    if (!strchr(text, '\\'))
        return text;

    char *result = sx_arena_alloc(arena, strlen(text));

    for (char *to = result; *text; text++) {
        const char *letter = *text == '\\' && text[1] ? strchr(letters, text[1]) : NULL;

        *to++ = *(letter ? &bytes[letter - letters] : text);
        text += letter != NULL;
    }
    return result;
}

static struct sx_part *parse_backslash(struct parser *p, bool quoted)
{
    if (!*p->at || take(p, "\n"))
        return NULL;
    if (quoted && !strchr("$`\"\\", *p->at))
        return text_part(p, "\\", 1, true);
    return text_part(p, p->at++, 1, true);
}

/* The next piece of a word: any number of parts. */
static struct sx_part *parse_parts(struct parser *p, const char *ends, bool quoted)
{
    const char *start = p->at;
    struct sx_part *part;

    if (!quoted && take(p, "'"))
        return text_part(p, start + 1, skip_quoted(p, '\'', false) - start - 1, true);
    if (!quoted && take(p, "$'")) {
        part = text_part(p, start + 2, skip_quoted(p, '\'', true) - start - 2, true);
        part->text = sx_syntax_unescape(p->arena, part->text);
        return part;
    }
    if (!quoted && take(p, "\"")) {
        part = parse_word(p, "\"", true)->parts;
        take(p, "\"");
        return part ? part : text_part(p, "", 0, true);
    }
    if (take(p, "`")) {
        struct parser inner = inner_parser(p, start + 1, skip_quoted(p, '`', true));

        part = text_part(p, "", 0, quoted);
        part->type = SX_PART_COMMAND;
        part->body = parse_list(&inner);
        return part;
    }
    if (take(p, "\\"))
        return parse_backslash(p, quoted);
    if (take(p, "$"))
        return parse_dollar(p, quoted);
    for (p->at++; !strchr(ends, *p->at) && !strchr(quoted ? "$`\\" : "$`\\'\"", *p->at);)
        p->at++;
    return text_part(p, start, p->at - start, quoted);
}

static struct sx_word *parse_word(struct parser *p, const char *ends, bool quoted)
{
    struct sx_word *word = SX_ARENA_NEW(p->arena, word);
    struct sx_part **last = &word->parts;

    descend(p);
    if (!quoted && *p->at == '~' && strchr("/" WORD_ENDS, p->at[1])) {
        struct parser home = {p->arena, "HOME"};

        *last = parse_dollar(&home, true);
        last = &(*last)->next;
        p->at++;
    } else if (!quoted && (take(p, "<(") || take(p, ">("))) {
        *last = text_part(p, "", 0, true);
        (*last)->type = SX_PART_PROCESS;
        (*last)->body = parse_list(p);
        last = &(*last)->next;
        take(p, ")");
    }
    while (!strchr(ends, *p->at))
        for (*last = parse_parts(p, ends, quoted); *last;)
            last = &(*last)->next;
    p->depth--;
    return word;
}

static bool at_word(struct parser *p)
{
    skip_blanks(p);
    return !strchr(WORD_ENDS, *p->at) || (*p->at && strchr("<>", *p->at) && p->at[1] == '(');
}

/* The [key]= of an element. NULL if there is none. */
static struct sx_word *parse_subscript(struct parser *p)
{
    const char *end = p->at + strcspn(p->at, "]\n");

    if (*p->at != '[' || (strncmp(end, "]=", 2) != 0 && strncmp(end, "]+=", 3) != 0))
        return NULL;

    struct parser inner = inner_parser(p, p->at + 1, end);

    p->at = end + 1;
    return parse_word(&inner, "", false);
}

static struct sx_word *parse_elements(struct parser *p)
{
    struct sx_word *first = NULL, **last = &first;

    for (skip_lines(p); at_word(p); skip_lines(p)) {
        struct sx_word *index = parse_subscript(p);

        p->at += index != NULL;
        *last = parse_word(p, WORD_ENDS, false);
        (*last)->index = index;
        last = &(*last)->next;
    }
    take(p, ")");
    return first;
}

/* NULL, with nothing taken, if the word is no assignment. */
static struct sx_word *parse_assignment(struct parser *p)
{
    const char *name = p->at;
    size_t length = sx_syntax_name_length(name);

    p->at += length;

    struct sx_word *index = length > 0 ? parse_subscript(p) : NULL, *word;
    bool appends = take(p, "+");

    if (length == 0 || !take(p, "=")) {
        p->at = name;
        return NULL;
    }
    if (take(p, "(")) {
        SX_ARENA_NEW(p->arena, word);
        *word = (struct sx_word){.is_array = true, .elements = parse_elements(p)};
    } else {
        word = parse_word(p, WORD_ENDS, false);
    }
    word->variable = sx_syntax_variable(p->arena, name, length);
    word->index = index;
    word->appends = appends;
    return word;
}

static void await_here_document(struct parser *p, struct sx_redirect *redirect)
{
    struct here_document document = {.redirect = redirect, .expands = true};
    struct sx_text delimiter = {0};

    for (const struct sx_part *part = redirect->word->parts; part; part = part->next) {
        sx_text_add_string(p->arena, &delimiter, part->text);
        document.expands &= !part->quoted;
    }
    document.delimiter = sx_text_string(&delimiter);
    if (p->pending_count < MAX_HERE_DOCUMENTS)
        p->pending[p->pending_count++] = document;
}

/* Returns whether there was one. */
static bool parse_redirect(struct parser *p, struct sx_command *command)
{
    static const struct {
        const char *text;
        enum sx_redirect_type type;
    } operators[] = {
        {"<<<", SX_REDIRECT_TEXT},     {"<<-", SX_REDIRECT_TEXT},     {"<<", SX_REDIRECT_TEXT},
        {"<&", SX_REDIRECT_DUPLICATE}, {">&", SX_REDIRECT_DUPLICATE}, {"&>>", SX_REDIRECT_WRITE},
        {"&>", SX_REDIRECT_WRITE},     {">>", SX_REDIRECT_WRITE},     {">|", SX_REDIRECT_WRITE},
        {">", SX_REDIRECT_WRITE},      {"<", SX_REDIRECT_READ}};
    int i = 0;

    skip_blanks(p);

    const char *start = p->at;
    bool is_other = isdigit((unsigned char)*start) && *start > '1';

    p->at += isdigit((unsigned char)*start) != 0;
    while (i < SX_COUNT(operators) && !take(p, operators[i].text))
        i++;
    if (i == SX_COUNT(operators) || *p->at == '(') {
        p->at = start;
        return false;
    }

    struct sx_redirect *redirect = SX_ARENA_NEW(p->arena, redirect);

    skip_blanks(p);
    redirect->type = operators[i].type;
    if (redirect->type == SX_REDIRECT_WRITE && is_other)
        redirect->type = SX_REDIRECT_WRITE_OTHER;
    if (!strcmp(operators[i].text, ">&") && !isdigit((unsigned char)*p->at))
        redirect->type = SX_REDIRECT_WRITE;
    redirect->word = parse_word(p, WORD_ENDS, false);
    redirect->next = command->redirects;
    command->redirects = redirect;
    if (redirect->type == SX_REDIRECT_TEXT && i > 0)
        await_here_document(p, redirect);
    return true;
}

static struct sx_command *new_command(struct parser *p, enum sx_command_type type,
                                      struct sx_command *first, struct sx_command *body)
{
    struct sx_command *command = SX_ARENA_NEW(p->arena, command);

    *command = (struct sx_command){.type = type, .first = first, .body = body};
    return command;
}

static struct sx_command *parse_simple(struct parser *p)
{
    static const char *const declarations[] = {"export", "local", "declare", "typeset", "readonly"};
    struct sx_command *command = new_command(p, SX_COMMAND_SIMPLE, NULL, NULL);
    struct sx_word **last = &command->words;

    for (bool may_assign = true, declares = false;; last = &(*last)->next) {
        while (parse_redirect(p, command))
            ;
        if (!at_word(p))
            return command;
        if ((may_assign || declares) && (*last = parse_assignment(p)))
            continue;
        for (int i = 0; may_assign && i < SX_COUNT(declarations); i++)
            declares |= at_keyword(p, declarations[i]);
        may_assign = false;
        *last = parse_word(p, WORD_ENDS, false);
    }
}

static struct sx_command *parse_if(struct parser *p)
{
    struct sx_command *command = new_command(p, SX_COMMAND_IF, parse_list(p), NULL);

    descend(p);
    take_keyword(p, "then");
    command->body = parse_list(p);
    if (take_keyword(p, "elif")) {
        command->other = parse_if(p);
    } else {
        command->other = take_keyword(p, "else") ? parse_list(p) : NULL;
        take_keyword(p, "fi");
    }
    p->depth--;
    return command;
}

static struct sx_command *parse_loop_body(struct parser *p, struct sx_command *loop)
{
    skip_blanks(p);
    take(p, ";");
    skip_lines(p);
    take_keyword(p, "do");
    loop->body = parse_list(p);
    take_keyword(p, "done");
    return loop;
}

static struct sx_command *parse_arithmetic_command(struct parser *p, const char *end)
{
    struct sx_command *command = new_command(p, SX_COMMAND_ARITHMETIC, NULL, NULL);

    command->words = parse_arithmetic(p, *end);
    take(p, end);
    return command;
}

static struct sx_command *parse_for(struct parser *p)
{
    struct sx_command *loop = new_command(p, SX_COMMAND_FOR, NULL, NULL);

    skip_blanks(p);
    if (take(p, "((")) {
        struct sx_command *start = parse_arithmetic_command(p, ";");

        loop->type = SX_COMMAND_WHILE;
        loop->first = parse_arithmetic_command(p, ";");
        loop->other = parse_arithmetic_command(p, "))");
        start->next = parse_loop_body(p, loop);
        return new_command(p, SX_COMMAND_GROUP, NULL, start);
    }
    loop->variable = sx_syntax_variable(p->arena, p->at, sx_syntax_name_length(p->at));
    p->at += sx_syntax_name_length(p->at);
    if (take_keyword(p, "in")) {
        for (struct sx_word **last = &loop->words; at_word(p); last = &(*last)->next)
            *last = parse_word(p, WORD_ENDS, false);
    } else {
        loop->words = parse_word(&(struct parser){p->arena, "$@"}, "", true);
    }
    return parse_loop_body(p, loop);
}

static struct sx_command *parse_case(struct parser *p)
{
    struct sx_command *command = new_command(p, SX_COMMAND_CASE, NULL, NULL);

    skip_blanks(p);
    command->words = parse_word(p, WORD_ENDS, false);
    skip_lines(p);
    take_keyword(p, "in");
    skip_lines(p);
    for (struct sx_command **last = &command->body; !take_keyword(p, "esac");
         last = &(*last)->next) {
        take(p, "(");
        if (!at_word(p))
            break;
        *last = new_command(p, SX_COMMAND_GROUP, NULL, NULL);
        for (struct sx_word **pattern = &(*last)->words; at_word(p); pattern = &(*pattern)->next) {
            *pattern = parse_word(p, WORD_ENDS, false);
            skip_blanks(p);
            take(p, "|");
        }
        take(p, ")");
        (*last)->body = parse_list(p);
        p->at += strspn(p->at, ";&");
        skip_lines(p);
    }
    return command;
}

static struct sx_command *parse_test(struct parser *p)
{
    struct sx_command *command = new_command(p, SX_COMMAND_TEST, NULL, NULL);

    for (struct sx_word **last = &command->words; skip_lines(p), *p->at && !take_keyword(p, "]]");
         last = &(*last)->next)
        *last = parse_word(p, " \t\r\n", false);
    return command;
}

/* NULL, with nothing taken, if no function is defined here. */
static struct sx_command *parse_function(struct parser *p)
{
    bool has_keyword = take_keyword(p, "function");

    skip_blanks(p);

    const char *name = p->at;
    size_t length = strcspn(name, WORD_ENDS "=$'\"");

    p->at += length + strspn(name + length, " \t");
    if ((length == 0 || !take(p, "()")) && !has_keyword) {
        p->at = name;
        return NULL;
    }
    skip_lines(p);

    struct sx_command *command = new_command(p, SX_COMMAND_FUNCTION, NULL, parse_command(p));

    command->variable = sx_syntax_variable(p->arena, name, length);
    return command;
}

static struct sx_command *parse_group(struct parser *p, enum sx_command_type type, const char *end)
{
    struct sx_command *command = new_command(p, type, NULL, parse_list(p));

    take(p, end);
    return command;
}

static struct sx_command *parse_bare_command(struct parser *p)
{
    if (take_keyword(p, "if"))
        return parse_if(p);
    if (take_keyword(p, "while"))
        return parse_loop_body(p, new_command(p, SX_COMMAND_WHILE, parse_list(p), NULL));
    if (take_keyword(p, "until"))
        return parse_loop_body(p, new_command(p, SX_COMMAND_WHILE,
                                              new_command(p, SX_COMMAND_NOT, NULL, parse_list(p)),
                                              NULL));
    if (take_keyword(p, "for"))
        return parse_for(p);
    if (take_keyword(p, "case"))
        return parse_case(p);
    if (take_keyword(p, "[["))
        return parse_test(p);
    if (take_keyword(p, "!"))
        return new_command(p, SX_COMMAND_NOT, NULL, parse_command(p));
    if (take_keyword(p, "{"))
        return parse_group(p, SX_COMMAND_GROUP, "}");
    if (take(p, "(("))
        return parse_arithmetic_command(p, "))");
    if (take(p, "("))
        return parse_group(p, SX_COMMAND_SUBSHELL, ")");

    struct sx_command *function = parse_function(p);

    return function ? function : parse_simple(p);
}

static struct sx_command *parse_command(struct parser *p)
{
    descend(p);
    take_keyword(p, "time");

    struct sx_command *command = parse_bare_command(p);

    while (parse_redirect(p, command))
        ;
    p->depth--;
    return command;
}

static struct sx_command *parse_pipeline(struct parser *p)
{
    struct sx_command *command = parse_command(p);

    while (strncmp(p->at, "||", 2) != 0 && (take(p, "|&") || take(p, "|"))) {
        skip_lines(p);
        command = new_command(p, SX_COMMAND_PIPE, command, parse_command(p));
    }
    return command;
}

static struct sx_command *parse_and_or(struct parser *p)
{
    struct sx_command *command = parse_pipeline(p);

    for (bool is_and; (is_and = take(p, "&&")) || take(p, "||");) {
        skip_lines(p);
        command =
            new_command(p, is_and ? SX_COMMAND_AND : SX_COMMAND_OR, command, parse_pipeline(p));
    }
    return command;
}

static bool at_list_end(struct parser *p)
{
    static const char *const keywords[] = {"then", "elif", "else", "fi", "do", "done", "esac", "}"};

    skip_lines(p);
    for (int i = 0; i < SX_COUNT(keywords); i++)
        if (at_keyword(p, keywords[i]))
            return true;
    return strchr(")", *p->at) || !strncmp(p->at, ";;", 2) || !strncmp(p->at, ";&", 2);
}

static struct sx_command *parse_list(struct parser *p)
{
    struct sx_command *first = NULL;

    for (struct sx_command **last = &first; !at_list_end(p); last = &(*last)->next) {
        const char *start = p->at;

        *last = parse_and_or(p);
        if (p->at == start || *p->at == '&' ||
            (*p->at == ';' && p->at[1] != ';' && p->at[1] != '&'))
            p->at++;
    }
    return first;
}

struct sx_command *sx_syntax_parse(struct sx_arena *arena, const char *script)
{
    struct parser parser = {arena, script};
    struct sx_command *first = NULL, **last = &first;

    for (; *parser.at; parser.at = strchrnul(parser.at, '\n'))
        for (*last = parse_list(&parser); *last;)
            last = &(*last)->next;
    return first;
}
