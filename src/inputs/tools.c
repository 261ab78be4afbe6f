#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "inputs/shell.h"

enum {
    MIN_REMEMBERED_LINES = 4, /* less is quicker to work out again */
    MAX_FIND_DEPTH = 8,
    MAX_WIDTH = 99,
};

#define OPTION(letter) SX_TOOL_OPTION(tool, letter)

void sx_tool_print(struct sx_tool_call *tool, const char *text)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        sx_list_push(tool->arena, &tool->out, sx_arena_copy(tool->arena, text, end - text));
        if (!end[1])
            return;
    }
    sx_list_push(tool->arena, &tool->out, text);
}

/* Takes one conversion off the format, from after its %. False if it is none that names use. */
static bool convert(struct sx_arena *arena, struct sx_text *text, const char **format,
                    const char *value)
{
    char *end, digits[2 * MAX_WIDTH];
    long width = strtol(*format, &end, 10), precision = *end == '.' ? strtol(end + 1, &end, 10) : 0;
    bool zeros = **format == '0' || precision > 0;

    if (!*end || !strchr("sdiug", *end) || width < 0 || width > MAX_WIDTH || precision < 0 ||
        precision > MAX_WIDTH || (*end == 's' && width + precision > 0))
        return false;
    if (*end != 's')
        snprintf(digits, sizeof(digits), zeros ? "%0*ld" : "%*ld", (int)SX_MAX(width, precision),
                 strtol(value, NULL, 10));
    sx_text_add_string(arena, text, *end == 's' || sx_is_unknown(value) ? value : digits);
    *format = end + 1;
    return true;
}

const char *sx_tool_format(struct sx_arena *arena, const char *format, struct sx_list values)
{
    struct sx_text text = {0};
    int used = 0;

    format = sx_syntax_unescape(arena, format);
    do {
        for (const char *at = format; *at;) {
            size_t plain = strcspn(at, "%");

            sx_arena_spend(arena, 1);
            sx_text_add(arena, &text, at, plain + (at[plain] && at[plain + 1] == '%'));
            at += plain;
            if (!*at)
                break;
            if (*++at == '%')
                at++;
            else if (!convert(arena, &text, &at,
                              used++ < values.count ? values.items[used - 1] : ""))
                return NULL;
        }
    } while (used > 0 && used < values.count);
    return sx_text_string(&text);
}

static bool cat(struct sx_tool_call *tool)
{
    tool->out = tool->in;
    return true;
}

static bool wc(struct sx_tool_call *tool)
{
    sx_tool_print(tool, sx_arena_number(tool->arena, tool->in.count));
    return OPTION('l');
}

static struct sx_file *file_of(struct sx_tool_call *tool, const char *path)
{
    return sx_files_get(tool->shell->files, tool->shell->folder, path);
}

static const char *child_path(struct sx_tool_call *tool, const char *folder, const char *name)
{
    return sx_arena_join(tool->arena, (struct sx_list){(const char *[]){folder, name}, 2},
                         *folder && folder[strlen(folder) - 1] == '/' ? "" : "/");
}

static bool ls(struct sx_tool_call *tool)
{
    const char *only = tool->operands.count > 0 ? tool->operands.items[0] : ".";
    struct sx_files *files = tool->shell->files;

    if (tool->operands.count <= 1 && !OPTION('d') &&
        sx_files_type(files, file_of(tool, only)) == SX_FILE_FOLDER)
        tool->in = sx_files_glob(files, file_of(tool, only)->path, "*");
    else if (tool->operands.count > 1 || !strchr(only, '*'))
        tool->in = tool->operands;
    SX_TOOL_OPTION(tool, 'V') = OPTION('v');
    return sx_tool_sort(tool);
}

struct find_test {
    const char *name;
    char type;
    long min_depth, max_depth;
};

static void find_in(struct sx_tool_call *tool, const struct find_test *test, const char *path,
                    int depth)
{
    struct sx_file *file = file_of(tool, path);
    bool matches = depth >= test->min_depth && fnmatch(test->name, basename(path), 0) == 0;
    bool is_folder = (depth < test->max_depth || (matches && test->type)) &&
                     sx_files_type(tool->shell->files, file) == SX_FILE_FOLDER;

    if (matches && (!test->type || is_folder == (test->type == 'd')))
        sx_list_push(tool->arena, &tool->out, path);
    if (!is_folder || depth >= test->max_depth)
        return;

    struct sx_list names = sx_files_list(tool->shell->files, file);

    for (int i = 0; i < names.count; i++)
        find_in(tool, test, child_path(tool, path, names.items[i]), depth + 1);
}

/* The order is find's only once it has been sorted, as scripts that count on an order do. */
static bool find(struct sx_tool_call *tool)
{
    struct find_test test = {.name = "*", .max_depth = MAX_FIND_DEPTH};
    struct sx_list words = tool->operands;

    if (words.count > 0 && !strcmp(words.items[0], "-L"))
        words = sx_list_slice(words, 1, words.count);
    if (words.count % 2 == 0)
        return false;
    for (int i = 1; i < words.count; i += 2) {
        const char *name = words.items[i], *value = words.items[i + 1];

        if (!strcmp(name, "-name") || !strcmp(name, "-iname"))
            test.name = value;
        else if (!strcmp(name, "-type"))
            test.type = *value;
        else if (!strcmp(name, "-mindepth"))
            test.min_depth = strtol(value, NULL, 10);
        else if (!strcmp(name, "-maxdepth"))
            test.max_depth = SX_MIN(strtol(value, NULL, 10), MAX_FIND_DEPTH);
        else
            return false;
    }
    find_in(tool, &test, words.items[0], 0);
    return true;
}

/* The place of the path's last part, once the slashes after that are cut off. */
static char *last_part(char *path)
{
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    return basename(path);
}

static bool base_name(struct sx_tool_call *tool)
{
    bool has_many = OPTION('a') || OPTION('s');
    const char *suffix = OPTION('s')                             ? OPTION('s')
                         : !has_many && tool->operands.count > 1 ? tool->operands.items[1]
                                                                 : "";

    for (int i = 0; i < tool->operands.count && (has_many || i == 0); i++) {
        char *name = last_part(
            sx_arena_copy(tool->arena, tool->operands.items[i], strlen(tool->operands.items[i])));
        size_t length = strlen(name);

        if (length > strlen(suffix) && !strcmp(name + length - strlen(suffix), suffix))
            name[length - strlen(suffix)] = '\0';
        sx_tool_print(tool, name);
    }
    return true;
}

static bool folder_name(struct sx_tool_call *tool)
{
    for (int i = 0; i < tool->operands.count; i++) {
        char *path =
            sx_arena_copy(tool->arena, tool->operands.items[i], strlen(tool->operands.items[i]));

        *last_part(path) = '\0';
        last_part(path);
        sx_tool_print(tool, *path ? path : ".");
    }
    return true;
}

static bool full_path(struct sx_tool_call *tool)
{
    sx_tool_print(tool,
                  file_of(tool, tool->operands.count > 0 ? tool->operands.items[0] : ".")->path);
    return true;
}

static bool seq(struct sx_tool_call *tool)
{
    long numbers[3] = {1, 1, 1};
    int count = tool->operands.count;
    char format[24];

    for (int i = 0; i < count && count <= 3; i++) {
        char *end;
        long number = strtol(tool->operands.items[i], &end, 10);

        if (*end || number < 0 || number > INT32_MAX)
            return false;
        numbers[i == count - 1 ? 2 : i] = number;
    }
    if (count == 0 || count > 3 || numbers[1] < 1)
        return false;
    snprintf(format, sizeof(format), "%%0%dd",
             OPTION('w') ? (int)strlen(tool->operands.items[count - 1]) : 1);
    for (long n = numbers[0]; n <= numbers[2]; n += numbers[1]) {
        const char *number = sx_arena_number(tool->arena, n);
        const char *line = sx_tool_format(tool->arena, OPTION('f') ? OPTION('f') : format,
                                          (struct sx_list){&number, 1});

        sx_tool_print(tool, line ? line : SX_UNKNOWN);
    }
    return true;
}

static bool calculate(struct sx_tool_call *tool)
{
    const char *text =
        sx_arena_join(tool->arena, tool->in.count > 0 ? tool->in : tool->operands, " ");
    long value;

    if (!sx_shell_arithmetic(tool->shell, text, &value))
        return false;
    sx_tool_print(tool, sx_arena_number(tool->arena, value));
    return true;
}

/* With no command it trims blanks. Its one other use in picking a name is with basename. */
static bool xargs(struct sx_tool_call *tool)
{
    struct sx_list words =
        sx_list_split(tool->arena, sx_arena_join(tool->arena, tool->in, " "), " \t", 0);

    if (tool->operands.count == 0) {
        sx_tool_print(tool, sx_arena_join(tool->arena, words, OPTION('n') ? "\n" : " "));
        return true;
    }
    if (strcmp(tool->operands.items[0], "basename") != 0)
        return false;
    OPTION('s') = tool->operands.count == 3 ? tool->operands.items[2] : "";
    tool->operands = words;
    return base_name(tool);
}

enum {
    NO_INPUT = -1, /* it reads no lines */
    STDIN = -2,    /* it reads no files */
};

static const struct tool {
    const char *name;
    bool (*run)(struct sx_tool_call *tool);
    const char *options; /* as for getopt(); NULL to take all words for operands */
    int first_file;      /* among its operands */
} tools[] = {
    {"sed", sx_tool_sed, "nErse:", 1},
    {"awk", sx_tool_awk, "F:v:", 1},
    {"gawk", sx_tool_awk, "F:v:", 1},
    {"head", sx_tool_head, "n:q", 0},
    {"tail", sx_tool_tail, "n:q", 0},
    {"cut", sx_tool_cut, "d:f:c:", 0},
    {"cat", cat, "", 0},
    {"grep", sx_tool_grep, "vwxEFhm:e:", 1},
    {"sort", sx_tool_sort, "unVr", 0},
    {"uniq", sx_tool_uniq, "", 0},
    {"tr", sx_tool_tr, "ds", STDIN},
    {"wc", wc, "l", STDIN},
    {"xargs", xargs, "n:I:", STDIN},
    {"bc", calculate, "", STDIN},
    {"expr", calculate, NULL, NO_INPUT},
    {"ls", ls, "dvr", NO_INPUT},
    {"find", find, NULL, NO_INPUT},
    {"basename", base_name, "as:", NO_INPUT},
    {"dirname", folder_name, "", NO_INPUT},
    {"realpath", full_path, "ems", NO_INPUT},
    {"readlink", full_path, "efm", NO_INPUT},
    {"pwd", full_path, "LP", NO_INPUT},
    {"seq", seq, "wf:", NO_INPUT},
};

/* False for an option that would change the output in ways that are not known here. */
static bool read_options(struct sx_tool_call *tool, const char *letters, struct sx_list words)
{
    for (int i = 0; i < words.count; i++) {
        const char *word = words.items[i];

        if (sx_is_unknown(word))
            return false;
        if (*word != '-' || !word[1] || !letters)
            sx_list_push(tool->arena, &tool->operands, word);
        else if (isdigit((unsigned char)word[1]))
            OPTION('n') = strstr(letters, "n:") ? word + 1 : NULL;
        for (const char *at = word + 1;
             letters && *word == '-' && *at && !isdigit((unsigned char)word[1]); at++) {
            const char *letter = isalpha((unsigned char)*at) ? strchr(letters, *at) : NULL;

            if (!letter || (letter[1] == ':' && !at[1] && i + 1 == words.count))
                return false;
            OPTION(*at) = letter[1] != ':' ? "" : at[1] ? at + 1 : words.items[++i];
            if (letter[1] != ':')
                continue;
            if (*at == 'e' || *at == 'v')
                sx_list_push(tool->arena, &tool->repeated, OPTION(*at));
            break;
        }
    }
    return true;
}

static bool read_input(struct sx_tool_call *tool, const struct tool *kind, struct sx_stream *in)
{
    int first = kind->first_file - (OPTION('e') != NULL);

    if (kind->first_file == NO_INPUT)
        return true;
    if (tool->operands.count < first)
        return false;
    if (kind->first_file == STDIN || tool->operands.count == first) {
        tool->in = sx_shell_read(tool->shell, in) ? in->lines : tool->in;
        return in && in->known;
    }
    for (int i = SX_MAX(first, 0); i < tool->operands.count; i++) {
        struct sx_stream file = {.file = file_of(tool, tool->operands.items[i])};

        if (!sx_shell_read(tool->shell, &file))
            return false;
        sx_list_append(tool->arena, &tool->in, file.lines);
    }
    return true;
}

struct remembered_output {
    struct sx_list lines;
    bool was_run, known;
};

/* Each task filters the same list in the same way, before it picks its own line. */
static struct remembered_output *output_of(struct sx_shell *shell, const struct sx_call *call,
                                           struct sx_list in)
{
    struct sx_text key = {0};

    sx_text_add(shell->arena, &key, (const char *)&in.count, sizeof(in.count));
    for (int i = 0; i < call->words.count; i++)
        sx_text_add(shell->arena, &key, call->words.items[i], strlen(call->words.items[i]) + 1);
    return sx_arena_record(shell->arena, in.count > 0 ? (const void *)in.items : shell->folder,
                           key.bytes, key.length, sizeof(struct remembered_output));
}

/* Of `ls` with a glob, whose words are as many as the tasks, only the ends tell it from others. */
static struct sx_call abridged(struct sx_shell *shell, struct sx_call call)
{
    struct sx_list words = sx_list_slice(call.words, 0, MIN_REMEMBERED_LINES);

    sx_list_append(shell->arena, &words,
                   sx_list_slice(call.words, call.words.count - 1, call.words.count));
    sx_list_push(shell->arena, &words, sx_arena_number(shell->arena, call.words.count));
    call.words = words;
    return call;
}

bool sx_shell_tool(struct sx_shell *shell, const struct sx_call *call)
{
    struct sx_tool_call tool = {.shell = shell, .arena = shell->arena};
    struct remembered_output once = {0}, *output = &once;
    const struct tool *kind = tools;

    while (kind < tools + SX_COUNT(tools) && strcmp(kind->name, call->name) != 0)
        kind++;
    if (kind == tools + SX_COUNT(tools))
        return false;
    if (kind->run == ls) {
        struct sx_call key = abridged(shell, *call);

        output = output_of(shell, &key, tool.in);
    }
    if (!output->was_run) {
        if (!read_options(&tool, kind->options, sx_list_slice(call->words, 1, call->words.count)) ||
            !read_input(&tool, kind, call->in))
            return false;
        if (tool.in.count >= MIN_REMEMBERED_LINES || kind->run == find || kind->run == seq)
            output = output_of(shell, call, tool.in);
    }
    if (!output->was_run) {
        output->known = kind->run(&tool);
        output->lines = tool.out;
        output->was_run = !tool.used_variables;
    }
    if (output->known)
        sx_list_append(shell->arena, call->out, output->lines);
    return output->known;
}
