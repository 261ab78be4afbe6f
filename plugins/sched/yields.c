#include "plugins/sched/yields.h"

#include "common/table.h"
#include "plugins/common/describe.h"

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

bool sx_yields_has(int64_t id)
{
    return find(id) != NULL;
}

void sx_yields_add(int64_t id)
{
    struct yield *yield = find(id) ? NULL : calloc(1, sizeof(*yield));

    if (!yield)
        return;
    *yield = (struct yield){.id = id, .since = time(NULL)};
    HASH_ADD(hh, yields, id, sizeof(id), yield);
    if (!SX_TABLE_ADDED(yield))
        free(yield);
}

void sx_yields_note(const job_record_t *job)
{
    struct yield *yield = find(sx_describe_id(job));

    if (yield && job->start_time >= yield->since)
        yield->since = 0;
}

void sx_yields_sweep(bool all)
{
    time_t oldest = time(NULL) - YIELD_SECONDS;

    SX_TABLE_SWEEP(yields, yield, !all && yield->since > oldest, free);
}
