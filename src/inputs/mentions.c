#include <ctype.h>
#include <strings.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/token.h"
#include "inputs/shell.h"

/* What separates paths in a list, in an option's value, or in a line of Python or R. */
#define SEPARATORS " \t\n,;:='\"()[]"

enum {
    MAX_PIECES = 64 /* of one word */
};

static bool is_in(const char *word, const char *list)
{
    return sx_token_is_in(sx_token_of(word), list);
}

bool sx_shell_names_output(const char *name, size_t length)
{
    static const char *const names[] = {"o", "of", "out", "log", "dest", "tmp", "temp"};
    static const char *const prefixes[] = {
        "output", "outf",   "outd", "outp", "out_",   "out-", "logf",       "logd", "log_",
        "log-",   "result", "tmp",  "save", "temp_d", "ckpt", "checkpoint", "cache"};

    for (int i = 0; length <= 4 && i < SX_COUNT(names); i++)
        if (!strncasecmp(name, names[i], length) && !names[i][length])
            return true;
    for (int i = 0; i < SX_COUNT(prefixes); i++)
        if (tolower((unsigned char)*name) == *prefixes[i] && length >= strlen(prefixes[i]) &&
            !strncasecmp(name, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

void sx_shell_mark_written(struct sx_shell *shell, const char *path)
{
    /* Of a path that is known only in part, the folder is. */
    const char *unknown = strchr(path, *SX_UNKNOWN);
    const char *slash = unknown ? memrchr(path, '/', unknown - path) : NULL;

    if (slash)
        path = sx_arena_copy(shell->arena, path, slash - path);
    if (*path && (slash || !unknown))
        sx_files_mark_written(shell->files, sx_files_get(shell->files, shell->folder, path));
}

static void add_mention(struct sx_shell *shell, struct sx_file *file, uint64_t site)
{
    struct sx_mention *mention;

    if (file->written || (file->has_type && file->type == SX_FILE_NONE))
        return;
    SX_ARENA_NEW(shell->arena, mention);
    *mention = (struct sx_mention){.file = file, .site = site};
    *shell->last_mention = mention;
    shell->last_mention = &mention->next;
}

static void mention_path(struct sx_shell *shell, const char *path, uint64_t site)
{
    if (*path == '-' || sx_is_unknown(path) || !path[strspn(path, "0123456789.")])
        return;
    if (!strchr(path, '*') || (!strchr(path, '/') && !strchr(path, '.'))) {
        add_mention(shell, sx_files_get(shell->files, shell->folder, path), site);
        return;
    }

    /* A quoted glob is for the program to expand. */
    struct sx_list paths = sx_files_glob(shell->files, shell->folder, path);

    for (int i = 0; i < paths.count; i++)
        add_mention(shell, sx_files_get(shell->files, shell->folder, paths.items[i]), site);
}

void sx_shell_mention(struct sx_shell *shell, const char *word, uint64_t site)
{
    bool is_output = false, has_blank = strpbrk(word, " \t\n");
    struct sx_token piece;

    if (!strpbrk(word, "\n\t"))
        mention_path(shell, word, site);
    if (!strpbrk(word, SEPARATORS))
        return;
    for (int i = 0; i < MAX_PIECES && sx_token_next(&word, SEPARATORS, &piece);) {
        const char *text = sx_arena_copy(shell->arena, piece.text, piece.length);
        size_t dashes = strspn(text, "-");
        bool is_key = piece.text[piece.length] == '=' || dashes > 0;

        sx_arena_spend(shell->arena, 1);
        if (is_output && !is_key)
            sx_shell_mark_written(shell, text);
        else if (!is_key && (!has_blank || strpbrk(text, "/.")))
            mention_path(shell, text, sx_hash_number(site, i++));
        is_output = is_key && sx_shell_names_output(text + dashes, piece.length - dashes);
    }
}

/* The files that Snakemake has a job wait for are its inputs. */
static void mention_listed(struct sx_shell *shell, const char *path, uint64_t site)
{
    struct sx_stream list = {.file = sx_files_get(shell->files, shell->folder, path)};

    for (int i = 0; sx_shell_read(shell, &list) && i < list.lines.count; i++)
        mention_path(shell, list.lines.items[i], site);
}

static bool writes_operand(const struct sx_call *call, int i)
{
    return i == call->words.count - 1 && is_in(call->name, "cp,mv,ln,rsync,scp,install");
}

void sx_shell_mention_call(struct sx_shell *shell, const struct sx_call *call, const int *origins)
{
    bool writes_all = is_in(call->name, "tee,touch,mkdir,mktemp,truncate");
    const char *option = "";
    uint64_t program = sx_hash_text(SX_HASH_START, call->name);
    int option_origin = 0;

    /* These look at names, and not into files. */
    if (is_in(call->name, "ls,find,basename,dirname,realpath,readlink,seq,expr,tr,rm,rmdir,chmod"))
        return;
    for (int i = 1; i < call->words.count; i++) {
        const char *word = call->words.items[i];
        int origin = origins[SX_MIN(i, SX_MAX_ORIGINS - 1)];
        size_t dashes = strspn(option, "-");

        if (*word == '-') {
            option = word;
            option_origin = origin;
        }

        size_t length = strcspn(option, "=");
        uint64_t site = program;
        bool is_value = *word != '-' && option == call->words.items[i - 1] && !option[length];

        for (size_t k = 0; k < length; k++)
            site = sx_hash_byte(site, (unsigned char)option[k]);
        site = sx_hash_number(site, origin - option_origin);
        if (writes_all || writes_operand(call, i) ||
            (is_value && sx_shell_names_output(option + dashes, length - dashes)))
            sx_shell_mark_written(shell, word);
        else if (is_value && !strcmp(option, "--wait-for-files-file"))
            mention_listed(shell, word, site);
        else
            sx_shell_mention(shell, word, site);
    }
    if (call->in && is_in(call->name, "xargs,parallel") && !call->out &&
        sx_shell_read(shell, call->in))
        for (int i = 0; i < call->in->lines.count; i++)
            sx_shell_mention(shell, call->in->lines.items[i], program);
}
