#include <fnmatch.h>

#include "common/array.h"
#include "common/hash.h"
#include "inputs/shell.h"

enum {
    MAX_DEPTH = 60,
    COMMAND_STEPS = 4,
};

static enum sx_status negate(enum sx_status status)
{
    return status == SX_STATUS_UNKNOWN ? status : sx_status_of(status == SX_STATUS_FALSE);
}

bool sx_shell_read(struct sx_shell *shell, struct sx_stream *stream)
{
    if (stream && stream->file) {
        stream->known = !stream->file->written && sx_files_read(shell->files, stream->file);
        stream->lines = sx_list_slice(stream->file->lines, 0, stream->file->lines.count);
        stream->file = NULL;
    }
    return stream && stream->known;
}

enum sx_status sx_shell_run_list(struct sx_shell *shell, const struct sx_command *list,
                                 struct sx_stream *in, struct sx_list *out)
{
    enum sx_status status = SX_STATUS_TRUE;

    for (; list && !shell->jump; list = list->next)
        status = sx_shell_run(shell, list, in, out);
    return status;
}

enum sx_status sx_shell_call(struct sx_shell *shell, const struct sx_command *list,
                             const struct sx_call *call, bool is_child)
{
    const struct sx_undo *mark = shell->undo;
    const char *folder = shell->folder;
    struct sx_list arguments = shell->arguments;
    int doubts = shell->doubts;

    shell->arguments = call->words.count > 0 ? call->words : arguments;
    shell->doubts = 0;

    enum sx_status status = sx_shell_run_list(shell, list, call->in, call->out);

    shell->arguments = arguments;
    shell->doubts = doubts;
    shell->jump = SX_JUMP_NONE;
    if (is_child) {
        sx_shell_undo(shell, mark);
        shell->folder = folder;
    }
    return status;
}

/* Runs the list unless the condition is false. */
static enum sx_status run_if(struct sx_shell *shell, enum sx_status condition,
                             const struct sx_command *list, struct sx_stream *in,
                             struct sx_list *out)
{
    if (condition == SX_STATUS_FALSE)
        return condition;
    shell->doubts += condition == SX_STATUS_UNKNOWN;

    enum sx_status status = sx_shell_run_list(shell, list, in, out);

    shell->doubts -= condition == SX_STATUS_UNKNOWN;
    return condition == SX_STATUS_UNKNOWN ? condition : status;
}

/* Returns whether the loop goes on. */
static bool end_iteration(struct sx_shell *shell)
{
    bool goes_on = shell->jump < SX_JUMP_BREAK;

    sx_arena_spend(shell->arena, 1);
    if (shell->jump != SX_JUMP_RETURN)
        shell->jump = SX_JUMP_NONE;
    return goes_on;
}

/* A loop that only the job's run could end is followed once. */
static void run_while(struct sx_shell *shell, const struct sx_command *loop, struct sx_stream *in,
                      struct sx_list *out)
{
    for (bool goes_on = true; goes_on;) {
        enum sx_status condition = sx_shell_run_list(shell, loop->first, in, NULL);

        run_if(shell, condition, loop->body, in, out);
        goes_on = end_iteration(shell) && condition == SX_STATUS_TRUE;
        if (goes_on)
            sx_shell_run_list(shell, loop->other, in, out);
    }
}

static void run_for(struct sx_shell *shell, const struct sx_command *loop, struct sx_stream *in,
                    struct sx_list *out)
{
    struct sx_list items = {0};

    for (const struct sx_word *word = loop->words; word; word = word->next)
        sx_shell_expand(shell, word, &items);
    for (int i = 0; i < items.count; i++) {
        sx_shell_set(shell, loop->variable, items.items[i]);
        sx_shell_run_list(shell, loop->body, in, out);
        if (!end_iteration(shell))
            break;
    }
}

static void run_case(struct sx_shell *shell, const struct sx_command *command, struct sx_stream *in,
                     struct sx_list *out)
{
    const char *subject = sx_shell_expand_text(shell, command->words);

    for (const struct sx_command *branch = command->body; branch; branch = branch->next) {
        enum sx_status matches = sx_is_unknown(subject) ? SX_STATUS_UNKNOWN : SX_STATUS_FALSE;

        for (const struct sx_word *word = branch->words; word && matches == SX_STATUS_FALSE;
             word = word->next)
            matches = sx_status_of(fnmatch(sx_shell_expand_text(shell, word), subject, 0) == 0);
        run_if(shell, matches, branch->body, in, out);
        if (matches == SX_STATUS_TRUE)
            break;
    }
}

static const char *literal_name(const struct sx_command *command)
{
    const struct sx_word *word = command->type == SX_COMMAND_SIMPLE ? command->words : NULL;

    while (word && word->variable)
        word = word->next;
    return word && word->parts && !word->parts->next ? word->parts->text : "";
}

static enum sx_status run_pipe(struct sx_shell *shell, const struct sx_command *pipe,
                               struct sx_stream *in, struct sx_list *out)
{
    const char *reader = literal_name(pipe->body);
    bool is_read = out || pipe->body->type != SX_COMMAND_SIMPLE || !strcmp(reader, "xargs") ||
                   !strcmp(reader, "parallel");
    struct sx_stream between = {0};

    sx_shell_run(shell, pipe->first, in, is_read ? &between.lines : NULL);
    between.known =
        is_read && (between.lines.count == 0 || strcmp(between.lines.items[0], SX_UNKNOWN) != 0);
    return sx_shell_run(shell, pipe->body, &between, out);
}

static enum sx_status run_program(struct sx_shell *shell, const struct sx_call *call,
                                  const int *origins)
{
    const struct sx_command *function =
        sx_syntax_variable(shell->arena, call->words.items[0], strlen(call->words.items[0]))
            ->function;
    enum sx_status status;

    if (function) {
        sx_shell_call(shell, function, call, false);
        return SX_STATUS_UNKNOWN;
    }
    if (sx_shell_builtin(shell, call, &status))
        return status;

    bool was_followed = sx_shell_follow(shell, call);

    sx_shell_mention_call(shell, call, origins);
    if (call->out && !was_followed && !sx_shell_tool(shell, call))
        sx_list_push(shell->arena, call->out, SX_UNKNOWN);
    return SX_STATUS_UNKNOWN;
}

/* Assignments before a command last for good, which seldom matters but for IFS. */
static enum sx_status run_simple(struct sx_shell *shell, const struct sx_command *command,
                                 struct sx_stream *in, struct sx_list *out)
{
    struct sx_call call = {.in = in, .out = out};
    struct sx_value separators = shell->separators->value;
    int origins[SX_MAX_ORIGINS] = {0}, number = 0;
    bool is_associative = false;

    if (!out && !strcmp(literal_name(command), "echo"))
        return SX_STATUS_TRUE;
    for (const struct sx_word *word = command->words; word; word = word->next, number++) {
        int before = call.words.count;

        if (word->variable && is_associative)
            sx_shell_set_list(shell, word->variable, (struct sx_value){.associative = true});
        if (word->variable) {
            sx_shell_assign(shell, word);
            continue;
        }
        sx_shell_expand(shell, word, &call.words);
        for (int i = before; i < SX_MIN(call.words.count, SX_MAX_ORIGINS); i++)
            origins[i] = number;
        is_associative |= call.words.count == 2 && !strncmp(call.words.items[1], "-A", 2);
    }
    if (call.words.count == 0 && out && in && !command->words) /* $(<file) */
        sx_list_append(shell->arena, out,
                       sx_shell_read(shell, in) ? in->lines
                                                : sx_list_cut(shell->arena, SX_UNKNOWN, ""));
    if (call.words.count == 0)
        return SX_STATUS_TRUE;
    call.name = basename(call.words.items[0]);

    enum sx_status status = run_program(shell, &call, origins);

    if (command->words->variable == shell->separators)
        sx_shell_set_list(shell, shell->separators, separators);
    return status;
}

static enum sx_status run_test(struct sx_shell *shell, const struct sx_command *command)
{
    struct sx_list words = {0};

    for (const struct sx_word *word = command->words; word; word = word->next)
        sx_list_push(shell->arena, &words, sx_shell_expand_text(shell, word));
    return sx_shell_test(words);
}

static enum sx_status run_bare(struct sx_shell *shell, const struct sx_command *command,
                               struct sx_stream *in, struct sx_list *out)
{
    enum sx_status status = SX_STATUS_UNKNOWN;
    long value;

    switch (command->type) {
    case SX_COMMAND_SIMPLE:
        return run_simple(shell, command, in, out);
    case SX_COMMAND_PIPE:
        return run_pipe(shell, command, in, out);
    case SX_COMMAND_AND:
        return run_if(shell, sx_shell_run(shell, command->first, in, out), command->body, in, out);
    case SX_COMMAND_OR:
        status = sx_shell_run(shell, command->first, in, out);
        return status == SX_STATUS_TRUE ? status
                                        : run_if(shell, negate(status), command->body, in, out);
    case SX_COMMAND_NOT:
        return negate(sx_shell_run_list(shell, command->body, in, out));
    case SX_COMMAND_GROUP:
        return sx_shell_run_list(shell, command->body, in, out);
    case SX_COMMAND_SUBSHELL:
        return sx_shell_call(shell, command->body, &(struct sx_call){.in = in, .out = out}, true);
    case SX_COMMAND_IF:
        status = sx_shell_run_list(shell, command->first, in, NULL);
        run_if(shell, status, command->body, in, out);
        run_if(shell, negate(status), command->other, in, out);
        return SX_STATUS_UNKNOWN;
    case SX_COMMAND_WHILE:
        run_while(shell, command, in, out);
        break;
    case SX_COMMAND_FOR:
        run_for(shell, command, in, out);
        break;
    case SX_COMMAND_CASE:
        run_case(shell, command, in, out);
        break;
    case SX_COMMAND_FUNCTION:
        command->variable->function = command->body;
        break;
    case SX_COMMAND_ARITHMETIC:
        if (sx_shell_arithmetic(shell, sx_shell_expand_text(shell, command->words), &value))
            status = sx_status_of(value != 0);
        break;
    case SX_COMMAND_TEST:
        return run_test(shell, command);
    }
    return status;
}

static struct sx_stream open_input(struct sx_shell *shell, const struct sx_command *command,
                                   const struct sx_redirect *redirect)
{
    const struct sx_part *part = redirect->word->parts;
    struct sx_stream stream = {0};

    if (part && part->type == SX_PART_PROCESS) {
        sx_shell_call(shell, part->body, &(struct sx_call){.out = &stream.lines}, true);
        stream.known = stream.lines.count == 0 || strcmp(stream.lines.items[0], SX_UNKNOWN) != 0;
        return stream;
    }

    const char *text = sx_shell_expand_text(shell, redirect->word), *reader = literal_name(command);

    if (redirect->type == SX_REDIRECT_READ || strcmp(reader, "read") != 0)
        sx_shell_mention(shell, text, sx_hash_text(SX_HASH_START, reader));
    if (redirect->type == SX_REDIRECT_TEXT)
        return (struct sx_stream){.lines = sx_list_cut(shell->arena, text, "\n"),
                                  .known = !sx_is_unknown(text)};
    if (!sx_is_unknown(text))
        stream.file = sx_files_get(shell->files, shell->folder, text);
    return stream;
}

enum sx_status sx_shell_run(struct sx_shell *shell, const struct sx_command *command,
                            struct sx_stream *in, struct sx_list *out)
{
    struct sx_stream redirected;

    sx_arena_spend(shell->arena, COMMAND_STEPS);
    if (shell->depth >= MAX_DEPTH)
        return SX_STATUS_UNKNOWN;
    shell->depth++;
    for (const struct sx_redirect *redirect = command->redirects; redirect;
         redirect = redirect->next) {
        if (redirect->type == SX_REDIRECT_READ || redirect->type == SX_REDIRECT_TEXT) {
            redirected = open_input(shell, command, redirect);
            in = &redirected;
        } else if (redirect->type != SX_REDIRECT_DUPLICATE) {
            sx_shell_mark_written(shell, sx_shell_expand_text(shell, redirect->word));
            out = redirect->type == SX_REDIRECT_WRITE ? NULL : out;
        }
    }

    enum sx_status status = run_bare(shell, command, in, out);

    shell->depth--;
    return status;
}
