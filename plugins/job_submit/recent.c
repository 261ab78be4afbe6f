#include "plugins/job_submit/recent.h"

#include <limits.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/hash.h"
#include "plugins/common/job_tag.h"

#define QUIET_S 60.0        /* after advice on a terminal */
#define MAX_BURST_GAP_S 5.0 /* the longest pause within a burst */

enum {
    SETS = 1024,
    WAYS = 4,
    MAX_ID_GAP = 256 /* jobs that get their ids between a job's plugins and its creation */
};

struct sx_recent {
    uint32_t uid;
    int64_t kind;
    double used, queued, advised; /* 0 is never */
    int burst;
    uint32_t
        first_id; /* of the job that was advised, until it is known whether Slurm took it; then 0 */
    struct sx_exploration exploration;
    uint32_t exploration_id; /* its job has this id or a later one */
};

/* A set-associative cache, whose least recently used entry makes room. */
static struct sx_recent table[SETS][WAYS];

/* Slurm keeps some refused jobs, as failed ones. The job's tag must have these flags. */
static bool was_accepted(const struct sx_recent *recent, uint32_t first_id, int flags)
{
    for (uint32_t i = 0; i < MAX_ID_GAP; i++) {
        const job_record_t *job = find_job_record(first_id + i);

        if (job && job->user_id == recent->uid && sx_job_tag_of(job).key.kind == recent->kind &&
            (sx_job_tag_of(job).flags & flags) == flags &&
            job->state_reason != FAIL_BAD_CONSTRAINTS)
            return true;
    }
    return false;
}

struct sx_recent *sx_recent_find(uint32_t uid, int64_t kind)
{
    struct sx_recent *set = table[sx_hash_number(sx_hash_number(SX_HASH_START, uid), kind) % SETS];
    struct sx_recent *found = set;

    for (struct sx_recent *at = set; at < set + WAYS; at++) {
        if (at->uid == uid && at->kind == kind) {
            /* Before this job exists, and could be taken for that one. */
            at->advised = at->first_id && !was_accepted(at, at->first_id, 0) ? 0 : at->advised;
            at->first_id = 0;
            at->used = sx_clock_steady();
            return at;
        }
        found = at->used < found->used ? at : found;
    }
    *found = (struct sx_recent){.uid = uid, .kind = kind, .used = sx_clock_steady()};
    return found;
}

/* Slurm does not tell plugins. */
static bool is_test(const job_desc_msg_t *job)
{
    return job->submit_line && strstr(job->submit_line, " --test-only");
}

int sx_recent_count(struct sx_recent *recent, const job_desc_msg_t *job)
{
    int before = recent->used - recent->queued <= MAX_BURST_GAP_S ? recent->burst : 0;

    if (job->priority != 0 && !is_test(job)) {
        recent->burst = SX_MIN(before + 1, INT_MAX - 1);
        recent->queued = recent->used;
    }
    return before + 1;
}

bool sx_recent_was_advised(const struct sx_recent *recent)
{
    return recent->advised != 0 && recent->used - recent->advised < QUIET_S;
}

void sx_recent_note_advice(struct sx_recent *recent, const job_desc_msg_t *job)
{
    recent->advised = recent->used;
    recent->first_id = is_test(job) ? 0 : get_next_job_id(true);
}

void sx_recent_note_exploration(struct sx_recent *recent, struct sx_exploration exploration)
{
    recent->exploration = exploration;
    recent->exploration_id = get_next_job_id(true);
}

struct sx_exploration sx_recent_take_exploration(struct sx_recent *recent)
{
    struct sx_exploration noted = recent->exploration, none = {0};

    recent->exploration = none;
    return noted.number && was_accepted(recent, recent->exploration_id, SX_JOB_TAG_EXPLORES) ? noted
                                                                                             : none;
}
