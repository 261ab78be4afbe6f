#include "plugins/spank/inputs.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "inputs/scan.h"
#include "plugins/common/hints.h"

enum {
    MAX_STDIN_BYTES = 64 << 10 /* as much as a pipe holds */
};

static char **command_line;
static int command_line_count;
static char *from_stdin;

/* glibc gives constructors the arguments of main(). */
__attribute__((constructor)) static void keep_command_line(int count, char **words)
{
    command_line = words;
    command_line_count = count;
}

/* tee() copies from a pipe without reading it. A writer that is slow has written less, or nothing.
 */
static ssize_t peek_pipe(char *bytes)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;

    ssize_t size = tee(STDIN_FILENO, ends[1], MAX_STDIN_BYTES, SPLICE_F_NONBLOCK);

    size = size > 0 ? read(ends[0], bytes, size) : -1;
    close(ends[0]);
    close(ends[1]);
    return size;
}

void sx_spank_inputs_peek(void)
{
    struct stat status;

    if (fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
        (from_stdin = malloc(MAX_STDIN_BYTES + 1))) {
        ssize_t size = peek_pipe(from_stdin);

        from_stdin[SX_MAX(size, 0)] = '\0';
    }
}

/* SPANK tells a plugin nothing of the job, but sbatch exports its options, and Slurm's library has
 * the function with which cli_filter plugins read them. NULL if the option is not set. sbatch soon
 * ends, so the values are not freed. */
static const char *option(const char *name)
{
    void *options = dlsym(RTLD_DEFAULT, "opt");
    bool (*is_set)(void *, const char *) = dlsym(RTLD_DEFAULT, "slurm_option_isset");
    char *(*get)(void *, const char *) = dlsym(RTLD_DEFAULT, "slurm_option_get");

    return options && is_set && get && is_set(options, name) ? get(options, name) : NULL;
}

/* sbatch has just parsed its command line with getopt(), which stopped at the script. */
static void describe_script(struct sx_input_scan *scan, char stdin_path[PATH_MAX])
{
    if ((scan->search.script = option("wrap")))
        return;
    if (optind > 0 && optind < command_line_count) {
        scan->search.arguments = command_line + optind;
        scan->script_path = command_line[optind];
    } else if (from_stdin) {
        scan->search.script = from_stdin;
    } else {
        /* The child has its own stdin. */
        snprintf(stdin_path, PATH_MAX, "/proc/%d/fd/0", (int)getpid());
        scan->script_path = stdin_path;
    }
}

/* With --uid, root would measure files for a user who may not see them. */
void sx_spank_inputs_pass(spank_t spank, const char *pattern, bool finds, bool may_print)
{
    const bool *is_heterogeneous = dlsym(RTLD_DEFAULT, "is_het_job");
    bool is_sbatch = !strcmp(program_invocation_short_name, "sbatch");
    char folder[PATH_MAX], stdin_path[PATH_MAX];
    struct sx_input_scan scan = {.search = {.environment = environ, .submit_folder = folder},
                                 .pattern = pattern,
                                 .finds = finds && is_sbatch && !option("uid") &&
                                          !(is_heterogeneous && *is_heterogeneous)};
    struct sx_error remark;

    if ((!pattern && !scan.finds) || !getcwd(folder, sizeof(folder)))
        return;
    if (is_sbatch) {
        scan.search.array = option("array");
        scan.search.chdir = option("chdir");
        scan.search.export = option("export");
        scan.search.input = option("input");
        scan.search.name = option("job-name");
        describe_script(&scan, stdin_path);
    }

    char *text = sx_input_scan(&scan, &remark);

    if (may_print && *remark.text)
        slurm_spank_log("sextant: %s", remark.text);
    if (text)
        spank_job_control_setenv(spank, SX_HINT_SIZES, text, 1);
    free(text);
}
