#include "balance/command_template.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "common/hash.h"

static bool is_shell(const char *path)
{
    static const char *const shells[] = {"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"};

    for (int i = 0; i < SX_COUNT(shells); i++)
        if (!strcmp(basename(path), shells[i]))
            return true;
    return false;
}

/* The number of the word that a shell will take for its script, or -1. */
static int script_of(char *const *words)
{
    for (int i = 0; words[i]; i++) {
        bool given = false;
        int at = i + 1;

        for (; is_shell(words[i]) && words[at] && *words[at] && strchr("-+", *words[at]); at++) {
            bool letters = words[at][1] != '-';

            given |= letters && strchr(words[at], 'c');
            at += letters && strpbrk(words[at], "oO") && words[at + 1]; /* -o pipefail */
        }
        if (given && words[at])
            return at;
    }
    return -1;
}

/* Follows a script's quotes. open[depth] is the innermost ', " or (, or 0. */
struct quoting {
    char open[32];
    int depth;
};

static void follow(struct quoting *quoting, const char *script, const char *at)
{
    char open = quoting->open[quoting->depth];
    bool opens = open == '"' ? *at == '(' && at > script && at[-1] == '$'
                             : open != '\'' && strchr("'\"(", *at);

    if (*at == (open == '(' ? ')' : open))
        quoting->depth--;
    else if (opens && quoting->depth < SX_COUNT(quoting->open) - 1)
        quoting->open[++quoting->depth] = *at;
}

static void write_script(FILE *out, const char *script)
{
    struct quoting quoting = {0};

    for (const char *at = script; *at; at++) {
        char open = quoting.open[quoting.depth];
        const char *around = open == '"' ? "" : "\"", *outer = open == '\'' ? "'" : "";

        if (!strncmp(at, "{}", 2)) {
            fprintf(out, "%s%s${SEXTANT_ITEM}%s%s", outer, around, around, outer);
            at++;
            continue;
        }
        fputc(*at, out);
        if (*at == '\\' && at[1] && open != '\'')
            fputc(*++at, out);
        else
            follow(&quoting, script, at);
    }
}

static char *expand_word(const char *word, const char *item, bool script)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    if (!out)
        return NULL;
    for (const char *mark; !script && (mark = strstr(word, "{}")); word = mark + 2)
        fprintf(out, "%.*s%s", (int)(mark - word), word, item);
    if (script)
        write_script(out, word);
    else
        fputs(word, out);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

char **sx_command_template_expand(char *const *words, const char *item)
{
    int count = 0, script = script_of(words);
    bool marked = false;

    for (; words[count]; count++)
        marked |= strstr(words[count], "{}") != NULL;

    char **command = SX_NEW(command, count + 2);

    for (int i = 0; command && i < count + !marked; i++) {
        if (!(command[i] = expand_word(i < count ? words[i] : "{}", item, i == script))) {
            sx_command_template_free(command);
            return NULL;
        }
    }
    return command;
}

void sx_command_template_free(char **words)
{
    for (int i = 0; words && words[i]; i++)
        free(words[i]);
    free(words);
}

static bool runnable(const char *path)
{
    struct stat file;

    errno = EISDIR;
    return stat(path, &file) == 0 && !S_ISDIR(file.st_mode) && access(path, X_OK) == 0;
}

int sx_command_template_check(char *const *words, struct sx_error *err)
{
    const char *program = words[0], *folders = getenv("PATH");
    char path[PATH_MAX];

    if (strstr(program, "{}") || !folders || (strchr(program, '/') && runnable(program)))
        return 0;
    if (strchr(program, '/') && !strchr(program, ' '))
        return sx_fail(err, errno, "cannot run %s: %s", program, strerror(errno));
    for (int length; *program; folders += length + 1) {
        length = (int)strcspn(folders, ":");
        snprintf(path, sizeof(path), "%.*s%s%s", length, folders, length ? "/" : "", program);
        if (runnable(path))
            return 0;
        if (!folders[length])
            break;
    }
    return sx_fail(err, ENOENT, "cannot run '%s': there is no such command%s", program,
                   strchr(program, ' ') ? "; for a shell's syntax, put sh -c before it" : "");
}

uint64_t sx_command_template_hash(char *const *words, const char *node)
{
    uint64_t hash = SX_HASH_START;
    size_t length = strlen(node);

    for (; *words; words++) {
        for (const char *at = *words; *at; at++) {
            if (length > 0 && !strncmp(at, node, length))
                at += length - 1;
            else if (!strchr("0123456789.", *at))
                hash = sx_hash_byte(hash, (unsigned char)*at);
        }
        hash = sx_hash_byte(hash, 0);
    }
    return hash;
}
