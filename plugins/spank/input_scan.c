#include "plugins/spank/input_scan.h"

#include <ctype.h>
#include <fts.h>
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/thread.h"

/* A hint must not keep sbatch waiting on a slow file system. */
#define SCAN_TIMEOUT_S 5.0
#define MAX_LIST_BYTES ((size_t)32 << 20)

struct input_scan {
    struct sx_input_sizes sizes;
    double deadline;
    int missing, rc;
    struct sx_error err;
    sem_t done;
    char pattern[];
};

static int fail_timeout(struct sx_error *err)
{
    return sx_fail(err, ETIMEDOUT, "measuring the inputs takes over %.0f s", SCAN_TIMEOUT_S);
}

/* NaN if there is no such path. */
static double size_of(const char *path, double deadline)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = *path ? fts_open(roots, FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;
    double bytes = NAN;

    for (FTSENT *entry; walk && sx_clock_steady() < deadline && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            bytes =
                fmax(bytes, 0) + (entry->fts_info == FTS_F ? (double)entry->fts_statp->st_size : 0);
    if (walk)
        fts_close(walk);
    return bytes;
}

static int add(struct input_scan *scan, int index, const char *path)
{
    double bytes = size_of(path, scan->deadline);
    struct sx_input_size *size;

    if (sx_clock_steady() > scan->deadline)
        return fail_timeout(&scan->err);
    scan->missing += isnan(bytes) != 0;
    if (isnan(bytes))
        return 0;
    if (!(size = SX_PUSH(scan->sizes.items, scan->sizes.count)))
        return sx_fail_memory(&scan->err);
    *size = (struct sx_input_size){index, bytes};
    return 0;
}

/* Line N is the input of the Nth index, as `sed -n Np` in the job's script would have it. So an
 * empty line is a task of unknown size. */
static int measure_list(struct input_scan *scan, const char *path)
{
    char *text = sx_file_read(path, MAX_LIST_BYTES, &scan->err), *rest = text;
    int rc = text ? 0 : -1;

    for (int index = 0; rc == 0 && rest; index++) {
        char *line = strsep(&rest, "\n"), *end = line + strlen(line);

        line += strspn(line, " \t");
        while (end > line && isspace((unsigned char)end[-1]))
            *--end = '\0';
        if (end - line >= 2 && *line == '"' && end[-1] == '"') {
            line++;
            end[-1] = '\0';
        }
        if (*line)
            rc = add(scan, index, line);
    }
    free(text);
    return rc;
}

/* Writes the pattern with each %a or %3a as the index or, if that is -1, as a glob for any index.
 * Returns where the first one begins in the path, or -1 if there is none. */
static int expand(const char *pattern, int index, char *path, size_t size)
{
    FILE *out = fmemopen(path, size, "w");
    int first = -1, length = 0;

    *path = '\0';
    for (const char *at = pattern; out && *at; at++, length++) {
        char *end = (char *)at;
        long width = *at == '%' && isdigit((unsigned char)at[1]) ? strtol(at + 1, &end, 10) : 0;

        end += end == at;
        if (*at == '%' && *end == 'a') {
            first = first < 0 ? length : first;
            if (index < 0)
                fputs("[0-9]*", out);
            else
                fprintf(out, "%0*d", (int)SX_MIN(width, 10), index);
            at = end;
            continue;
        }
        at += at[0] == '%' && at[1] == '%';
        fprintf(out, index < 0 && strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    }
    if (out)
        fclose(out);
    return first;
}

/* sbatch does not tell plugins the array's indexes, so the files that exist tell them. */
static int measure_pattern(struct input_scan *scan, const char *pattern)
{
    char path[2 * PATH_MAX];
    int offset = expand(pattern, -1, path, sizeof(path)), rc = 0;
    glob_t found;

    scan->sizes.relative = offset < 0;
    if (offset < 0) {
        expand(pattern, 0, path, sizeof(path));
        return add(scan, 0, path);
    }
    if (glob(path, GLOB_NOSORT, NULL, &found) != 0)
        return 0;
    for (size_t i = 0; rc == 0 && i < found.gl_pathc; i++) {
        const char *digits = found.gl_pathv[i] + offset;
        int index = 0;

        /* Digits may follow the index, so each length is tried. */
        for (int n = 0; n < 8 && isdigit((unsigned char)digits[n]); n++) {
            index = 10 * index + digits[n] - '0';
            expand(pattern, index, path, sizeof(path));
            if (!strcmp(path, found.gl_pathv[i])) {
                rc = add(scan, index, path);
                break;
            }
        }
    }
    globfree(&found);
    return rc;
}

static void *run(void *context)
{
    struct input_scan *scan = context;
    const char *pattern = scan->pattern;

    scan->rc = *pattern == '@' ? measure_list(scan, pattern + 1) : measure_pattern(scan, pattern);
    sem_post(&scan->done);
    return NULL;
}

/* Any call to a file system can hang, so a thread makes them. On a timeout that thread is abandoned
 * with its struct, and stops when it next reads the clock. */
int sx_input_scan(const char *pattern, struct sx_input_sizes *sizes, int *missing,
                  struct sx_error *err)
{
    struct input_scan *scan = calloc(1, sizeof(*scan) + strlen(pattern) + 1);
    double deadline = sx_clock_steady() + SCAN_TIMEOUT_S;

    *sizes = (struct sx_input_sizes){0};
    *missing = 0;
    if (!scan)
        return sx_fail_memory(err);
    memcpy(scan->pattern, pattern, strlen(pattern));
    scan->sizes.relative = true;
    scan->deadline = deadline;
    sem_init(&scan->done, 0, 0);
    if (sx_thread_create(NULL, "sextant-inputs", run, scan) < 0)
        scan->rc = sx_fail(&scan->err, EAGAIN, "cannot start a thread");
    else if (!sx_thread_wait_sem(&scan->done, deadline))
        return fail_timeout(err);

    int rc = scan->rc < 0 ? sx_fail(err, EIO, "%s", scan->err.text) : 0;

    *sizes = scan->sizes;
    *missing = scan->missing;
    free(scan);
    if (rc == 0 && sizes->count == 0)
        return sx_fail(err, ENOENT, *pattern == '@' ? "no path in %s exists" : "no file matches %s",
                       pattern + (*pattern == '@'));
    return rc;
}
