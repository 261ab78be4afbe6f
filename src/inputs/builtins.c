#include <fnmatch.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/token.h"
#include "inputs/shell.h"

enum {
    MAX_SCRIPT_BYTES = 64 << 10, /* of one that the job's script calls */
    MAX_TEST_WORDS = 32,
};

static struct sx_list rest_of(struct sx_list words, int first)
{
    return sx_list_slice(words, first, words.count);
}

static bool is_in(const char *word, const char *list)
{
    return sx_token_is_in(sx_token_of(word), list);
}

static enum sx_status compare(const char *left, const char *op, const char *right)
{
    char *left_end, *right_end;
    long a = strtol(left, &left_end, 10), b = strtol(right, &right_end, 10);

    if (sx_is_unknown(left) || sx_is_unknown(right))
        return SX_STATUS_UNKNOWN;
    if (*op != '-')
        return is_in(op, "=,==,!=") ? sx_status_of((fnmatch(right, left, 0) == 0) == (*op == '='))
                                    : SX_STATUS_UNKNOWN;
    if (*left_end || *right_end || !is_in(op, "-eq,-ne,-lt,-le,-gt,-ge"))
        return SX_STATUS_UNKNOWN;
    return sx_status_of(is_in(op, a == b ? "-eq,-le,-ge" : a < b ? "-ne,-lt,-le" : "-ne,-gt,-ge"));
}

/* Tests of files are unknown, since earlier jobs may yet make or remove them. */
enum sx_status sx_shell_test(struct sx_list words)
{
    const char **word = words.items;

    if (words.count == 0 || words.count > MAX_TEST_WORDS)
        return SX_STATUS_UNKNOWN;
    for (int is_and = 0; words.count > 3 && is_and < 2; is_and++) {
        for (int i = 1; i < words.count; i++) {
            if (!is_in(word[i], is_and ? "&&,-a" : "||,-o"))
                continue;

            enum sx_status left = sx_shell_test(sx_list_slice(words, 0, i));
            enum sx_status right = sx_shell_test(rest_of(words, i + 1)),
                           decisive = sx_status_of(!is_and);

            return left == decisive || right == decisive ? decisive : SX_MAX(left, right);
        }
    }
    if (words.count > 1 && !strcmp(word[0], "!")) {
        enum sx_status status = sx_shell_test(rest_of(words, 1));

        return status == SX_STATUS_UNKNOWN ? status : sx_status_of(status == SX_STATUS_FALSE);
    }
    if (words.count == 3)
        return compare(word[0], word[1], word[2]);
    if (words.count == 1 || (words.count == 2 && is_in(word[0], "-n,-z")))
        return compare(word[words.count - 1],
                       words.count == 2 && word[0][1] == 'z' ? "=" : "!=", "");
    return SX_STATUS_UNKNOWN;
}

static enum sx_status test(struct sx_shell *shell, const struct sx_call *call)
{
    (void)shell;
    return sx_shell_test(sx_list_slice(call->words, 1, call->words.count - (*call->name == '[')));
}

static enum sx_status change_folder(struct sx_shell *shell, const struct sx_call *call)
{
    const char *path = call->words.items[call->words.count - 1];
    struct sx_list back =
        sx_shell_get(shell, sx_syntax_variable(shell->arena, "OLDPWD", strlen("OLDPWD")));

    if (!strcmp(path, "-") || !strcmp(call->name, "popd"))
        path = back.count > 0 ? back.items[0] : ".";
    else if (call->words.count == 1)
        return SX_STATUS_TRUE;
    /* An unknown folder is the job's own scratch, and what it has there it copied from elsewhere.
     */
    sx_shell_set_named(shell, "OLDPWD", shell->folder);
    shell->folder = sx_files_get(shell->files, shell->folder, path)->path;
    sx_shell_set_named(shell, "PWD", shell->folder);
    return SX_STATUS_TRUE;
}

/* The names after the options. *array gets whether one of those is -a. */
static struct sx_list names_to_read(const struct sx_call *call, bool *is_array, long *skipped)
{
    int i = 1;

    for (; i < call->words.count && *call->words.items[i] == '-'; i++) {
        const char *option = call->words.items[i];

        *is_array |= strchr(option, 'a') != NULL;
        if (i + 1 < call->words.count && !strcmp(option, "-s"))
            *skipped = strtol(call->words.items[++i], NULL, 10);
        else if (strchr("dnpu", option[strlen(option) - 1]))
            i++;
    }
    return rest_of(call->words, i);
}

static enum sx_status read_lines(struct sx_shell *shell, const struct sx_call *call)
{
    bool is_mapfile = strcmp(call->name, "read") != 0, is_array = is_mapfile;
    long skipped = 0;
    struct sx_list names = names_to_read(call, &is_array, &skipped), values = {0};
    bool known = sx_shell_read(shell, call->in), has_line = known && call->in->lines.count > 0;

    if (names.count == 0)
        sx_list_push(shell->arena, &names, is_mapfile ? "MAPFILE" : "REPLY");
    if (!known) {
        sx_list_push(shell->arena, &values, SX_UNKNOWN);
    } else if (is_mapfile) {
        values = sx_list_slice(call->in->lines, skipped, call->in->lines.count);
    } else if (has_line) {
        values = sx_list_split(shell->arena, call->in->lines.items[0], sx_shell_separators(shell),
                               is_array ? 0 : names.count);
        call->in->lines = rest_of(call->in->lines, 1);
    }
    for (int i = 0; i < names.count; i++)
        sx_shell_set_list(
            shell, sx_syntax_variable(shell->arena, names.items[i], strlen(names.items[i])),
            (struct sx_value){is_array || !known ? values : sx_list_slice(values, i, i + 1)});
    return known ? sx_status_of(has_line) : SX_STATUS_UNKNOWN;
}

static enum sx_status print(struct sx_shell *shell, const struct sx_call *call)
{
    struct sx_list words = rest_of(call->words, 1);
    struct sx_tool_call tool = {.arena = shell->arena};
    const char *text, *target = NULL;
    bool has_escapes = false;

    if (*call->name == 'e') {
        for (; words.count > 0 && is_in(words.items[0], "-n,-e,-ne,-en"); words = rest_of(words, 1))
            has_escapes |= strchr(words.items[0], 'e') != NULL;
        text = sx_arena_join(shell->arena, words, " ");
        text = has_escapes ? sx_syntax_unescape(shell->arena, text) : text;
    } else {
        if (words.count > 2 && !strcmp(words.items[0], "-v")) {
            target = words.items[1];
            words = rest_of(words, 2);
        }
        text = words.count > 0 && (target || call->out)
                   ? sx_tool_format(shell->arena, words.items[0], rest_of(words, 1))
                   : NULL;
    }
    if (target) {
        sx_shell_set_named(shell, target, text ? text : SX_UNKNOWN);
    } else if (call->out) {
        sx_tool_print(&tool, text && !sx_is_unknown(text) ? text : SX_UNKNOWN);
        sx_list_append(shell->arena, call->out, tool.out);
    }
    return SX_STATUS_TRUE;
}

static enum sx_status set_arguments(struct sx_shell *shell, const struct sx_call *call)
{
    struct sx_list arguments = sx_list_slice(shell->arguments, 0, 1), rest;
    const char *first = call->words.count > 1 ? call->words.items[1] : "1";

    if (!strcmp(call->name, "shift"))
        rest = sx_list_slice(rest_of(shell->arguments, 1), strtol(first, NULL, 10), INT32_MAX);
    else if (call->words.count > 1 && (!strcmp(first, "--") || !strchr("-+", *first)))
        rest = rest_of(call->words, 1 + (*first == '-'));
    else
        return SX_STATUS_TRUE;
    sx_list_append(shell->arena, &arguments, rest);
    shell->arguments = arguments;
    return SX_STATUS_TRUE;
}

static enum sx_status getopts(struct sx_shell *shell, const struct sx_call *call)
{
    long next;

    if (call->words.count != 3 || !sx_shell_arithmetic(shell, "OPTIND", &next))
        return SX_STATUS_UNKNOWN;

    struct sx_list rest = sx_list_slice(shell->arguments, next = SX_MAX(next, 1), INT32_MAX);
    const char *option = rest.count > 0 ? rest.items[0] : "";

    if (*option != '-' || strchr("-", option[1]))
        return SX_STATUS_FALSE;

    const char *letter = strchr(call->words.items[1], option[1]);
    bool takes_next = letter && letter[1] == ':' && !option[2] && rest.count > 1;

    sx_shell_set_named(shell, call->words.items[2], sx_arena_copy(shell->arena, option + 1, 1));
    sx_shell_set_named(shell, "OPTARG", takes_next ? rest.items[1] : option + 2);
    sx_shell_set_named(shell, "OPTIND", sx_arena_number(shell->arena, next + 1 + takes_next));
    return SX_STATUS_TRUE;
}

static enum sx_status let(struct sx_shell *shell, const struct sx_call *call)
{
    long value;

    for (int i = 1; i < call->words.count; i++)
        sx_shell_arithmetic(shell, call->words.items[i], &value);
    return SX_STATUS_UNKNOWN;
}

static enum sx_status declare(struct sx_shell *shell, const struct sx_call *call)
{
    bool is_associative = call->words.count > 1 && !strncmp(call->words.items[1], "-A", 2);

    for (int i = 1; (is_associative || *call->name == 'u') && i < call->words.count; i++)
        sx_shell_set_list(
            shell,
            sx_syntax_variable(shell->arena, call->words.items[i], strlen(call->words.items[i])),
            (struct sx_value){.associative = is_associative});
    return SX_STATUS_TRUE;
}

/* One that only may happen is passed over, as the inputs are named on the other path. */
static enum sx_status jump(struct sx_shell *shell, const struct sx_call *call)
{
    if (shell->doubts == 0)
        shell->jump = *call->name == 'c'   ? SX_JUMP_CONTINUE
                      : *call->name == 'b' ? SX_JUMP_BREAK
                                           : SX_JUMP_RETURN;
    return SX_STATUS_UNKNOWN;
}

/* Each text is parsed once. */
static const struct sx_command *parse(struct sx_shell *shell, const void *text_id, const char *text)
{
    struct {
        const struct sx_command *list;
    } *parsed = sx_arena_record(shell->arena, text_id, "", 0, sizeof(*parsed));

    if (!parsed->list)
        parsed->list = sx_syntax_parse(shell->arena, text);
    return parsed->list;
}

static const struct sx_command *parse_file(struct sx_shell *shell, const char *path,
                                           bool must_name_shell)
{
    struct sx_file *file = sx_files_get(shell->files, shell->folder, path);

    if (sx_is_unknown(path) || sx_files_type(shell->files, file) != SX_FILE_REGULAR ||
        file->bytes > MAX_SCRIPT_BYTES ||
        (must_name_shell && !sx_files_is_shell_script(shell->files, file)) ||
        !sx_files_read(shell->files, file))
        return NULL;
    return parse(shell, file, file->text);
}

/* Those that set up a login or a package manager name no inputs, and take long to follow. */
static enum sx_status source(struct sx_shell *shell, const struct sx_call *call)
{
    const char *path = call->words.count > 1 ? call->words.items[1] : ".";
    struct sx_call inner = {call->words.count > 2 ? rest_of(call->words, 1) : (struct sx_list){0},
                            .in = call->in};

    if (!is_in(basename(path), ".bashrc,.bash_profile,.profile,activate") &&
        !strstr(path, "/profile.d/") && !strstr(path, "/init/"))
        sx_shell_call(shell, parse_file(shell, path, false), &inner, false);
    return SX_STATUS_UNKNOWN;
}

static enum sx_status evaluate(struct sx_shell *shell, const struct sx_call *call)
{
    const char *text = sx_arena_join(shell->arena, rest_of(call->words, 1), " ");

    return sx_shell_run_list(shell, sx_syntax_parse(shell->arena, text), call->in, call->out);
}

/* `true` is unknown too, so that `while true` ends. */
static enum sx_status ignore(struct sx_shell *shell, const struct sx_call *call)
{
    if (call->out)
        sx_list_push(shell->arena, call->out, SX_UNKNOWN);
    return !strcmp(call->name, "false") ? SX_STATUS_FALSE : SX_STATUS_UNKNOWN;
}

typedef enum sx_status builtin_function(struct sx_shell *shell, const struct sx_call *call);

bool sx_shell_builtin(struct sx_shell *shell, const struct sx_call *call, enum sx_status *status)
{
    static const struct builtin {
        const char *names;
        builtin_function *run;
    } builtins[] = {
        {"[,test", test},
        {"cd,pushd,popd", change_folder},
        {"read,mapfile,readarray", read_lines},
        {"echo,printf", print},
        {"set,shift", set_arguments},
        {"getopts", getopts},
        {"let", let},
        {"export,local,declare,typeset,readonly,unset", declare},
        {"break,continue,return,exit", jump},
        {"source,.", source},
        {"eval", evaluate},
        {":,true,false,module,ml,trap,ulimit,umask,shopt,wait,sleep,date,hostname,which,df",
         ignore},
        {NULL},
    };
    struct {
        const struct builtin *builtin;
    } *found =
        sx_arena_record(shell->arena, builtins, call->name, strlen(call->name), sizeof(*found));

    if (!found->builtin)
        for (found->builtin = builtins;
             found->builtin->names && !is_in(call->name, found->builtin->names);)
            found->builtin++;
    if (found->builtin->run)
        *status = found->builtin->run(shell, call);
    return found->builtin->run;
}

/* Follows a shell, given its arguments. */
static bool follow_shell(struct sx_shell *shell, struct sx_call call)
{
    bool has_command = false;

    for (; call.words.count > 0 && *call.words.items[0] == '-'; call.words = rest_of(call.words, 1))
        has_command |= call.words.items[0][1] != '-' && strchr(call.words.items[0], 'c');

    const char *text = call.words.count > 0 ? call.words.items[0]
                       : sx_shell_read(shell, call.in)
                           ? sx_arena_join(shell->arena, call.in->lines, "\n")
                           : "";
    const struct sx_command *list = has_command || call.words.count == 0
                                        ? parse(shell, text, text)
                                        : parse_file(shell, text, false);

    call.words = rest_of(call.words, has_command);
    call.in = NULL;
    sx_shell_call(shell, list, &call, true);
    return list;
}

bool sx_shell_follow(struct sx_shell *shell, const struct sx_call *call)
{
    bool is_launcher = is_in(call->name, "srun,time,exec,env,nice,nohup,timeout,mpirun,mpiexec,"
                                         "singularity,apptainer,conda,mamba,micromamba");

    for (int i = 0; i < (is_launcher ? call->words.count : 1); i++) {
        const char *word = call->words.items[i], *dot = strrchr(basename(word), '.');
        struct sx_call inner = {rest_of(call->words, i), .in = call->in, .out = call->out};
        const struct sx_command *list;

        if (is_in(basename(word), "bash,sh,dash,zsh,ksh")) {
            inner.words = rest_of(inner.words, 1);
            return follow_shell(shell, inner);
        }
        /* A launcher's arguments may be data, which is not to be opened for each task. */
        if ((i == 0 ? strchr(word, '/') != NULL
             : dot  ? !strcmp(dot, ".sh")
                    : !strncmp(word, "./", 2)) &&
            (list = parse_file(shell, word, !dot || strcmp(dot, ".sh") != 0))) {
            sx_shell_call(shell, list, &inner, true);
            return true;
        }
    }
    return false;
}
