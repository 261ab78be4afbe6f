#include "plugins/spank/submitit.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "job/pickled_function.h"

#define SCRIPT_PREFIX "/.submission_file_"
#define MAX_SEARCH_S 0.2 /* the folder has every earlier job's files */

enum {
    ID_LENGTH = 32,
    MAX_PICKLE_BYTES = 1 << 16 /* that are read; the arguments come after the function */
};

static ssize_t read_start(int folder, const char *path, char *buffer, size_t size)
{
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    ssize_t length = fd < 0 ? -1 : read(fd, buffer, size);

    if (fd >= 0)
        close(fd);
    return length;
}

/* sbatch reads its script from there in any case, so a hung folder costs it nothing more. */
static DIR *open_folder(void)
{
    char line[2 * PATH_MAX];
    ssize_t length = read_start(AT_FDCWD, "/proc/self/cmdline", line, sizeof(line));
    char *script = length > 0 ? memmem(line, length, SCRIPT_PREFIX, strlen(SCRIPT_PREFIX)) : NULL;
    const char *before = script ? memrchr(line, '\0', script - line) : NULL;

    if (!before)
        return NULL;
    *script = '\0';
    return opendir(before + 1);
}

/* A pickle is renamed once its job is submitted. One that is left over is older. */
static void find_newest(DIR *folder, char newest[NAME_MAX + 1])
{
    double deadline = sx_clock_steady() + MAX_SEARCH_S, latest = 0;
    struct stat file;

    for (const struct dirent *entry; (entry = readdir(folder)) && sx_clock_steady() < deadline;) {
        if (strspn(entry->d_name, "0123456789abcdef") != ID_LENGTH ||
            strcmp(entry->d_name + ID_LENGTH, ".pkl") != 0 ||
            fstatat(dirfd(folder), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) < 0 ||
            !S_ISREG(file.st_mode) || file.st_uid != geteuid())
            continue;

        double written = (double)file.st_mtim.tv_sec + 1e-9 * (double)file.st_mtim.tv_nsec;

        if (written > latest) {
            latest = written;
            memcpy(newest, entry->d_name, strlen(entry->d_name) + 1);
        }
    }
}

bool sx_submitit_function(char name[SX_MAX_LABEL])
{
    DIR *folder = open_folder();
    char newest[NAME_MAX + 1] = "";

    if (!folder)
        return false;
    find_newest(folder, newest);

    char *pickle = malloc(MAX_PICKLE_BYTES);
    ssize_t size = pickle ? read_start(dirfd(folder), newest, pickle, MAX_PICKLE_BYTES) : -1;
    bool found = size > 0 && sx_pickled_function(pickle, size, name);

    free(pickle);
    closedir(folder);
    return found;
}
