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
struct draft {
    char *path;
    FILE *file;
};

struct splitter {
    const struct sx_partitioner_opts *split;
    struct sx_part_file *parts;
    struct draft *drafts; /* by part, and then the list's */
    char *list, *header, *copy;
    struct sx_csv_cells cells;
    int64_t bytes;
};

/* The key lasts until the next call. NULL on failure. */
static const char *key_of(struct splitter *splitter, const char *line, struct sx_error *err)
{
    const struct sx_partitioner_opts *split = splitter->split;
    char separator = (char)(split->separator ? split->separator : '\t'), *key = NULL;
    char *rest = memcpy(splitter->copy, line, strlen(line) + 1);

    if (!split->separator && !strchr(line, '\t') && strpbrk(line, ",;| ")) {
        sx_error_set(err, EINVAL, "there is no tab; give the separator, as in --separator '%c'",
                     *strpbrk(line, ",;| "));
        return NULL;
    }
    if (separator == '\t' || separator == ' ') {
        for (int field = 0; field < split->field && (field == 0 || key); field++)
            key = separator == ' ' ? strtok_r(rest, " \t", &rest) : strsep(&rest, "\t");
    } else if (sx_csv_split_quoted(&splitter->cells, rest, separator) < 0) {
        sx_error_set(err, EINVAL, "its quotes are misplaced, or a cell goes on in the next line");
        return NULL;
    } else if (splitter->cells.count >= split->field) {
        key = splitter->cells.cell[split->field - 1];
    }
    if (!key)
        sx_error_set(err, EINVAL, "there is no field %d", split->field);
    return key ? sx_csv_trim(key) : NULL;
}

static int open_draft(struct draft *draft, const char *path, struct sx_error *err)
{
    if (asprintf(&draft->path, "%s.%d", path, getpid()) < 0) {
        draft->path = NULL;
        return sx_fail_memory(err);
    }
    draft->file = fopen(draft->path, "we");
    return draft->file ? 0 : sx_fail(err, errno, "cannot write %s: %s", path, strerror(errno));
}

/* Boyer and Moore's vote: a key that has most of a partition is its candidate in the end. */
static int vote(struct sx_part_file *part, const char *key, int64_t bytes)
{
    part->key_bytes += part->key && !strcmp(part->key, key) ? bytes : -bytes;
    if (part->key_bytes >= 0)
        return 0;
    free(part->key);
    part->key_bytes = -part->key_bytes;
    return (part->key = strdup(key)) ? 0 : -1;
}

static int deal(struct splitter *splitter, const char *line, struct sx_error *err)
{
    const char *key = key_of(splitter, line, err);

    if (!key)
        return -1;

    uint64_t number =
        sx_random_stream(sx_hash_text(SX_HASH_START, key), 0) % splitter->split->count;
    struct sx_part_file *part = &splitter->parts[number];
    struct draft *draft = &splitter->drafts[number];
    int64_t bytes = (int64_t)strlen(line) + 1;

    if (!draft->file && open_draft(draft, part->path, err) < 0)
        return -1;
    if (part->records++ == 0 && splitter->header)
        fprintf(draft->file, "%s\n", splitter->header);
    if (fputs(line, draft->file) < 0 || fputc('\n', draft->file) < 0)
        return sx_fail(err, errno, "cannot write %s: %s", part->path, strerror(errno));
    part->bytes += bytes;
    splitter->bytes += bytes;
    return vote(part, key, bytes) < 0 ? sx_fail_memory(err) : 0;
}

static int take_header(struct splitter *splitter, const char *line, struct sx_error *err)
{
    if (!splitter->header && !(splitter->header = strdup(line)))
        return sx_fail_memory(err);
    return strcasecmp(splitter->header, line)
               ? sx_fail(err, EINVAL, "the header is not that of the first file")
               : 0;
}

/* Deals out a file's lines, or, given a part, counts those of its key. */
static int read_file(struct splitter *splitter, const char *path, struct sx_part_file *counted,
                     struct sx_error *err)
{
    struct sx_linereader *stream = sx_linereader_open(path, err);
    bool headed = !splitter->split->header;
    char *line;
    int rc = stream ? 0 : -1;

    while (rc == 0 && (rc = sx_linereader_line(stream, &line, err)) > 0) {
        bool empty = !line[strspn(line, " \t")];
        const char *key = counted && headed ? key_of(splitter, line, err) : NULL;

        if (key && !strcmp(key, counted->key))
            counted->key_bytes += (int64_t)strlen(line) + 1;
        rc = empty || counted ? 0 : (headed ? deal : take_header)(splitter, line, err);
        headed |= !empty;
        if (rc < 0)
            sx_error_set(err, errno, "line %ld: %s", sx_linereader_lines(stream), err->text);
    }
    sx_linereader_close(stream);
    return rc < 0 ? sx_fail(err, errno, "%s: %s", path, err->text) : 0;
}

static int close_draft(struct draft *draft, const char *path, struct sx_error *err)
{
    int rc = draft->file ? fclose(draft->file) : 0;

    draft->file = NULL;
    return rc == 0 ? 0 : sx_fail(err, errno, "cannot write %s: %s", path, strerror(errno));
}

/* A key is too heavy if it is more than one worker's share. */
static int finish_part(struct splitter *splitter, int number, struct sx_error *err)
{
    struct sx_part_file *part = &splitter->parts[number];
    struct draft *draft = &splitter->drafts[number];
    int64_t share = splitter->bytes / splitter->split->workers;

    part->key_bytes = 0;
    if (close_draft(draft, part->path, err) < 0 ||
        (part->bytes > share && read_file(splitter, draft->path, part, err) < 0))
        return -1;
    if (part->key_bytes <= share) {
        free(part->key);
        part->key = NULL;
    }
    if (part->records > 0)
        fprintf(splitter->drafts[splitter->split->count].file, "%s\t%lld\n", part->path,
                (long long)part->bytes);
    return 0;
}

static int prepare(struct splitter *splitter, struct sx_error *err)
{
    const struct sx_partitioner_opts *split = splitter->split;

    if (strpbrk(split->folder, "\t\n\r"))
        return sx_fail(err, EINVAL, "a list of items cannot name a folder with a tab or a newline");
    if (!SX_NEW(splitter->drafts, split->count + 1) || !SX_NEW(splitter->copy, SX_MAX_LINE + 2) ||
        asprintf(&splitter->list, "%s/items.txt", split->folder) < 0)
        return sx_fail_memory(err);
    for (int p = 0; p < split->count; p++)
        if (asprintf(&splitter->parts[p].path, "%s/part-%04d", split->folder, p) < 0)
            return sx_fail_memory(err);
    if (mkdir(split->folder, 0777) < 0 && errno != EEXIST)
        return sx_fail(err, errno, "cannot create %s: %s", split->folder, strerror(errno));
    for (int p = 0; !split->force && p <= split->count; p++) {
        const char *path = p ? splitter->parts[p - 1].path : splitter->list;

        if (access(path, F_OK) == 0)
            return sx_fail(err, EEXIST, "%s is there already; --force replaces it", path);
    }
    return open_draft(&splitter->drafts[split->count], splitter->list, err);
}

int sx_partitioner_opts(const struct sx_partitioner_opts *split, struct sx_part_file *parts,
                        struct sx_error *err)
{
    struct splitter splitter = {split, parts};
    int rc = prepare(&splitter, err);

    for (char *const *input = split->inputs; rc == 0 && *input; input++)
        rc = read_file(&splitter, *input, NULL, err);
    for (int p = 0; rc == 0 && p < split->count; p++)
        rc = finish_part(&splitter, p, err);
    if (rc == 0)
        rc = close_draft(&splitter.drafts[split->count], splitter.list, err);
    for (int p = 0; splitter.drafts && p <= split->count; p++) {
        struct draft *draft = &splitter.drafts[p];
        const char *path = p < split->count ? parts[p].path : splitter.list;

        close_draft(draft, path, NULL);
        if (rc == 0 && draft->path && rename(draft->path, path) < 0)
            rc = sx_fail(err, errno, "cannot write %s: %s", path, strerror(errno));
        if (draft->path ? rc < 0 : rc == 0)
            unlink(draft->path ? draft->path : path);
        free(draft->path);
    }
    sx_csv_cells_clear(&splitter.cells);
    free(splitter.drafts);
    free(splitter.list);
    free(splitter.header);
    free(splitter.copy);
    return rc;
}
