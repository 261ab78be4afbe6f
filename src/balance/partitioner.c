#include "balance/partitioner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "csv/cells.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/linereader.h"

/* Files are written under another name, and take their own once all are whole. */
struct temp_file {
    char *path;
    FILE *file;
};

struct partitioner {
    const struct sx_partitioner_opts *opts;
    struct sx_part_file *parts;
    struct temp_file *temp_files; /* by part, and then the list's */
    char *list, *header, *copy;
    struct sx_csv_cells cells;
    int64_t bytes;
};

/* The key lasts until the next call. NULL on failure. */
static const char *key_of(struct partitioner *partitioner, const char *line, struct sx_error *err)
{
    const struct sx_partitioner_opts *opts = partitioner->opts;
    char separator = (char)(opts->separator ? opts->separator : '\t'), *key = NULL;
    char *rest = memcpy(partitioner->copy, line, strlen(line) + 1);

    if (!opts->separator && !strchr(line, '\t') && strpbrk(line, ",;| ")) {
        sx_error_set(err, EINVAL, "there is no tab; give the separator, as in --separator '%c'",
                     *strpbrk(line, ",;| "));
        return NULL;
    }
    if (separator == '\t' || separator == ' ') {
        for (int field = 0; field < opts->field && (field == 0 || key); field++)
            key = separator == ' ' ? strtok_r(rest, " \t", &rest) : strsep(&rest, "\t");
    } else if (sx_csv_split_quoted(&partitioner->cells, rest, separator) < 0) {
        sx_error_set(err, EINVAL, "its quotes are misplaced, or a cell goes on in the next line");
        return NULL;
    } else if (partitioner->cells.count >= opts->field) {
        key = partitioner->cells.cell[opts->field - 1];
    }
    if (!key)
        sx_error_set(err, EINVAL, "there is no field %d", opts->field);
    return key ? sx_csv_trim(key) : NULL;
}

static int open_temp(struct temp_file *temp_file, const char *path, struct sx_error *err)
{
    if (asprintf(&temp_file->path, "%s.%d", path, getpid()) < 0) {
        temp_file->path = NULL;
        return sx_fail_memory(err);
    }
    temp_file->file = fopen(temp_file->path, "we");
    return temp_file->file ? 0 : sx_fail(err, errno, "cannot write %s: %s", path, strerror(errno));
}

/* The Boyer-Moore majority vote: a key that has most of a partition is its candidate in the end. */
static int majority_vote(struct sx_part_file *part, const char *key, int64_t bytes)
{
    part->key_bytes += part->key && !strcmp(part->key, key) ? bytes : -bytes;
    if (part->key_bytes >= 0)
        return 0;
    free(part->key);
    part->key_bytes = -part->key_bytes;
    return (part->key = strdup(key)) ? 0 : -1;
}

static int write_line(struct partitioner *partitioner, const char *line, struct sx_error *err)
{
    const char *key = key_of(partitioner, line, err);

    if (!key)
        return -1;

    uint64_t number =
        sx_random_stream(sx_hash_text(SX_HASH_START, key), 0) % partitioner->opts->count;
    struct sx_part_file *part = &partitioner->parts[number];
    struct temp_file *temp_file = &partitioner->temp_files[number];
    int64_t bytes = (int64_t)strlen(line) + 1;

    if (!temp_file->file && open_temp(temp_file, part->path, err) < 0)
        return -1;
    if (part->records++ == 0 && partitioner->header)
        fprintf(temp_file->file, "%s\n", partitioner->header);
    if (fputs(line, temp_file->file) < 0 || fputc('\n', temp_file->file) < 0)
        return sx_fail(err, errno, "cannot write %s: %s", part->path, strerror(errno));
    part->bytes += bytes;
    partitioner->bytes += bytes;
    return majority_vote(part, key, bytes) < 0 ? sx_fail_memory(err) : 0;
}

static int take_header(struct partitioner *partitioner, const char *line, struct sx_error *err)
{
    if (!partitioner->header && !(partitioner->header = strdup(line)))
        return sx_fail_memory(err);
    return strcasecmp(partitioner->header, line)
               ? sx_fail(err, EINVAL, "the header is not that of the first file")
               : 0;
}

/* Partitions a file's lines, or, given a part, counts those of its key. */
static int read_file(struct partitioner *partitioner, const char *path,
                     struct sx_part_file *counted, struct sx_error *err)
{
    struct sx_linereader *stream = sx_linereader_open(path, err);
    bool headed = !partitioner->opts->header;
    char *line;
    int rc = stream ? 0 : -1;

    while (rc == 0 && (rc = sx_linereader_line(stream, &line, err)) > 0) {
        bool empty = !line[strspn(line, " \t")];
        const char *key = counted && headed ? key_of(partitioner, line, err) : NULL;

        if (key && !strcmp(key, counted->key))
            counted->key_bytes += (int64_t)strlen(line) + 1;
        rc = empty || counted ? 0 : (headed ? write_line : take_header)(partitioner, line, err);
        headed |= !empty;
        if (rc < 0)
            sx_error_set(err, errno, "line %ld: %s", sx_linereader_lines(stream), err->text);
    }
    sx_linereader_close(stream);
    return rc < 0 ? sx_fail(err, errno, "%s: %s", path, err->text) : 0;
}

static int close_temp(struct temp_file *temp_file, const char *path, struct sx_error *err)
{
    int rc = temp_file->file ? fclose(temp_file->file) : 0;

    temp_file->file = NULL;
    return rc == 0 ? 0 : sx_fail(err, errno, "cannot write %s: %s", path, strerror(errno));
}

/* A key is too heavy if it is more than one worker's share. */
static int finish_part(struct partitioner *partitioner, int number, struct sx_error *err)
{
    struct sx_part_file *part = &partitioner->parts[number];
    struct temp_file *temp_file = &partitioner->temp_files[number];
    int64_t worker_share = partitioner->bytes / partitioner->opts->workers;

    part->key_bytes = 0;
    if (close_temp(temp_file, part->path, err) < 0 ||
        (part->bytes > worker_share && read_file(partitioner, temp_file->path, part, err) < 0))
        return -1;
    if (part->key_bytes <= worker_share) {
        free(part->key);
        part->key = NULL;
    }
    if (part->records > 0)
        fprintf(partitioner->temp_files[partitioner->opts->count].file, "%s\t%lld\n", part->path,
                (long long)part->bytes);
    return 0;
}

static int prepare(struct partitioner *partitioner, struct sx_error *err)
{
    const struct sx_partitioner_opts *opts = partitioner->opts;

    if (strpbrk(opts->folder, "\t\n\r"))
        return sx_fail(err, EINVAL, "a list of items cannot name a folder with a tab or a newline");
    if (!SX_NEW(partitioner->temp_files, opts->count + 1) ||
        !SX_NEW(partitioner->copy, SX_MAX_LINE + 2) ||
        asprintf(&partitioner->list, "%s/items.txt", opts->folder) < 0)
        return sx_fail_memory(err);
    for (int p = 0; p < opts->count; p++)
        if (asprintf(&partitioner->parts[p].path, "%s/part-%04d", opts->folder, p) < 0)
            return sx_fail_memory(err);
    if (mkdir(opts->folder, 0777) < 0 && errno != EEXIST)
        return sx_fail(err, errno, "cannot create %s: %s", opts->folder, strerror(errno));
    for (int p = 0; !opts->force && p <= opts->count; p++) {
        const char *path = p ? partitioner->parts[p - 1].path : partitioner->list;

        if (access(path, F_OK) == 0)
            return sx_fail(err, EEXIST, "%s is there already; --force replaces it", path);
    }
    return open_temp(&partitioner->temp_files[opts->count], partitioner->list, err);
}

int sx_partitioner_run(const struct sx_partitioner_opts *opts, struct sx_part_file *parts,
                       struct sx_error *err)
{
    struct partitioner partitioner = {.opts = opts, .parts = parts};
    int rc = prepare(&partitioner, err);

    for (char *const *input = opts->inputs; rc == 0 && *input; input++)
        rc = read_file(&partitioner, *input, NULL, err);
    for (int p = 0; rc == 0 && p < opts->count; p++)
        rc = finish_part(&partitioner, p, err);
    if (rc == 0)
        rc = close_temp(&partitioner.temp_files[opts->count], partitioner.list, err);
    for (int p = 0; partitioner.temp_files && p <= opts->count; p++) {
        struct temp_file *temp_file = &partitioner.temp_files[p];
        const char *path = p < opts->count ? parts[p].path : partitioner.list;

        close_temp(temp_file, path, NULL);
        if (rc == 0 && temp_file->path && rename(temp_file->path, path) < 0)
            rc = sx_fail(err, errno, "cannot write %s: %s", path, strerror(errno));
        if (temp_file->path ? rc < 0 : rc == 0)
            unlink(temp_file->path ? temp_file->path : path);
        free(temp_file->path);
    }
    sx_csv_cells_clear(&partitioner.cells);
    free(partitioner.temp_files);
    free(partitioner.list);
    free(partitioner.header);
    free(partitioner.copy);
    return rc;
}
