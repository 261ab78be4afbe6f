#include "sextant/sbatch_help.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/spawn.h"

int sx_sbatch_help_check(const struct sx_sbatch_directives *directives, const char *path,
                         struct sx_error *err)
{
    static const char *const command[] = {"sbatch", "--help", NULL};
    const char *word = directives->unknown.text;
    struct sx_child child;
    struct sx_error ignored;

    if (!word || sx_child_start(&child, command, &ignored) < 0)
        return 0;

    FILE *out = fdopen(child.output, "r");
    size_t length = strcspn(word, "=");
    bool listed = !out;
    char *line = NULL;

    for (size_t capacity = 0; out && getline(&line, &capacity, out) > 0;)
        listed |= memmem(line, strlen(line), word, length) != NULL;
    free(line);
    if (out)
        fclose(out);
    else
        close(child.output);
    if (sx_child_finish(&child, false, &ignored) < 0 || listed)
        return 0;
    return sx_fail(err, EINVAL, "%s: line %d: '%.40s' is not an option of sbatch", path,
                   directives->unknown.line, word);
}
