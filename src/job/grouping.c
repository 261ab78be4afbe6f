#include "job/grouping.h"

#include "common/hash.h"

/* Snakemake submits ten jobs, and then waits until a second has passed. */
#define NEXT_TEN_S 1.1
#define MAX_WAVE_GAP_S 2.0

/* A user's jobs beyond SX_MAX_GROUPED_JOBS are grouped only if no more come than this. */
#define JOBS_PER_S 1.0

/* In a set-associative cache, whose least recently used entry makes room. */
static struct sx_grouper_entry *entry_for(struct sx_grouper *grouper, uint64_t hash, double now,
                                          double *gap_s)
{
    struct sx_grouper_entry *set = grouper->entries[(hash >> 32) % SX_GROUPER_SETS], *found = set;
    int64_t key = sx_hash_key(hash);

    for (struct sx_grouper_entry *at = set; at < set + SX_GROUPER_WAYS && found->key != key; at++)
        if (at->key == key || at->last < found->last)
            found = at;
    *gap_s = found->key == key ? now - found->last : INFINITY;
    if (found->key != key)
        *found = (struct sx_grouper_entry){
            .key = key, .allowance = sx_token_bucket_full(JOBS_PER_S, SX_MAX_GROUPED_JOBS, now)};
    found->last = now;
    return found;
}

/* Jobs that are refused count too, so that no part of a flood is planned. */
static bool is_allowed(struct sx_token_bucket *allowance, double now)
{
    allowance->tokens = fmax(sx_token_bucket_refill(allowance, now) - 1, -allowance->capacity);
    return allowance->tokens >= 0;
}

static double add_to_run(struct sx_grouper *grouper, uint64_t user,
                         const struct sx_grouper_job *job, double now, struct sx_job_key *key)
{
    double gap_s;
    struct sx_grouper_entry *run = entry_for(grouper, sx_hash_number(user, job->run), now, &gap_s);

    run->count = gap_s > MAX_WAVE_GAP_S ? 1 : run->count + 1;
    key->group = run->key;
    key->grouping = job->run_has_id ? SX_GROUPING_RUN : SX_GROUPING_FOLDER;
    return run->count % 10 == 0 ? NEXT_TEN_S : SX_NEXT_JOB_S;
}

double sx_grouper_add(struct sx_grouper *grouper, const struct sx_grouper_job *job, double now,
                      struct sx_job_key *key)
{
    uint64_t user = sx_hash_number(SX_HASH_START, job->uid);
    double gap_s;

    if (!key->kind || (!job->run && !job->independent))
        return 0;

    struct sx_grouper_entry *entry = entry_for(grouper, user, now, &gap_s);

    if (gap_s > SX_MAX_LOOP_GAP_S)
        entry->group = (int64_t)(now * 1e6);
    if (!is_allowed(&entry->allowance, now)) {
        key->group = entry->key;
        return 0;
    }
    if (job->run)
        return add_to_run(grouper, user, job, now, key);

    uint64_t queue = sx_hash_number(user, job->queue);

    key->group = sx_hash_key(sx_hash_number(queue, entry->group));
    entry = entry_for(grouper, sx_hash_number(queue, key->kind), now, &gap_s);

    /* A loop's first job looks like a lone one, but for what its kind did the last time. */
    bool was_loop = entry->count > 1, repeats = gap_s <= SX_MAX_LOOP_GAP_S;

    entry->count = repeats ? entry->count + 1 : 1;
    key->grouping = repeats ? SX_GROUPING_LOOP : SX_GROUPING_FIRST;
    return repeats || was_loop ? SX_NEXT_JOB_S : 0;
}
