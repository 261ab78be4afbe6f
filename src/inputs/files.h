#ifndef SEXTANT_INPUTS_FILES_H
#define SEXTANT_INPUTS_FILES_H

#include "inputs/arena.h"
#include "inputs/file_system.h"

/* The files that a search has met. The file system is asked each thing once. */
struct sx_files {
    struct sx_arena *arena;
    const struct sx_file_system *system;
    int max_folder_entries; /* a folder with more, at any depth, has no known size */
    double max_text_bytes;  /* a larger file is not read */
    bool takes_all; /* the user named the files, so those in /usr count too, and any sheet */
    char *listing;  /* while it is being copied */
};

struct sx_file {
    const char *path; /* absolute, without . and .. */
    double bytes;
    const char *text;
    struct sx_list lines; /* of a folder: its names, in the order of strcmp() */
    enum sx_file_type type;
    int list_limit; /* that the folder was found to pass */
    int mentioned;  /* for the finder: the last task that counted it */
    bool has_type, has_size, was_read;
    bool written; /* by the job; for a folder also if something in it is */
};

/* Frees what the arena does not own. */
void sx_files_clear(struct sx_files *files);

struct sx_file *sx_files_get(struct sx_files *files, const char *folder, const char *path);

enum sx_file_type sx_files_type(struct sx_files *files, struct sx_file *file);

/* A folder counts as the sum of its files, without hidden ones. NaN if it is unknown. */
double sx_files_size(struct sx_files *files, struct sx_file *file);

/* The text of a small regular file, which also fills in its lines, without their CR; or NULL. */
const char *sx_files_read(struct sx_files *files, struct sx_file *file);

/* Whether the text, or the regular file, names a Bourne shell in its first line. */
bool sx_files_begins_shell_script(const char *text);
bool sx_files_is_shell_script(struct sx_files *files, struct sx_file *file);

/* A folder's names with the hidden ones; none if it cannot be read, or is huge. */
struct sx_list sx_files_list(struct sx_files *files, struct sx_file *folder);

/* The paths that match, spelt and sorted as the shell would. */
struct sx_list sx_files_glob(struct sx_files *files, const char *folder, const char *pattern);

/* Marks it, and the folders that hold it. */
void sx_files_mark_written(struct sx_files *files, struct sx_file *file);

#endif
