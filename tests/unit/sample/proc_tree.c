#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sample/proc_tree.h"
#include "test.h"

/* These tests read a made-up /proc, in which slurmstepd has one task. */
enum {
    STEPD = 100,
    TASK = 200
};

static char proc[] = "/tmp/sextant-proc-XXXXXX";

__attribute__((format(printf, 3, 4))) static void put(const char *dir, const char *name,
                                                      const char *format, ...)
{
    char path[128];
    va_list arguments;

    snprintf(path, sizeof(path), "%s/%s", proc, dir);
    mkdir(path, 0700);
    snprintf(path, sizeof(path), "%s/%s/%s", proc, dir, name);

    FILE *file = fopen(path, "we");

    require(file);
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

/* It has used 1 s of CPU and read 1,000 bytes. It has 100 KiB of its own and 10 KiB of files. */
static void put_process(int pid, int parent, int group, int start_ticks)
{
    char dir[16];

    snprintf(dir, sizeof(dir), "%d", pid);
    put(dir, "stat", "%d (a) S 1 (b) R %d %d 0 0 0 0 0 0 0 0 %ld 0 0 0 20 0 1 0 %d 0 0\n", pid,
        parent, group, sysconf(_SC_CLK_TCK), start_ticks);
    put(dir, "io", "rchar: 5000\nwchar: 0\nread_bytes: 1000\nwrite_bytes: 0\n");
    put(dir, "status", "Name:\ta\nVmHWM:\t110 kB\nVmRSS:\t110 kB\nRssAnon:\t100 kB\n");
    put(".", "loadavg", "0.00 0.00 0.00 1/100 %d\n", pid);
}

static int remove_entry(const char *path, const struct stat *status, int flag, struct FTW *walk)
{
    (void)status, (void)flag, (void)walk;
    return remove(path);
}

TEST(a_tree_sums_the_descendants_and_no_others)
{
    require(mkdtemp(proc));

    struct sx_proc_tree *tree = sx_proc_tree_create(proc, STEPD, TASK);

    require(tree);
    put("net", "dev", "  lo: 9 0 0 0 0 0 0 0 9\neth0: 30 1 0 0 0 0 0 0 12 1\n");
    put_process(TASK - 1, STEPD, STEPD, 1); /* a prolog */
    put_process(TASK, STEPD, TASK, 1);
    assert_near(sx_proc_tree_sample(tree).cpu_seconds, 1, 0);
    put_process(TASK + 1, TASK, TASK + 1, 1); /* a child in a group of its own */
    put_process(TASK + 2, 1, TASK, 1);        /* an orphan */
    put_process(TASK + 3, 1, TASK + 3, 1);    /* another job's */

    struct sx_proc_sample sample = sx_proc_tree_sample(tree);

    assert_near(sample.cpu_seconds, 3, 0);
    assert_near(sample.disk_bytes, 3000, 0);
    assert_near(sample.rss_bytes, 310 * 1024, 0);
    assert_near(sample.net_bytes, 42, 0);
    assert_int_equal(sample.runnable, 3);
    put_process(TASK + 2, 1, 1, 2); /* the pid is used again */
    assert_near(sx_proc_tree_sample(tree).cpu_seconds, 2, 0);
    sx_proc_tree_destroy(tree);
    assert_int_equal(nftw(proc, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    assert_null(sx_proc_tree_create(proc, STEPD, TASK));
}
