#ifndef SEXTANT_INPUTS_SHELL_H
#define SEXTANT_INPUTS_SHELL_H

#include <stdint.h>
#include <string.h>

#include "inputs/files.h"
#include "inputs/syntax.h"

/* Works out which words a script would give to its programs, without running any. It knows the
 * shell, and the tools with which scripts pick a name from a list. What any other program prints is
 * SX_UNKNOWN, and where a condition is unknown, both branches are followed. It changes no file.
 * This header is for the files of this folder. */

/* A word that may name an input. */
struct sx_mention {
    struct sx_mention *next;
    struct sx_file *file;
    uint64_t site; /* a hash of the program and of the word's place, the same in each submission */
};

enum sx_status {
    SX_STATUS_TRUE,
    SX_STATUS_FALSE,
    SX_STATUS_UNKNOWN,
};

enum sx_jump {
    SX_JUMP_NONE,
    SX_JUMP_CONTINUE,
    SX_JUMP_BREAK,
    SX_JUMP_RETURN,
};

/* A command's stdin. A file is read only if its lines are needed. */
struct sx_stream {
    struct sx_file *file;
    struct sx_list lines; /* that are left */
    bool known;
};

struct sx_shell {
    struct sx_arena *arena;
    struct sx_files *files;
    const char *folder;                          /* the working one */
    struct sx_list arguments;                    /* from $0 on */
    struct sx_variable *separators, *task_index; /* IFS and SLURM_ARRAY_TASK_ID */
    bool used_task_index;
    struct sx_undo *undo;             /* the changes to variables, the latest first */
    struct sx_mention **last_mention; /* where the next goes */
    int depth;                        /* of commands within commands */
    int doubts;                       /* unknown conditions that the current command is under */
    enum sx_jump jump;
};

/* One program with its arguments. */
struct sx_call {
    struct sx_list words; /* from the program's name on */
    const char *name;     /* without its folder */
    struct sx_stream *in; /* or NULL */
    struct sx_list *out;  /* gets the lines that it prints; NULL if nothing reads them */
};

static inline bool sx_is_unknown(const char *text)
{
    return strchr(text, *SX_UNKNOWN);
}

static inline enum sx_status sx_status_of(bool condition)
{
    return condition ? SX_STATUS_TRUE : SX_STATUS_FALSE;
}

/* variables.c */

void sx_shell_set_list(struct sx_shell *shell, struct sx_variable *variable, struct sx_value value);
void sx_shell_set(struct sx_shell *shell, struct sx_variable *variable, const char *text);
void sx_shell_set_named(struct sx_shell *shell, const char *name, const char *text);
void sx_shell_assign(struct sx_shell *shell, const struct sx_word *assignment);

/* Takes back the changes that were made since shell->undo had this value. */
void sx_shell_undo(struct sx_shell *shell, const struct sx_undo *mark);

/* Also of $1, $@ and the like. A variable that is not set has no items. */
struct sx_list sx_shell_get(struct sx_shell *shell, const struct sx_variable *variable);

/* A view of one element, or of none. */
struct sx_list sx_shell_element(struct sx_shell *shell, const struct sx_variable *variable,
                                const char *index);

const char *sx_shell_separators(const struct sx_shell *shell);

/* expand.c */

/* Without splitting or globbing. The word may be NULL. */
const char *sx_shell_expand_text(struct sx_shell *shell, const struct sx_word *word);

/* Appends the word's fields. */
void sx_shell_expand(struct sx_shell *shell, const struct sx_word *word, struct sx_list *fields);

/* arithmetic.c */

/* False if the value is unknown. */
bool sx_shell_arithmetic(struct sx_shell *shell, const char *expression, long *value);

/* interpreter.c */

enum sx_status sx_shell_run(struct sx_shell *shell, const struct sx_command *command,
                            struct sx_stream *in, struct sx_list *out);
enum sx_status sx_shell_run_list(struct sx_shell *shell, const struct sx_command *list,
                                 struct sx_stream *in, struct sx_list *out);

/* Runs a list with its own arguments, from $0 on, if there are any. As a child of the shell, it
 * changes no variable and no folder. */
enum sx_status sx_shell_call(struct sx_shell *shell, const struct sx_command *list,
                             const struct sx_call *call, bool is_child);

/* Whether the stream's lines are known. It may be NULL. */
bool sx_shell_read(struct sx_shell *shell, struct sx_stream *stream);

/* builtins.c */

/* False if the shell has no such command. */
bool sx_shell_builtin(struct sx_shell *shell, const struct sx_call *call, enum sx_status *status);

/* The condition of [ ] or [[ ]]. */
enum sx_status sx_shell_test(struct sx_list words);

/* Follows a shell script or a `bash -c` that the call starts. Returns whether there was one. */
bool sx_shell_follow(struct sx_shell *shell, const struct sx_call *call);

/* mentions.c */

/* Notes the paths in a word, which may be a list of them, or a piece of another language. */
void sx_shell_mention(struct sx_shell *shell, const char *word, uint64_t site);

enum {
    SX_MAX_ORIGINS = 64 /* later arguments share the last one */
};

/* The same for a program's arguments. origins has, for each, the number of its word in the script.
 */
void sx_shell_mention_call(struct sx_shell *shell, const struct sx_call *call, const int *origins);

void sx_shell_mark_written(struct sx_shell *shell, const char *path);

/* Whether an option or a variable of this name would name an output. */
bool sx_shell_names_output(const char *name, size_t length);

/* tools.c, text_tools.c and awk.c */

/* Appends what the program would print to call->out. False if that is unknown. */
bool sx_shell_tool(struct sx_shell *shell, const struct sx_call *call);

/* A call's options, as getopt() would find them. */
struct sx_tool_call {
    struct sx_shell *shell;
    struct sx_arena *arena;
    const char
        *options['z' - 'A' + 1]; /* by letter: its last value, "" if it takes none, or NULL */
    struct sx_list repeated;     /* all values of -e or -v */
    struct sx_list operands;
    struct sx_list in, out;
    bool used_variables; /* so the same words may give another output */
};

#define SX_TOOL_OPTION(tool, letter) ((tool)->options[(letter) - 'A'])

/* printf's output. NULL if it is unknown. */
const char *sx_tool_format(struct sx_arena *arena, const char *format, struct sx_list values);

/* Appends the text's lines to tool->out. */
void sx_tool_print(struct sx_tool_call *tool, const char *text);

bool sx_tool_awk(struct sx_tool_call *tool);
bool sx_tool_cut(struct sx_tool_call *tool);
bool sx_tool_grep(struct sx_tool_call *tool);
bool sx_tool_head(struct sx_tool_call *tool);
bool sx_tool_sed(struct sx_tool_call *tool);
bool sx_tool_sort(struct sx_tool_call *tool);
bool sx_tool_tail(struct sx_tool_call *tool);
bool sx_tool_tr(struct sx_tool_call *tool);
bool sx_tool_uniq(struct sx_tool_call *tool);

#endif
