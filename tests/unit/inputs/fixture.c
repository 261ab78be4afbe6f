#include "inputs/fixture.h"

#include <stdio.h>

#include "test.h"

const double test_sizes[4] = {1e6, 2e6, 4e6, 8e6};

static char big_sheet[1 << 16];

#define SAMPLE(name, number, bytes)                                                                \
    {"/w/fq/" name "_R1.fq.gz", bytes}, {"/w/fq/" name "_R2.fq.gz", (bytes) / 2},                  \
        {"/w/in/" number ".dat", bytes}, {"/w/pad/part_00" number ".bin", bytes},                  \
        {"/w/dirs/" number "/x", (bytes) / 4},                                                     \
    {                                                                                              \
        "/w/dirs/" number "/sub/y", 3 * (bytes) / 4                                                \
    }

static const struct test_file {
    const char *path;
    double bytes;
    const char *text;
} files[] = {
    SAMPLE("a", "1", 1e6),
    SAMPLE("b", "2", 2e6),
    SAMPLE("c", "3", 4e6),
    SAMPLE("d", "4", 8e6),
    {"/w/ref/genome.fa", 3e9},
    {"/w/old/result.txt", 5e5},
    {"/w/list.txt", .text = "in/1.dat\nin/2.dat\nin/3.dat\nin/4.dat\n"},
    {"/w/gaps.txt", .text = "in/1.dat\n\nin/none.dat\n \"in/4.dat\" \n"},
    {"/w/names.txt", .text = "a\nb\r\nc\rd"},
    {"/w/sheet.csv",
     .text = "sample,r1,r2\na,fq/a_R1.fq.gz,fq/a_R2.fq.gz\nb,fq/b_R1.fq.gz,fq/b_R2.fq.gz\n"
             "c,fq/c_R1.fq.gz,fq/c_R2.fq.gz\nd,fq/d_R1.fq.gz,fq/d_R2.fq.gz\n"},
    {"/w/excel.csv",
     .text =
         "\xef\xbb\xbfRun of May;\r\n;\r\nSample;File\r\na;\"in/1.dat\"\r\nb;\"in/2.dat\"\r\n;\r\n"
         "c;\"in/3.dat\"\r\nd;\"in/4.dat\"\r\n"},
    {"/w/config.tsv", .text = "id\tname\n1\ta\n2\tb\n3\tc\n4\td\n"},
    {"/w/env.sh", .text = "DATA=/w/in\n"},
    {"/w/inner.sh", .text = "#!/bin/bash\nprog \"in/$1.dat\" >>old/result.txt\n"},
    {"/w/big.csv", .text = big_sheet},
};

void test_files_add_big_sheet(int rows)
{
    int length = sprintf(big_sheet, "sample,file\n");

    for (int i = 1; i <= rows; i++)
        length += sprintf(big_sheet + length, "s%d,big/%d.fq\n", i, i);
}

/* What follows the folder in the path, or NULL. */
static const char *below(const char *folder, const char *path)
{
    size_t length = strlen(folder);

    return !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : NULL;
}

static enum sx_file_type stat_file(void *context, const char *path, double *bytes)
{
    (void)context;
    if (below("/w/big", path) && strstr(path, ".fq")) {
        *bytes = 1000 * strtod(below("/w/big", path), NULL);
        return SX_FILE_REGULAR;
    }
    for (int i = 0; i < SX_COUNT(files); i++) {
        *bytes = files[i].text ? (double)strlen(files[i].text) : files[i].bytes;
        if (!strcmp(files[i].path, path))
            return SX_FILE_REGULAR;
        if (below(path, files[i].path))
            return SX_FILE_FOLDER;
    }
    return SX_FILE_NONE;
}

static long read_file(void *context, const char *path, char *bytes, size_t size)
{
    (void)context;
    for (int i = 0; i < SX_COUNT(files); i++) {
        if (files[i].text && !strcmp(files[i].path, path)) {
            size = SX_MIN(size, strlen(files[i].text));
            memcpy(bytes, files[i].text, size);
            return (long)size;
        }
    }
    return -1;
}

static char *list_folder(void *context, const char *path, int limit, size_t *size)
{
    char *names = calloc(1, 4096);

    (void)context;
    (void)limit;
    require(names);
    *size = 0;
    for (int i = SX_COUNT(files) - 1; i >= 0; i--) {
        const char *name = below(path, files[i].path), *known = names;
        size_t length = name ? strcspn(name, "/") : 0;

        while (name && *known && (strlen(known) != length || strncmp(known, name, length) != 0))
            known += strlen(known) + 1;
        if (name && !*known) {
            memcpy(names + *size, name, length);
            *size += length + 1;
        }
    }
    return names;
}

const struct sx_file_system test_files = {stat_file, read_file, list_folder};
