#include "inputs/finder.h"

#include <stdlib.h>
#include <strings.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/ranges.h"
#include "inputs/candidates.h"

enum {
    MAX_TASKS = 50000,
    MAX_FOLDER_ENTRIES = 1000,
    MAX_TEXT_BYTES = 4 << 20,

    /* The steps for following a script. What a task leaves goes to the next. */
    BASE_WORK = 250000,
    TASK_WORK = 400,
    PLAIN_JOB_WORK = 100000,
    MEASURING_WORK = 5000000,
};

struct finder {
    const struct sx_input_search *search;
    struct sx_arena arena;
    struct sx_files files;
    struct sx_shell shell;
    struct sx_task_mentions mentions;
    struct sx_mention *given; /* on sbatch's command line */
    bool is_shell_script;
};

static int by_index(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* An array that is too long is searched as a plain job is. */
static void list_tasks(struct finder *finder)
{
    struct sx_task_mentions *mentions = &finder->mentions;
    struct sx_ranges ranges = sx_ranges_begin(finder->search->array ? finder->search->array : ""),
                     counted = ranges;
    int count = sx_ranges_count(&counted), listed = 0;

    count = count > MAX_TASKS ? 0 : count;
    mentions->tasks = sx_arena_alloc(&finder->arena, SX_MAX(count, 1) * sizeof(*mentions->tasks));
    mentions->tasks[0].index = -1;
    while (listed < count && sx_ranges_next(&ranges, &mentions->tasks[listed].index))
        listed++;
    sx_array_sort(mentions->tasks, listed, sizeof(*mentions->tasks), by_index);
    mentions->count = 1;
    for (int i = 1; i < listed; i++)
        if (mentions->tasks[i].index != mentions->tasks[i - 1].index)
            mentions->tasks[mentions->count++] = mentions->tasks[i];
}

/* Takes NAME=VALUE. */
static void set_variable(struct finder *finder, const char *entry, bool is_for_the_job)
{
    size_t length = sx_syntax_name_length(entry);

    if (length == 0 || entry[length] != '=' || !strncmp(entry, "SLURM_", strlen("SLURM_")) ||
        !strncmp(entry, "IFS=", strlen("IFS=")))
        return;

    struct sx_variable *variable = sx_syntax_variable(&finder->arena, entry, length);
    const char *value = entry + length + 1;

    sx_shell_set(&finder->shell, variable, value);
    if (sx_shell_names_output(entry, length))
        sx_shell_mark_written(&finder->shell, value);
    else if (is_for_the_job)
        sx_shell_mention(&finder->shell, value, sx_hash_text(SX_HASH_START, variable->name));
}

/* A program may read a variable that no shell script shows. */
static bool may_name_input(const struct finder *finder, const char *entry)
{
    static const char *const prefixes[] = {"IN=",   "INFILE", "INPUT",  "IN_",
                                           "FILE=", "DATA=",  "DATASET"};
    size_t length = sx_syntax_name_length(entry);
    const char *script = finder->search->script ? finder->search->script : "";

    for (int i = 0; i < SX_COUNT(prefixes); i++)
        if (!strncasecmp(entry, prefixes[i], strlen(prefixes[i])))
            return true;
    for (const char *at = script;
         !finder->is_shell_script && length > 0 && (at = strpbrk(at, "'\"")); at++)
        if (!strncmp(at + 1, entry, length) && at[1 + length] == *at)
            return true;
    return false;
}

static void import_environment(struct finder *finder)
{
    const struct sx_input_search *search = finder->search;
    struct sx_list exported =
        sx_list_cut(&finder->arena, search->export ? search->export : "ALL", ",");
    bool exports_all = false;

    for (int i = 0; i < exported.count; i++)
        exports_all |= !strcasecmp(exported.items[i], "ALL");
    for (char *const *entry = search->environment; *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        bool is_named = false;

        for (int i = 0; i < exported.count; i++)
            is_named |= !strncmp(*entry, exported.items[i], length) && !exported.items[i][length];
        /* A login sets many of the others again. */
        set_variable(finder, *entry, is_named || (exports_all && may_name_input(finder, *entry)));
    }
    for (int i = 0; i < exported.count; i++)
        set_variable(finder, exported.items[i], true);
}

static void set_slurm_variables(struct finder *finder)
{
    static const char *const unknown[] = {
        "SLURM_JOB_ID",    "SLURM_JOBID",        "SLURM_ARRAY_JOB_ID",
        "SLURMD_NODENAME", "SLURM_TMPDIR",       "TMPDIR",
        "RANDOM",          "SLURM_PROCID",       "HOSTNAME",
        "SLURM_NTASKS",    "SLURM_CPUS_PER_TASK"};
    const struct sx_task_mentions *mentions = &finder->mentions;
    struct sx_shell *shell = &finder->shell;

    for (int i = 0; i < SX_COUNT(unknown); i++)
        sx_shell_set_named(shell, unknown[i], SX_UNKNOWN);
    sx_shell_set_named(shell, "SLURM_SUBMIT_DIR", finder->search->submit_folder);
    sx_shell_set_named(shell, "SLURM_JOB_NAME",
                       finder->search->name ? finder->search->name : SX_UNKNOWN);
    sx_shell_set_named(shell, "PWD", shell->folder);
    if (mentions->tasks[0].index < 0)
        return;
    sx_shell_set_named(shell, "SLURM_ARRAY_TASK_COUNT",
                       sx_arena_number(shell->arena, mentions->count));
    sx_shell_set_named(shell, "SLURM_ARRAY_TASK_MIN",
                       sx_arena_number(shell->arena, mentions->tasks[0].index));
    sx_shell_set_named(shell, "SLURM_ARRAY_TASK_MAX",
                       sx_arena_number(shell->arena, mentions->tasks[mentions->count - 1].index));
}

static void start_shell(struct finder *finder)
{
    const struct sx_input_search *search = finder->search;
    struct sx_file *folder =
        sx_files_get(&finder->files, search->submit_folder, search->chdir ? search->chdir : ".");
    struct sx_shell *shell = &finder->shell;

    *shell = (struct sx_shell){
        .arena = &finder->arena,
        .files = &finder->files,
        .folder = finder->mentions.folder = folder->path,
        .separators = sx_syntax_variable(&finder->arena, "IFS", strlen("IFS")),
        .task_index = sx_syntax_variable(&finder->arena, "SLURM_ARRAY_TASK_ID",
                                         strlen("SLURM_ARRAY_TASK_ID")),
        .last_mention = &finder->given,
    };
    /* Slurm writes the job's output there. */
    sx_files_mark_written(&finder->files, folder);
    import_environment(finder);
    set_slurm_variables(finder);
    for (char *const *argument = search->arguments; argument && *argument; argument++)
        sx_list_push(shell->arena, &shell->arguments, *argument);
    if (shell->arguments.count == 0)
        sx_list_push(shell->arena, &shell->arguments, "");

    int origins[SX_MAX_ORIGINS];

    for (int i = 0; i < SX_MAX_ORIGINS; i++)
        origins[i] = i;
    sx_shell_mention_call(shell, &(struct sx_call){shell->arguments, "sbatch"}, origins);
    /* The job runs a copy of the script, in a folder of Slurm's. */
    shell->arguments.items[0] = SX_UNKNOWN;
    if (search->input)
        sx_shell_mention(shell, search->input, sx_hash_text(SX_HASH_START, "--input"));
}

static void start_task(struct finder *finder, int task, const struct sx_shell *from)
{
    struct sx_task_mention_list *list = &finder->mentions.tasks[task];

    sx_shell_undo(&finder->shell, from->undo);
    finder->shell = *from;
    finder->shell.last_mention = &list->first;
    list->first = NULL;
    finder->arena.work += TASK_WORK;
    if (list->index >= 0)
        sx_shell_set(&finder->shell, from->task_index,
                     sx_arena_number(&finder->arena, list->index));
}

/* The commands before the first that looks at the index are the same for each task, so they are
 * followed once. Returns the others. */
static const struct sx_command *follow_shared(struct finder *finder,
                                              const struct sx_command *command)
{
    struct sx_shell *shell = &finder->shell;

    shell->last_mention = &finder->mentions.shared;
    if (finder->mentions.tasks[0].index >= 0)
        sx_shell_set(shell, shell->task_index,
                     sx_arena_number(shell->arena, finder->mentions.tasks[0].index));
    for (; command && !shell->jump; command = command->next) {
        struct sx_shell before = *shell;

        sx_shell_run(shell, command, NULL, NULL);
        if (shell->used_task_index && finder->mentions.count > 1) {
            sx_shell_undo(shell, before.undo);
            *shell = before;
            *shell->last_mention = NULL;
            return command;
        }
    }
    return NULL;
}

/* A script in another language is searched for paths in its strings. */
static void mention_strings(struct finder *finder, const char *script)
{
    int number = 0;

    finder->shell.last_mention = &finder->mentions.shared;
    for (const char *open, *close; (open = strpbrk(script, "'\""));
         script = close + (*close != '\0')) {
        close = open + 1 + strcspn(open + 1, (char[]){*open, '\n', '\0'});

        const char *text = sx_arena_copy(&finder->arena, open + 1, close - open - 1);

        if (strpbrk(text, "/.") && (!strncmp(close, "\", \"w", 5) || !strncmp(close, "', 'w", 5) ||
                                    !strncmp(close, "\", \"a", 5) || !strncmp(close, "', 'a", 5)))
            sx_shell_mark_written(&finder->shell, text);
        else if (strpbrk(text, "/."))
            sx_shell_mention(&finder->shell, text, sx_hash_number(SX_HASH_START, number++));
    }
}

static void follow_script(struct finder *finder)
{
    const char *script = finder->search->script ? finder->search->script : "";
    struct sx_task_mentions *mentions = &finder->mentions;

    start_shell(finder);
    if (!finder->is_shell_script)
        mention_strings(finder, script);

    const struct sx_command *rest =
        finder->is_shell_script ? follow_shared(finder, sx_syntax_parse(&finder->arena, script))
                                : NULL;
    const struct sx_shell start = finder->shell;

    for (; rest && mentions->followed < mentions->count; mentions->followed++) {
        start_task(finder, mentions->followed, &start);
        sx_shell_run_list(&finder->shell, rest, NULL, NULL);
    }
    mentions->followed = mentions->count;
}

/* What was given on the command line counts for each task, unless the script uses it by name. */
static void append_given(struct finder *finder)
{
    struct sx_mention **last = &finder->mentions.shared;

    while (*last)
        last = &(*last)->next;
    *last = finder->given;
}

static int search_with(struct finder *finder, struct sx_input_set *set)
{
    finder->arena.work = BASE_WORK;
    if (setjmp(finder->arena.give_up) == 0) {
        list_tasks(finder);
        finder->arena.work = finder->mentions.count > 1 ? BASE_WORK : PLAIN_JOB_WORK;
        follow_script(finder);
    }
    /* What was mentioned before the work ran out still counts. */
    sx_files_clear(&finder->files);
    finder->arena.work = MEASURING_WORK;
    if (!finder->mentions.folder)
        return 0;
    if (setjmp(finder->arena.give_up) != 0)
        return 0;
    finder->mentions.followed = SX_MAX(finder->mentions.followed, 1);
    append_given(finder);
    return sx_candidates_make(&finder->files, &finder->mentions, set);
}

int sx_inputs_find(const struct sx_input_search *search, const struct sx_file_system *system,
                   struct sx_input_set *set)
{
    struct finder *finder = calloc(1, sizeof(*finder));

    if (!finder)
        return -1;
    finder->search = search;
    finder->is_shell_script = search->script && (strncmp(search->script, "#!", 2) != 0 ||
                                                 sx_files_begins_shell_script(search->script));
    finder->files = (struct sx_files){&finder->arena, system, MAX_FOLDER_ENTRIES, MAX_TEXT_BYTES};

    int rc = search_with(finder, set);

    sx_files_clear(&finder->files);
    sx_arena_clear(&finder->arena);
    free(finder);
    return rc;
}
