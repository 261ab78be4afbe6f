#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "csv/cells.h"
#include "common/file.h"
#include "common/spawn.h"
#include "sextant/doctor.h"

enum {
    MAX_BYTES = 64 << 20,
    MAX_FILES = 1000
};

struct reader {
    void (*take)(char *line, void *context);
    void *context;
    int files;
};

/* NOLINTBEGIN(misc-no-recursion): once for each file that is included */
static int read_file(struct reader *reader, const char *path, struct sx_error *err);

/* A pattern may match nothing, but a plain name must. */
static int include(struct reader *reader, const char *from, const char *name, struct sx_error *err)
{
    char pattern[2 * PATH_MAX];
    glob_t found;
    int rc = 0;

    snprintf(pattern, sizeof(pattern), "%.*s%s", *name == '/' ? 0 : (int)(basename(from) - from),
             from, name);
    if (glob(pattern, GLOB_NOMAGIC, NULL, &found) != 0)
        return 0;
    for (size_t i = 0; rc == 0 && i < found.gl_pathc; i++)
        rc = read_file(reader, found.gl_pathv[i], err);
    globfree(&found);
    return rc;
}

static int read_file(struct reader *reader, const char *path, struct sx_error *err)
{
    if (reader->files++ == MAX_FILES)
        return sx_fail(err, ELOOP, "%s: the files include each other", path);

    char *text = sx_file_read(path, MAX_BYTES, err), *rest = text;
    int rc = text ? 0 : -1;

    for (char *at = text; at && (at = strstr(at, "\\\n")); at += 2)
        at[0] = at[1] = ' ';
    for (char *line; rc == 0 && (line = strsep(&rest, "\n"));) {
        line[strcspn(line, "#\r")] = '\0';
        line = sx_csv_trim(line + strspn(line, " \t"));
        if (!strncasecmp(line, "include", 7) && isblank((unsigned char)line[7]))
            rc = strchr(line, '%') ? 0
                                   : include(reader, path, line + 7 + strspn(line + 7, " \t"), err);
        else if (*line)
            reader->take(line, reader->context);
    }
    free(text);
    return rc;
}
/* NOLINTEND(misc-no-recursion) */

int sx_doctor_read_lines(const char *path, void (*take)(char *line, void *context), void *context,
                         struct sx_error *err)
{
    return read_file(&(struct reader){take, context}, path, err);
}

static void take_pairs(char *line, void *settings)
{
    for (char *key; line && (key = strsep(&line, "=")) && line;) {
        line += strspn(line, " \t");

        bool quoted = *line == '"';

        line += quoted;

        const char *value = strsep(&line, quoted ? "\"" : " \t");

        key += strspn(key, " \t");
        key[strcspn(key, " \t")] = '\0';
        for (char *c = key; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        sx_json_set_string(settings, key, value);
    }
}

int sx_doctor_read_slurm_conf(struct sx_doctor *doctor, struct sx_error *err)
{
    static const char *const usual[] = {"/etc/slurm/slurm.conf", SYSCONFDIR "/slurm.conf",
                                        "/run/slurm/conf/slurm.conf"};

    if (!*doctor->path && getenv("SLURM_CONF"))
        snprintf(doctor->path, sizeof(doctor->path), "%s", getenv("SLURM_CONF"));
    for (int i = 0; !*doctor->path && i < SX_COUNT(usual); i++)
        if (access(usual[i], F_OK) == 0)
            snprintf(doctor->path, sizeof(doctor->path), "%s", usual[i]);
    if (!*doctor->path)
        return sx_fail(err, ENOENT, "there is no %s; name it with --slurm-conf", usual[0]);
    return sx_doctor_read_lines(doctor->path, take_pairs, doctor->slurm, err);
}

char *sx_doctor_output_of(const char *const *command)
{
    struct sx_child child;
    char path[32];

    if (sx_child_start(&child, command, NULL) < 0)
        return NULL;
    snprintf(path, sizeof(path), "/dev/fd/%d", child.output);

    char *text = sx_file_read(path, MAX_BYTES, &(struct sx_error){""});

    close(child.output);
    sx_child_finish(&child, true, NULL);
    return text;
}
