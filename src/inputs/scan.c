#include "inputs/scan.h"

#include <dirent.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "inputs/stated.h"

#define MAX_SILENCE_S 0.8 /* of the child */
#define MAX_FINDING_S 0.7 /* on a file system that is slow, but answers */
#define MAX_STATED_S 5.0  /* the same, for what the user asked for */
#define HEARTBEAT_S 0.1

/* The child writes texts that end in NUL, each with one of these before it. */
enum {
    MESSAGE_ALIVE = 'a',
    MESSAGE_REMARK = 'r',
    MESSAGE_RESULT = 's', /* a later one replaces an earlier */
};

enum {
    PIPE_FD = 3, /* in the child */
    MAX_SCRIPT_BYTES = 1 << 20,
    COMMON_FDS = 256,
};

struct child_timer {
    double deadline, next_heartbeat;
};

static void send_message(char type, const char *text)
{
    if (dprintf(PIPE_FD, "%c%s%c", type, text, '\0') < 0)
        _exit(1);
}

static bool is_late(void *context)
{
    struct child_timer *timer = context;
    double now = sx_clock_steady();

    if (now > timer->next_heartbeat) {
        send_message(MESSAGE_ALIVE, "");
        timer->next_heartbeat = now + HEARTBEAT_S;
    }
    return now > timer->deadline;
}

static enum sx_file_type stat_file(void *context, const char *path, double *bytes)
{
    struct stat status;

    (void)context;
    if (stat(path, &status) < 0)
        return SX_FILE_NONE;
    *bytes = (double)status.st_size;
    return S_ISREG(status.st_mode)   ? SX_FILE_REGULAR
           : S_ISDIR(status.st_mode) ? SX_FILE_FOLDER
                                     : SX_FILE_NONE;
}

static long read_file(void *context, const char *path, char *bytes, size_t size)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    long total = 0;

    (void)context;
    if (fd < 0)
        return -1;
    for (ssize_t got;
         (size_t)total < size && (got = pread(fd, bytes + total, size - total, total)) > 0;)
        total += got;
    close(fd);
    return total;
}

static char *list_folder(void *context, const char *path, int limit, size_t *size)
{
    char *names = NULL;
    DIR *folder = opendir(path);
    FILE *out = folder ? open_memstream(&names, size) : NULL;

    for (const struct dirent *entry; out && limit >= 0 && (entry = readdir(folder));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        fwrite(entry->d_name, 1, strlen(entry->d_name) + 1, out);
        limit = is_late(context) ? -1 : limit - 1;
    }
    if (folder)
        closedir(folder);
    if (out && fclose(out) == 0 && limit >= 0)
        return names;
    free(names);
    return NULL;
}

/* A pipe, as in `sbatch <(...)`, has nothing left to read, and is not opened. */
static char *read_script(const char *path)
{
    double bytes = 0;
    char *text = stat_file(NULL, path, &bytes) == SX_FILE_REGULAR && bytes <= MAX_SCRIPT_BYTES
                     ? calloc(1, (size_t)bytes + 1)
                     : NULL;

    if (text)
        read_file(NULL, path, text, (size_t)bytes);
    return text;
}

static void measure_stated(const struct sx_input_scan *scan, const struct sx_file_system *system,
                           struct sx_input_set *set)
{
    const struct sx_stated_inputs stated = {scan->pattern, scan->search.submit_folder,
                                            scan->search.array};
    struct sx_error err = {""};
    char *text = NULL;
    int missing;

    if (sx_inputs_measure_stated(&stated, system, &set->stated, &missing, &err) == 0 &&
        !(text = sx_input_set_encode(set)))
        sx_error_set(&err, E2BIG, "%d inputs are more than it can pass on (about %d)",
                     set->stated.count, SX_INPUT_SIZES_MAX_TEXT / 2);
    if (text) {
        send_message(MESSAGE_RESULT, text);
    } else {
        set->stated.count = 0;
        sx_error_set(&err, EINVAL, "going on without --sextant-input: %s", err.text);
    }
    if (text && missing > 0)
        sx_error_set(&err, ENOENT,
                     "--sextant-input: %d of the paths do not exist, so their sizes are unknown",
                     missing);
    send_message(MESSAGE_REMARK, err.text);
    free(text);
}

/* Whoever reads sbatch's output waits until no process has that open. */
static void detach(int fd)
{
    dup2(fd, PIPE_FD);
    for (int other = 0; other < PIPE_FD; other++)
        close(other);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
#ifdef SYS_close_range
    if (syscall(SYS_close_range, PIPE_FD + 1, ~0U, 0) == 0)
        return;
#endif
    for (int other = PIPE_FD + 1; other < COMMON_FDS; other++)
        close(other);
}

/* Its memory goes with the process. */
static _Noreturn void run_child(const struct sx_input_scan *scan, int fd)
{
    struct child_timer timer = {sx_clock_steady() + MAX_STATED_S};
    const struct sx_file_system system = {stat_file, read_file, list_folder, is_late, &timer};
    struct sx_input_search search = scan->search;
    struct sx_input_set set = {0};
    char *text;

    detach(fd);
    /* The job's shell sorts the matches of a glob by it. */
    setlocale(LC_COLLATE, "");
    if (scan->pattern)
        measure_stated(scan, &system, &set);
    timer = (struct child_timer){sx_clock_steady() + MAX_FINDING_S, INFINITY};
    if (scan->finds && !search.script && scan->script_path)
        search.script = read_script(scan->script_path);
    if (scan->finds && sx_inputs_find(&search, &system, &set) == 0 && set.count > 0 &&
        (text = sx_input_set_encode(&set)))
        send_message(MESSAGE_RESULT, text);
    /* The parent need not wait while the kernel takes the process apart. */
    close(PIPE_FD);
    _exit(0);
}

/* Copies what the child writes. Returns whether it ended, and did not fall silent. */
static bool receive(int fd, FILE *out)
{
    double deadline = sx_clock_steady() + MAX_SILENCE_S;
    char bytes[4096];

    for (;;) {
        int ready = poll(&(struct pollfd){fd, POLLIN}, 1,
                         (int)(1000 * fmax(deadline - sx_clock_steady(), 0)));
        ssize_t got = ready > 0 ? read(fd, bytes, sizeof(bytes)) : -1;

        if (got == 0 || ready == 0 || (got < 0 && errno != EINTR))
            return got == 0;
        if (got > 0) {
            fwrite(bytes, 1, got, out);
            deadline = sx_clock_steady() + MAX_SILENCE_S;
        }
    }
}

static char *read_messages(const char *messages, size_t size, struct sx_error *remark)
{
    const char *result = NULL;

    for (const char *at = messages, *end; (end = memchr(at, '\0', messages + size - at));
         at = end + 1) {
        if (*at == MESSAGE_RESULT)
            result = at + 1;
        else if (*at == MESSAGE_REMARK)
            sx_error_set(remark, 0, "%s", at + 1);
    }
    return result ? strdup(result) : NULL;
}

char *sx_input_scan(const struct sx_input_scan *scan, struct sx_error *remark)
{
    char *messages = NULL, *result = NULL;
    size_t size;
    int ends[2];

    sx_error_set(remark, 0, "%s",
                 scan->pattern ? "going on without --sextant-input: the file system does not answer"
                               : "");
    if (pipe2(ends, O_CLOEXEC) < 0)
        return NULL;

    pid_t child = fork();

    if (child == 0)
        run_child(scan, ends[1]);
    close(ends[1]);

    FILE *out = child > 0 ? open_memstream(&messages, &size) : NULL;
    bool has_ended = out && receive(ends[0], out);

    close(ends[0]);
    if (child > 0 && !has_ended)
        kill(child, SIGKILL);
    /* One that hangs may not die until the file system answers. init reaps it once we have ended.
     */
    if (child > 0)
        waitpid(child, NULL, WNOHANG);
    if (out && fclose(out) == 0)
        result = read_messages(messages, size, remark);
    free(messages);
    return result;
}
