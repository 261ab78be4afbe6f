#include "inputs/sheet.h"

#include <math.h>
#include <string.h>

#define SEPARATORS ",;\t"

enum {
    MAX_CELLS = 32,
    MAX_ROWS_WITHOUT_FILES = 50, /* at its top; then it is data, and no sheet */
};

struct sheet_reader {
    struct sx_files *files;
    const char *folders[2];
    struct sx_sheet_row row;
};

static void add_cell(struct sheet_reader *reader, const char *cell)
{
    size_t length = strlen(cell += strspn(cell, " \t\"'"));

    while (length > 0 && strchr(" \t\"'", cell[length - 1]))
        length--;
    cell = sx_arena_copy(reader->files->arena, cell, length);
    for (int i = 0; cell[strspn(cell, "./")] && i < 2; i++) {
        struct sx_file *file = sx_files_get(reader->files, reader->folders[i], cell);
        double bytes = file->written ? NAN : sx_files_size(reader->files, file);

        if (isnan(bytes))
            continue;
        reader->row.file = reader->row.file ? reader->row.file : file;
        reader->row.bytes = fmax(reader->row.bytes, 0) + bytes;
        return;
    }
}

static void read_row(struct sheet_reader *reader, const char *line)
{
    const char *separators[] = {"", SEPARATORS, SEPARATORS " "};

    reader->row = (struct sx_sheet_row){.bytes = NAN};
    for (int i = strpbrk(line, ",\t") != NULL; !reader->row.file && i < 3; i++) {
        struct sx_list cells = sx_list_cut(reader->files->arena, line, separators[i]);

        for (int c = 0; c < cells.count && c < MAX_CELLS; c++)
            add_cell(reader, cells.items[c]);
    }
    if (!reader->row.file)
        add_cell(reader, line);
}

/* A header has cells or a word such as "file", and a row whose file is missing has a path. */
static bool is_header(const char *line, bool is_list)
{
    return *line == '#' || (*line ? !strchr(line, '/') && !strchr(line, '.') : !is_list);
}

bool sx_sheet_read(struct sx_files *files, const char *folder, struct sx_file *file,
                   struct sx_sheet *sheet)
{
    struct sheet_reader reader = {files, {folder, sx_files_get(files, file->path, "..")->path}};
    bool has_file = false;

    *sheet = (struct sx_sheet){0};
    if (!sx_files_read(files, file))
        return false;
    sheet->rows = sx_arena_alloc(files->arena, file->lines.count * sizeof(*sheet->rows));

    bool is_list = !strpbrk(file->text, SEPARATORS);

    for (int i = 0;
         i < file->lines.count && (has_file || files->takes_all || i < MAX_ROWS_WITHOUT_FILES);
         i++) {
        const char *line = file->lines.items[i] + strspn(file->lines.items[i], " ");
        bool is_empty = !line[strspn(line, SEPARATORS " ")];

        read_row(&reader, line);
        has_file |= reader.row.file != NULL;
        if ((is_empty && !is_list) ||
            (!reader.row.file && sheet->count == 0 && is_header(line, is_list)))
            continue;
        sheet->rows[sheet->count++] = reader.row;
        sheet->missing += !reader.row.file && !is_empty;
    }
    return true;
}
