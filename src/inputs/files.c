#include "inputs/files.h"

#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

enum {
    MAX_GLOB_ENTRIES = 100000,
    MAX_FOLDER_DEPTH = 12, /* links may form a cycle */
    SNIFF_BYTES = 64,
};

/* Appends a path to an absolute one, whose root is empty. Returns the new length. */
static size_t append_path(char *full, size_t length, const char *path)
{
    for (size_t part; *(path += strspn(path, "/")); path += part) {
        part = strcspn(path, "/");
        if (part == 2 && !strncmp(path, "..", 2)) {
            while (length > 0 && full[--length] != '/')
                ;
        } else if (part != 1 || *path != '.') {
            full[length++] = '/';
            memcpy(full + length, path, part);
            length += part;
        }
    }
    return length;
}

struct sx_file *sx_files_get(struct sx_files *files, const char *folder, const char *path)
{
    char full[2 * PATH_MAX + 2];
    bool fits = strlen(path) < PATH_MAX && strlen(folder) < PATH_MAX;
    size_t length =
        fits ? append_path(full, *path == '/' ? 0 : append_path(full, 0, folder), path) : 0;

    full[0] = '/';
    length = SX_MAX(length, 1);

    struct sx_file *file = sx_arena_record(files->arena, files, full, length, sizeof(*file));

    if (!file->path)
        file->path = sx_arena_copy(files->arena, full, length);
    return file;
}

static void check_time(struct sx_files *files)
{
    if (files->system->is_late && files->system->is_late(files->system->context))
        longjmp(files->arena->give_up, 1);
}

/* What the system provides is no job's input, and to read some of it has effects. */
static bool is_system_path(const char *path)
{
    static const char *const folders[] = {"/proc", "/sys", "/dev", "/etc", "/usr", "/bin", "/lib"};

    for (int i = 0; i < SX_COUNT(folders); i++)
        if (!strncmp(path, folders[i], strlen(folders[i])) && strchr("/", path[strlen(folders[i])]))
            return strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0 &&
                   strncmp(path, "/usr/scratch/", strlen("/usr/scratch/")) != 0;
    return false;
}

enum sx_file_type sx_files_type(struct sx_files *files, struct sx_file *file)
{
    if (!file->has_type && (files->takes_all || !is_system_path(file->path))) {
        check_time(files);
        file->type = files->system->stat(files->system->context, file->path, &file->bytes);
    }
    file->has_type = true;
    return file->type;
}

static int by_bytes(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int by_locale(const void *left, const void *right)
{
    return strcoll(*(const char *const *)left, *(const char *const *)right);
}

/* Returns whether the folder's names are known. */
static bool list_up_to(struct sx_files *files, struct sx_file *folder, int limit)
{
    size_t size;

    if (sx_files_type(files, folder) != SX_FILE_FOLDER)
        return false;
    if (folder->was_read || limit <= folder->list_limit)
        return folder->was_read;
    check_time(files);
    folder->list_limit = limit;
    if (!(files->listing = files->system->list(files->system->context, folder->path, limit, &size)))
        return false;

    const char *names = sx_arena_copy(files->arena, files->listing, size);

    sx_files_clear(files);
    for (const char *name = names; name < names + size; name += strlen(name) + 1)
        sx_list_push(files->arena, &folder->lines, name);
    sx_array_sort(folder->lines.items, folder->lines.count, sizeof(char *), by_bytes);
    folder->was_read = true;
    return true;
}

void sx_files_clear(struct sx_files *files)
{
    free(files->listing);
    files->listing = NULL;
}

struct sx_list sx_files_list(struct sx_files *files, struct sx_file *folder)
{
    return list_up_to(files, folder, MAX_GLOB_ENTRIES) ? sx_list_slice(folder->lines, 0, INT_MAX)
                                                       : (struct sx_list){0};
}

static double sum_sizes(struct sx_files *files, struct sx_file *file, int depth, int *entries_left)
{
    double bytes = 0;

    if (sx_files_type(files, file) != SX_FILE_FOLDER)
        return file->type == SX_FILE_REGULAR ? file->bytes : 0;
    if (depth > MAX_FOLDER_DEPTH || !list_up_to(files, file, *entries_left) ||
        (*entries_left -= file->lines.count) < 0)
        return NAN;
    for (int i = 0; !isnan(bytes) && i < file->lines.count; i++)
        if (*file->lines.items[i] != '.')
            bytes += sum_sizes(files, sx_files_get(files, file->path, file->lines.items[i]),
                               depth + 1, entries_left);
    return bytes;
}

double sx_files_size(struct sx_files *files, struct sx_file *file)
{
    int entries_left = files->max_folder_entries;

    if (sx_files_type(files, file) == SX_FILE_FOLDER && !file->has_size)
        file->bytes = sum_sizes(files, file, 0, &entries_left);
    file->has_size = true;
    return file->type == SX_FILE_NONE ? NAN : file->bytes;
}

/* NULL unless the file's start is text. */
static char *read_start(struct sx_files *files, struct sx_file *file, size_t size)
{
    char *text = sx_arena_alloc(files->arena, size);

    check_time(files);

    long got = files->system->read(files->system->context, file->path, text, size);

    return got >= 0 && strlen(text) == (size_t)got ? text : NULL;
}

const char *sx_files_read(struct sx_files *files, struct sx_file *file)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";

    if (sx_files_type(files, file) != SX_FILE_REGULAR || file->was_read)
        return file->text;
    file->was_read = true;
    if (file->bytes > files->max_text_bytes || !read_start(files, file, SNIFF_BYTES) ||
        !(file->text = read_start(files, file, (size_t)file->bytes)))
        return NULL;
    if (!strncmp(file->text, byte_order_mark, strlen(byte_order_mark)))
        file->text += strlen(byte_order_mark);
    for (const char *line = file->text; *line;) {
        size_t length = strcspn(line, "\r\n");

        sx_list_push(files->arena, &file->lines, sx_arena_copy(files->arena, line, length));
        line += length + (line[length] == '\r');
        line += *line == '\n';
    }
    return file->text;
}

bool sx_files_begins_shell_script(const char *text)
{
    const char *end = strchrnul(text, '\n'), *name = memmem(text, end - text, "sh", 2);

    while (name && !strchr(" \t\r\n", name[2]))
        name = memmem(name + 1, end - name - 1, "sh", 2);
    return !strncmp(text, "#!", 2) && name && name[-1] != 'c' && name[-1] != 'i';
}

bool sx_files_is_shell_script(struct sx_files *files, struct sx_file *file)
{
    static const char table;
    struct {
        bool known, answer;
    } *script =
        sx_arena_record(files->arena, &table, file->path, strlen(file->path), sizeof(*script));

    if (!script->known && sx_files_type(files, file) == SX_FILE_REGULAR) {
        const char *start = read_start(files, file, SNIFF_BYTES);

        script->answer = start && sx_files_begins_shell_script(start);
    }
    script->known = true;
    return script->answer;
}

/* The first name that is not below the prefix. */
static int lower_bound(struct sx_list names, const char *prefix, size_t length)
{
    int low = 0;

    for (int high = names.count; low < high;) {
        int middle = low + (high - low) / 2;

        if (strncmp(names.items[middle], prefix, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const char *concatenate(struct sx_arena *arena, const char *a, const char *b, const char *c)
{
    return sx_arena_join(arena, (struct sx_list){(const char *[]){a, b, c}, 3}, "");
}

/* Adds the matches of one part of a pattern. Each of the paths is empty, or ends in a slash. */
static struct sx_list match_part(struct sx_files *files, const char *folder, struct sx_list paths,
                                 const char *part, const char *end)
{
    size_t fixed = strcspn(part, "*?[\\");
    struct sx_list matches = {0};

    for (int p = 0; p < paths.count; p++) {
        if (!part[fixed]) {
            sx_list_push(files->arena, &matches,
                         concatenate(files->arena, paths.items[p], part, end));
            continue;
        }

        struct sx_list names = sx_files_list(files, sx_files_get(files, folder, paths.items[p]));

        for (int i = lower_bound(names, part, fixed);
             names.items && i < names.count && !strncmp(names.items[i], part, fixed); i++) {
            sx_arena_spend(files->arena, 1);
            if (fnmatch(part, names.items[i], FNM_PERIOD) == 0)
                sx_list_push(files->arena, &matches,
                             concatenate(files->arena, paths.items[p], names.items[i], end));
        }
    }
    return matches;
}

static struct sx_list glob_anew(struct sx_files *files, const char *folder, const char *pattern)
{
    struct sx_list parts = sx_list_cut(files->arena, pattern, "/"), paths = {0}, found = {0};

    sx_list_push(files->arena, &paths, "");
    for (int i = 0; i < parts.count; i++)
        paths = match_part(files, folder, paths, parts.items[i], i + 1 < parts.count ? "/" : "");

    const char *last = basename(pattern);
    bool were_listed = strpbrk(last, "*?[\\");

    for (int i = 0; i < paths.count; i++) {
        enum sx_file_type type =
            were_listed ? SX_FILE_FOLDER
                        : sx_files_type(files, sx_files_get(files, folder, paths.items[i]));

        if (type == SX_FILE_FOLDER || (type == SX_FILE_REGULAR && *last))
            sx_list_push(files->arena, &found, paths.items[i]);
    }
    sx_array_sort(found.items, found.count, sizeof(char *), by_locale);
    return sx_list_slice(found, 0, found.count);
}

struct sx_list sx_files_glob(struct sx_files *files, const char *folder, const char *pattern)
{
    struct {
        struct sx_list paths;
        bool known;
    } *glob = sx_arena_record(files->arena, folder, pattern, strlen(pattern), sizeof(*glob));

    if (!glob->known)
        glob->paths = glob_anew(files, folder, pattern);
    glob->known = true;
    return glob->paths;
}

void sx_files_mark_written(struct sx_files *files, struct sx_file *file)
{
    for (; !file->written; file = sx_files_get(files, file->path, ".."))
        file->written = true;
}
