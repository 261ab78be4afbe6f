#include "plugins/sched/backoff.h"

#include "common/strtab.h"
#include "common/hashtab.h"
#include "plugins/common/slurm_record.h"

enum {
    YIELD_SECONDS = 60
};

static struct yield {
    UT_hash_handle hh;
    int64_t id;
    time_t since; /* 0 once it is over */
} * yields;

static struct yield *find(int64_t id)
{
    struct yield *yield;

    HASH_FIND(hh, yields, &id, sizeof(id), yield);
    return yield;
}

static struct sx_strtab singletons; /* by key_of() */

static const char *key_of(const job_record_t *job, char *key, size_t size)
{
    snprintf(key, size, "%u %s", job->user_id, job->name ? job->name : "");
    return key;
}

bool sx_yields_has(const job_record_t *job)
{
    char key[256];

    return find(sx_slurm_job_id(job)) ||
           (singletons.count > 0 && job->array_job_id &&
            sx_strtab_find(&singletons, key_of(job, key, sizeof(key))) >= 0);
}

void sx_yields_add(int64_t id)
{
    struct yield *yield = find(id) ? NULL : calloc(1, sizeof(*yield));

    if (!yield)
        return;
    *yield = (struct yield){.id = id, .since = time(NULL)};
    HASH_ADD(hh, yields, id, sizeof(id), yield);
    if (!SX_HASHTAB_ADDED(yield))
        free(yield);
}

void sx_yields_note(const job_record_t *job)
{
    struct yield *yield = IS_JOB_RUNNING(job) ? find(sx_slurm_job_id(job)) : NULL;
    char key[256];

    if (yield && job->start_time >= yield->since)
        yield->since = 0;
    if (IS_JOB_PENDING(job) && job->details && xstrstr(job->details->dependency, "singleton"))
        sx_strtab_add(&singletons, key_of(job, key, sizeof(key)));
}

void sx_yields_sweep(bool all)
{
    time_t oldest = time(NULL) - YIELD_SECONDS;

    sx_strtab_clear(&singletons);
    SX_HASHTAB_SWEEP(yields, yield, !all && yield->since > oldest, free);
}
