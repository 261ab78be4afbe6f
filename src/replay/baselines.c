#include "replay/baselines.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/hashtab.h"
#include "common/stats.h"

enum {
    KEPT = 3
};

/* What a group of one user's jobs has in common. */
enum {
    NAME = 1,
    LIMIT = 2,
    SIZE = 4,
    /* What it holds. */
    RUNTIMES = 8,
    PEAKS = 16,
    WAITS = 32,
};

static const int groups[] = {NAME | LIMIT | SIZE, NAME, LIMIT, SIZE, 0};

struct sx_recent_values {
    UT_hash_handle hh;
    uint64_t key;
    double values[KEPT];
    int count; /* of all so far */
};

static uint64_t key_of(const struct sx_logged_job *job, int group)
{
    uint64_t key = sx_hash_number(sx_hash_byte(SX_HASH_START, group), job->uid);

    if (group & NAME)
        key = sx_hash_number(key, job->name_hash);
    if (group & LIMIT)
        key = sx_hash_number(key, (uint64_t)fmax(job->request.time_limit_s, 0));
    if (group & SIZE)
        key = sx_hash_number(key, (uint64_t)fmax(job->request.cpus, 0));
    return key;
}

static struct sx_recent_values *find(const struct sx_baselines *baselines, uint64_t key)
{
    struct sx_recent_values *recent;

    HASH_FIND(hh, baselines->table, &key, sizeof(key), recent);
    return recent;
}

static int add(struct sx_baselines *baselines, uint64_t key, double value)
{
    struct sx_recent_values *recent = find(baselines, key);

    if (isnan(value))
        return 0;
    if (!recent) {
        if (!SX_NEW(recent, 1))
            return -1;
        recent->key = key;
        HASH_ADD(hh, baselines->table, key, sizeof(key), recent);
        if (!SX_HASHTAB_ADDED(recent)) {
            free(recent);
            return -1;
        }
    }
    recent->values[recent->count++ % KEPT] = value;
    return 0;
}

static double median(const struct sx_baselines *baselines, uint64_t key)
{
    const struct sx_recent_values *recent = find(baselines, key);
    double values[KEPT];

    if (!recent)
        return NAN;
    memcpy(values, recent->values, sizeof(values));
    return sx_stats_median(values, SX_MIN(recent->count, KEPT));
}

int sx_baselines_started(struct sx_baselines *baselines, const struct sx_logged_job *job)
{
    return add(baselines, key_of(job, WAITS), sx_logged_job_wait(job));
}

int sx_baselines_ended(struct sx_baselines *baselines, const struct sx_logged_job *job)
{
    for (int i = 0; i < SX_COUNT(groups); i++)
        if (add(baselines, key_of(job, groups[i] | RUNTIMES), job->seconds) < 0 ||
            add(baselines, key_of(job, groups[i] | PEAKS), job->peak_bytes) < 0)
            return -1;
    return 0;
}

static double nearest_median(const struct sx_baselines *baselines, const struct sx_logged_job *job,
                             int quantity)
{
    double value = NAN;

    for (int i = 0; i < SX_COUNT(groups) && isnan(value); i++)
        if (job->name_hash || groups[i] != NAME)
            value = median(baselines, key_of(job, groups[i] | quantity));
    return value;
}

double sx_baselines_runtime(const struct sx_baselines *baselines, const struct sx_logged_job *job)
{
    return fmin(nearest_median(baselines, job, RUNTIMES), job->request.time_limit_s);
}

double sx_baselines_memory(const struct sx_baselines *baselines, const struct sx_logged_job *job)
{
    return fmin(nearest_median(baselines, job, PEAKS), job->request.memory_bytes);
}

double sx_baselines_wait(const struct sx_baselines *baselines, const struct sx_logged_job *job)
{
    return fmax(median(baselines, key_of(job, WAITS)), 0);
}

void sx_baselines_clear(struct sx_baselines *baselines)
{
    SX_HASHTAB_FREE(baselines->table, free);
}
