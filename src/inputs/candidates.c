#include "inputs/candidates.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/token.h"
#include "inputs/sheet.h"

enum {
    MAX_SITES = 64,
    MAX_SHEETS = 4,
};

/* The sites that are not in the script. */
enum {
    SITE_TOTAL = 1,
    SITE_ROW,
    SITE_MEMBER,
};

/* What each task has at one place in the script. */
struct site {
    uint64_t id;
    const struct sx_file *example;
    double *bytes; /* by task; NaN where it has nothing */
    double sum;
    int known; /* tasks that have something */
    bool varies;
};

struct site_table {
    struct sx_files *files;
    const struct sx_task_mentions *mentions;
    struct site sites[MAX_SITES + 1];
    int count;
};

/* NULL if there are too many. */
static struct site *site_for(struct site_table *table, uint64_t id, const struct sx_file *example)
{
    struct site *site = table->sites;

    while (site < table->sites + table->count && site->id != id)
        site++;
    if (site < table->sites + table->count)
        return site;
    if (table->count >= MAX_SITES + (id == SITE_TOTAL))
        return NULL;
    *site = (struct site){
        id, example, sx_arena_alloc(table->files->arena, table->mentions->count * sizeof(double))};
    for (int t = 0; t < table->mentions->count; t++)
        site->bytes[t] = NAN;
    table->count++;
    return site;
}

static void add_bytes(struct site *site, int task, double bytes)
{
    if (site && !isnan(bytes))
        site->bytes[task] = fmax(site->bytes[task], 0) + bytes;
}

/* Logs and programs change between runs of the same work, and say nothing of its length. */
static bool may_be_input(const struct sx_file *file)
{
    const char *dot = strrchr(basename(file->path), '.');

    return !file->written && strcmp(basename(file->path), "bin") != 0 &&
           !strstr(file->path, "/.snakemake/") &&
           !(dot && sx_token_is_in((struct sx_token){dot + 1, (int)strlen(dot + 1)},
                                   "log,err,sh,bash,sbatch,slurm,py,R,pl,jl,smk,nf,jar,sif"));
}

/* Counts each file once, for the tasks from first up to end. */
static void add_mentions(struct site_table *table, const struct sx_mention *mention, int first,
                         int end)
{
    int mark = end - first == 1 && mention != table->mentions->shared ? end : -1;

    for (; mention; mention = mention->next) {
        struct sx_file *file = mention->file;

        if (file->mentioned == mark || file->mentioned < 0 || (file->has_type && !file->type) ||
            !may_be_input(file) || isnan(sx_files_size(table->files, file)))
            continue;
        file->mentioned = mark;

        struct site *site = site_for(table, mention->site, file);

        for (int t = first; t < end; t++)
            add_bytes(site, t, file->bytes);
    }
}

/* Returns how many sites differ between tasks. */
static int summarize(struct site_table *table)
{
    int varying = 0;

    for (struct site *site = table->sites; site < table->sites + table->count; site++) {
        site->sum = site->known = site->varies = 0;
        for (int t = 0; t < table->mentions->followed; t++) {
            site->sum += fmax(site->bytes[t], 0);
            site->known += !isnan(site->bytes[t]);
            site->varies |= site->bytes[t] != site->bytes[0] && table->mentions->followed > 1;
        }
        varying += site->varies;
    }
    return varying;
}

/* Which of so many rows a task would pick: they count from its array's first index if there are as
 * many as tasks, and otherwise from 0 or 1. -1 if the indexes do not fit the rows. */
static int row_of(const struct sx_task_mentions *mentions, int rows, int task)
{
    int base = mentions->tasks[0].index > 0;

    if (rows == mentions->count)
        return task;
    return mentions->tasks[mentions->count - 1].index - base < rows
               ? mentions->tasks[task].index - base
               : -1;
}

static bool is_named_as_sheet(const struct sx_file *file)
{
    const char *dot = strrchr(basename(file->path), '.');

    return !dot || sx_token_is_in((struct sx_token){dot + 1, (int)strlen(dot + 1)},
                                  "csv,tsv,txt,tab,list,lst,fofn,sheet,manifest");
}

/* Returns whether its rows fit the tasks. */
static bool add_sheet(struct site_table *table, struct sx_file *file)
{
    const struct sx_task_mentions *mentions = table->mentions;
    struct sx_sheet sheet;

    if (!sx_sheet_read(table->files, mentions->folder, file, &sheet) ||
        2 * sheet.missing >= sheet.count)
        return false;
    for (int t = 0, row; t < mentions->count && (row = row_of(mentions, sheet.count, t)) >= 0; t++)
        if (sheet.rows[row].file)
            add_bytes(site_for(table, SITE_ROW, sheet.rows[row].file), t, sheet.rows[row].bytes);
    return row_of(mentions, sheet.count, 0) >= 0;
}

static bool add_members(struct site_table *table, struct sx_file *folder)
{
    struct sx_list names = sx_files_glob(table->files, folder->path, "*");

    for (int t = 0; names.count == table->mentions->count && t < names.count; t++) {
        struct sx_file *file = sx_files_get(table->files, folder->path, names.items[t]);

        add_bytes(site_for(table, SITE_MEMBER, file), t, sx_files_size(table->files, file));
    }
    return names.count == table->mentions->count;
}

/* Where the script shows no choice by the index, the program may make it: from the rows of a sheet,
 * or from a folder with an entry for each task. */
static void guess_choice(struct site_table *table)
{
    const struct sx_mention *lists[] = {table->mentions->shared, table->mentions->tasks[0].first};
    int sheets = 0;

    for (int i = 0; i < SX_COUNT(lists); i++) {
        for (const struct sx_mention *mention = lists[i]; mention; mention = mention->next) {
            struct sx_file *file = mention->file;
            enum sx_file_type type =
                file->written ? SX_FILE_NONE : sx_files_type(table->files, file);

            if ((type == SX_FILE_REGULAR && is_named_as_sheet(file) && sheets++ < MAX_SHEETS &&
                 add_sheet(table, file)) ||
                (type == SX_FILE_FOLDER && !isnan(sx_files_size(table->files, file)) &&
                 add_members(table, file)))
                return;
        }
    }
}

/* The sum of what differs between tasks or, if nothing does, of all. */
static void add_total(struct site_table *table, bool varying_only)
{
    struct site *total = site_for(table, SITE_TOTAL, table->sites[0].example);

    for (const struct site *site = table->sites; site < total; site++)
        for (int t = 0; site->varies == varying_only && t < table->mentions->count; t++)
            add_bytes(total, t, site->bytes[t]);
}

static int by_likelihood(const void *left, const void *right)
{
    const struct site *a = left, *b = right;

    if (a->varies != b->varies)
        return b->varies - a->varies;
    return a->sum != b->sum ? (a->sum < b->sum) - (a->sum > b->sum)
                            : (a->id > b->id) - (a->id < b->id);
}

/* A sum, so that neither the order nor the names of the sites count. */
static struct sx_input_signature signature_of(const struct site_table *table)
{
    uint64_t exact = 0, rough = 0;

    for (const struct site *site = table->sites; site < table->sites + table->count; site++) {
        double largest = 0;

        for (int t = 0; t < (site->varies ? table->mentions->count : 1); t++) {
            int index = site->varies ? table->mentions->tasks[t].index : -1;

            if (!isnan(site->bytes[t]))
                exact += sx_hash_number(sx_hash_number(SX_HASH_START, index),
                                        sx_input_sizes_code(site->bytes[t]));
            largest = fmax(largest, site->bytes[t]);
        }
        rough += sx_hash_number(SX_HASH_START, ilogb(1 + largest));
    }
    return (struct sx_input_signature){sx_hash_key(exact), sx_hash_key(rough)};
}

static int add_candidate(struct sx_input_set *set, const struct site *site,
                         const struct sx_task_mentions *mentions)
{
    struct sx_input_candidate *candidate = SX_PUSH(set->candidates, set->count);
    const char *path = site->example->path;
    size_t room = sizeof(candidate->path) - 1;

    if (!candidate || !SX_NEW(candidate->sizes.items, mentions->count))
        return -1;
    candidate->id = (uint32_t)(sx_hash_number(SX_HASH_START, site->id) >> 16) | 1;
    snprintf(candidate->path, sizeof(candidate->path), "%s",
             path + strlen(path) - SX_MIN(strlen(path), room));
    candidate->is_sum = site->id == SITE_TOTAL;
    candidate->sizes.relative = !site->varies;
    for (int t = 0; t < (site->varies ? mentions->count : 1); t++)
        if (!isnan(site->bytes[t]))
            candidate->sizes.items[candidate->sizes.count++] =
                (struct sx_input_size){site->varies ? mentions->tasks[t].index : 0, site->bytes[t]};
    return 0;
}

/* Of a script that was followed for a few tasks only, what differs between them is unknown. */
static void drop_varying(struct site_table *table)
{
    int kept = 0;

    for (int i = 0; i < table->count; i++) {
        struct site site = table->sites[i];

        for (int t = 1; t < table->mentions->count; t++)
            site.bytes[t] = site.bytes[0];
        if (!site.varies && site.known > 0)
            table->sites[kept++] = site;
    }
    table->count = kept;
}

int sx_candidates_make(struct sx_files *files, const struct sx_task_mentions *mentions,
                       struct sx_input_set *set)
{
    struct sx_task_mentions all = *mentions;
    struct site_table table = {files, &all};
    int rc = 0;

    add_mentions(&table, mentions->shared, 0, mentions->count);
    for (int t = 0; t < mentions->followed; t++)
        add_mentions(&table, mentions->tasks[t].first, t, t + 1);

    int varying = summarize(&table);

    if (all.followed < all.count) {
        drop_varying(&table);
        varying = 0;
        all.followed = all.count;
    }
    if (varying == 0 && mentions->count > 1) {
        guess_choice(&table);
        varying = summarize(&table);
    }
    if (table.count == 0)
        return 0;
    set->signature = signature_of(&table);
    sx_array_sort(table.sites, table.count, sizeof(*table.sites), by_likelihood);
    if ((varying > 0 ? varying : table.count) > 1) {
        add_total(&table, varying > 0);
        summarize(&table);
        sx_array_sort(table.sites, table.count, sizeof(*table.sites), by_likelihood);
    }
    for (int i = 0; rc == 0 && i < SX_MIN(table.count, SX_MAX_FOUND_INPUTS); i++)
        rc = table.sites[i].known > 0 ? add_candidate(set, &table.sites[i], mentions) : 0;
    return rc;
}
