#include "balance/joblog.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "balance/work_queue.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/escape.h"

/* The item is written for people. What is read back comes last, so a torn row never counts. */
static const char header[] = "item,worker,node,start,seconds,status,line,key\n";

/* NFS appends whole rows only under a lock. File systems with no locks append without one. */
static void lock(int fd, short type)
{
    int cause = errno;

    fcntl(fd, F_SETLKW, &(struct flock){.l_type = type, .l_whence = SEEK_SET});
    errno = cause;
}

static int append(int fd, const char *path, const char *text, struct sx_error *err)
{
    errno = ENOSPC; /* which a short write means */
    if (write(fd, text, strlen(text)) != (ssize_t)strlen(text))
        return sx_fail(err, errno, "cannot write %s: %s", path, strerror(errno));
    return 0;
}

static int prepare(int fd, const char *path, struct sx_error *err)
{
    char start[sizeof(header)] = "", last = '\n';
    struct stat file;

    if (fstat(fd, &file) < 0 || file.st_size == 0)
        return append(fd, path, header, err);
    if (pread(fd, start, sizeof(start) - 1, 0) < 0 || pread(fd, &last, 1, file.st_size - 1) < 0)
        return sx_fail(err, errno, "cannot read %s: %s", path, strerror(errno));
    if (strncmp(start, header, sizeof(header) - 2) != 0)
        return sx_fail(err, EINVAL, "%s: line 1: this is not a job log of sextant balance", path);
    return last == '\n' ? 0 : append(fd, path, "\n", err);
}

int sx_joblog_open(const char *path, struct sx_error *err)
{
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

    if (fd < 0)
        return sx_fail(err, errno, "cannot write %s: %s", path, strerror(errno));
    lock(fd, F_WRLCK);
    if (prepare(fd, path, err) < 0) {
        close(fd);
        return -1;
    }
    lock(fd, F_UNLCK);
    return fd;
}

static uint64_t key_of(const struct sx_items *items, int item)
{
    return sx_hash_text(SX_HASH_START, sx_items_name(items, item));
}

int sx_joblog_add(int fd, const char *path, const struct sx_items *items,
                  const struct sx_joblog_attempt *attempt, struct sx_error *err)
{
    char *text = NULL;
    size_t length;
    FILE *row = open_memstream(&text, &length);

    if (!row)
        return sx_fail_memory(err);
    sx_escape_print_cell(row, sx_items_name(items, attempt->item));
    fprintf(row, ",%d,", attempt->worker);
    sx_escape_print_cell(row, attempt->node);
    fprintf(row, ",%.3f,%.3f,%d,%u,k%016" PRIx64 "\n", attempt->start, attempt->seconds,
            attempt->status, items->list[attempt->item].line, key_of(items, attempt->item));

    int rc = fclose(row) == 0 ? 0 : sx_fail_memory(err);

    lock(fd, F_WRLCK);
    rc = rc < 0 ? -1 : append(fd, path, text, err);
    lock(fd, F_UNLCK);
    free(text);
    return rc;
}

struct joblog_key {
    uint64_t key;
    uint32_t line;
    int item;
};

static int by_key(const void *left, const void *right)
{
    const struct joblog_key *a = left, *b = right;

    return (a->key > b->key) - (a->key < b->key);
}

static int by_key_and_line(const void *left, const void *right)
{
    const struct joblog_key *a = left, *b = right;

    return a->key != b->key ? by_key(a, b) : (a->line > b->line) - (a->line < b->line);
}

/* False for the header and for a torn row. */
static bool read_row(char *row, struct joblog_key *joblog_key, bool *succeeded)
{
    char *cells[3], *end;

    for (int i = 0; i < SX_COUNT(cells); i++) {
        if (!(cells[i] = strrchr(row, ',')))
            return false;
        *cells[i]++ = '\0';
    }
    if (*cells[0] != 'k')
        return false;
    joblog_key->key = strtoull(cells[0] + 1, &end, 16);
    joblog_key->line = (uint32_t)strtoul(cells[1], NULL, 10);
    *succeeded = !strcmp(cells[2], "0");
    return end == cells[0] + 17;
}

/* Not sx_linereader: a node that crashes can leave zeros in a log. */
static void read_rows(FILE *log, const struct joblog_key *entries, int count, bool *done)
{
    char *row = NULL;
    size_t room = 0;
    struct joblog_key wanted;
    bool succeeded;

    while (getline(&row, &room, log) > 0) {
        if (!read_row(row, &wanted, &succeeded))
            continue;

        /* Only the line tells apart two items of one name. */
        const struct joblog_key *found =
            sx_array_search(&wanted, entries, count, sizeof(wanted), by_key_and_line);

        if (found || (found = sx_array_search(&wanted, entries, count, sizeof(wanted), by_key)))
            done[found->item] = succeeded;
    }
    free(row);
}

int sx_joblog_mark_done(const char *path, const struct sx_items *items, float *sizes,
                        struct sx_error *err)
{
    struct joblog_key *entries = SX_NEW(entries, items->count);
    bool *done = SX_NEW(done, items->count);
    FILE *log = entries && done ? fopen(path, "re") : NULL;

    if (log) {
        for (int item = 0; item < items->count; item++)
            entries[item] = (struct joblog_key){key_of(items, item), items->list[item].line, item};
        sx_array_sort(entries, items->count, sizeof(*entries), by_key_and_line);
        read_rows(log, entries, items->count, done);
        for (int item = 0; item < items->count; item++)
            sizes[item] = done[item] ? SX_ALREADY_DONE : sizes[item];
    }

    int rc =
        log && !ferror(log) ? 0 : sx_fail(err, errno, "cannot read %s: %s", path, strerror(errno));

    if (log)
        fclose(log);
    free(entries);
    free(done);
    return rc;
}
