#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/random.h"
#include "common/units.h"
#include "nodes/probe.h"

/* Each figure is the best of many short rounds, as other work on the node can only slow one. */
#define DURATION_S 0.5
#define BLOCK_BYTES ((size_t)8 << 20)

enum {
    STEPS = 1 << 20,
    MAX_BLOCKS = 32
};

/* The time in which this thread had a CPU, so that a busy node measures as an idle one. */
static double cpu_clock(void)
{
    return sx_clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* A step is integer multiplications and shifts, a load, a store and a square root. */
static double time_cpu(void)
{
    volatile double table[256] = {0};
    uint64_t state = 1;
    double best = 0, end = cpu_clock() + DURATION_S;

    for (double start; (start = cpu_clock()) < end;) {
        for (int i = 0; i < STEPS; i++)
            table[i & 255] = sqrt(table[sx_random_below(&state, 256)] + i);
        best = fmax(best, STEPS / (cpu_clock() - start) / 1e6);
    }
    return best;
}

/* Copies one half to the other, and back. Both the read and the write count. */
static double time_memory(char *buffer, size_t half)
{
    double best = 0;

    memset(buffer, 1, 2 * half);
    for (double start, end = cpu_clock() + DURATION_S; (start = cpu_clock()) < end;) {
        memcpy(buffer + half, buffer, half);
        __asm__ volatile("" : : "r"(buffer) : "memory");
        best = fmax(best, 2 * (double)half / (cpu_clock() - start) / 1e6);
    }
    return best;
}

int sx_probe_time_processor(struct sx_probe *probe, struct sx_error *err)
{
    /* Well past the cache, but within the memory of a small job. */
    size_t half = (size_t)fmin(fmax(2 * probe->cache_bytes, 64 * SX_MEBIBYTE), 192 * SX_MEBIBYTE);
    char *buffer = malloc(2 * half);

    if (!buffer)
        return sx_fail_memory(err);
    probe->cpu_speed = time_cpu();
    probe->memory_mbps = time_memory(buffer, half);
    free(buffer);
    return 0;
}

/* Goes through up to *blocks of the file, past the page cache. Returns the speed, or -1. */
static double time_blocks(int fd, char *block, int *blocks, bool writing)
{
    double best = 0, end = sx_clock_steady() + DURATION_S;
    int done = 0;

    for (double start; done < *blocks && (start = sx_clock_steady()) < end; done++) {
        off_t at = (off_t)(done * BLOCK_BYTES);

        errno = ENOSPC; /* the cause of a short write */
        if ((writing ? pwrite(fd, block, BLOCK_BYTES, at) : pread(fd, block, BLOCK_BYTES, at)) !=
                BLOCK_BYTES ||
            (writing && fdatasync(fd) < 0))
            return -1;
        best = fmax(best, BLOCK_BYTES / (sx_clock_steady() - start) / 1e6);
    }
    *blocks = done;
    return best;
}

int sx_probe_time_disk(struct sx_probe *probe, const char *folder, struct sx_error *err)
{
    uint64_t *block = aligned_alloc(1 << 20, BLOCK_BYTES), state = 1;
    double wrote = -1, read = -1;
    char path[PATH_MAX];
    int blocks = MAX_BLOCKS;

    probe->disk_read_mbps = probe->disk_write_mbps = NAN;
    if (!block)
        return sx_fail_memory(err);
    /* Some file systems compress. */
    for (size_t i = 0; i < BLOCK_BYTES / sizeof(*block); i++)
        block[i] = sx_random_next(&state);
    snprintf(path, sizeof(path), "%s/sextant-probe.XXXXXX", folder);

    int fd = mkostemp(path, O_CLOEXEC);

    if (fd >= 0 && unlink(path) == 0 && fcntl(fd, F_SETFL, O_DIRECT) == 0 &&
        (wrote = time_blocks(fd, (char *)block, &blocks, true)) > 0)
        read = time_blocks(fd, (char *)block, &blocks, false);
    if (read > 0) {
        probe->disk_read_mbps = read;
        probe->disk_write_mbps = wrote;
    } else {
        sx_error_set(err, errno, "cannot time the disk in %s: %s", folder,
                     errno == EINVAL ? "its file system has no direct I/O" : strerror(errno));
    }
    if (fd >= 0)
        close(fd);
    free(block);
    return read > 0 ? 0 : -1;
}
