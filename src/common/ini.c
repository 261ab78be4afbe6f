#include "common/ini.h"

#include <ctype.h>
#include <ini.h>
#include <string.h>

#include "common/error.h"

struct reading {
    FILE *file;
    int (*take)(void *context, const struct sx_ini_entry *, struct sx_error *);
    void *context;
    int line, bad_line;
    struct sx_error fault; /* on bad_line */
};

bool sx_same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "_- ");
        b += strspn(b, "_- ");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b) || !*a)
            return !*a && !*b;
    }
}

/* Takes what slurm.conf allows, and inih does not: indented keys, and # after a value. */
static char *next_line(char *text, int size, void *context)
{
    struct reading *reading = context;

    if (!fgets(text, size, reading->file))
        return NULL;
    reading->line++;
    if (!strchr(text, '\n') && !feof(reading->file)) {
        if (!strchr(text, '#') && !reading->bad_line) {
            reading->bad_line = reading->line;
            sx_error_set(&reading->fault, EINVAL, "it is not UTF-8, or is longer than %d bytes",
                         size - 2);
        }
        for (int c = 0; c != '\n' && c != EOF;)
            c = fgetc(reading->file);
    }
    text[strcspn(text, "#")] = '\0';

    size_t indent = strspn(text, " \t");

    return memmove(text, text + indent, strlen(text + indent) + 1);
}

static int take_pair(void *context, const char *section, const char *key, const char *value)
{
    struct reading *reading = context;
    size_t length = strlen(value);
    int quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    char bare[INI_MAX_LINE];
    struct sx_error fault;

    snprintf(bare, sizeof(bare), "%.*s", (int)length - 2 * quoted, value + quoted);
    if (reading->take(reading->context, &(struct sx_ini_entry){section, key, bare, reading->line},
                      &fault) < 0 &&
        !reading->bad_line) {
        reading->bad_line = reading->line;
        reading->fault = fault;
    }
    return 1;
}

int sx_ini_read(FILE *file,
                int (*take)(void *context, const struct sx_ini_entry *, struct sx_error *),
                void *context, struct sx_error *err)
{
    struct reading reading = {file, take, context};
    int malformed = ini_parse_stream(next_line, &reading, take_pair, &reading);

    if (ferror(file))
        return sx_fail(err, errno, "%s", strerror(errno));
    if (malformed && (!reading.bad_line || malformed < reading.bad_line))
        return sx_fail(err, EINVAL, "line %d: expected KEY = VALUE", malformed);
    if (reading.bad_line)
        return sx_fail(err, EINVAL, "line %d: %s", reading.bad_line, reading.fault.text);
    return 0;
}
