#include "plugins/sched/job_scan.h"

#include <stdatomic.h>

#include "common/array.h"
#include "plugins/sched/overrides.h"

enum {
    MOST_RECORDS = 120000, /* in slurmctld, ended ones too */
    MOST_ACTIVE = 8000,
    MOST_LINKED = 3000, /* pending records of arrays, and of jobs with dependencies */
    MOST_LONERS = 500,
    MOST_REMEMBERED = 32
};

struct owner {
    UT_hash_handle hh;
    uint32_t uid;
    int linked;
};

struct walk {
    struct line {
        job_record_t *job;
        const struct owner *owner; /* of a linked job */
    } * lines;
    struct owner *owners, *last;
    int count, active, linked, loners;
    time_t now;
    void (*leased)(job_record_t *job);
    bool failed;
};

static atomic_uint remembered[MOST_REMEMBERED];
static atomic_int remembered_count;

static struct owner *owner_of(struct walk *walk, uint32_t uid)
{
    struct owner *owner = walk->last;

    if (!owner || owner->uid != uid)
        HASH_FIND(hh, walk->owners, &uid, sizeof(uid), owner);
    if (!owner && (owner = calloc(1, sizeof(*owner)))) {
        owner->uid = uid;
        HASH_ADD(hh, walk->owners, uid, sizeof(uid), owner);
        if (!SX_HASHTAB_ADDED(owner)) {
            free(owner);
            owner = NULL;
        }
    }
    return walk->last = owner;
}

static int glance(void *record, void *context)
{
    job_record_t *job = record;
    struct walk *walk = context;
    struct owner *owner = NULL;

    if (IS_JOB_PENDING(job) && job->details) {
        time_t begin = job->details->begin_time;

        if (begin > walk->now && begin <= walk->now + SX_LEASE_SECONDS)
            walk->leased(job);
        if (job->array_job_id || job->details->orig_dependency) {
            walk->failed |= !(owner = owner_of(walk, job->user_id));
            walk->linked++;
            if (!owner || ++owner->linked > MOST_LINKED)
                return 0;
        } else if (++walk->loners > MOST_LONERS) {
            return 0;
        }
    } else if (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job) || IS_JOB_COMPLETING(job)) {
        walk->failed |= ++walk->active > MOST_ACTIVE;
    } else {
        return 0;
    }
    walk->lines[walk->count++] = (struct line){job, owner};
    return 0;
}

static int most_first(const struct owner *a, const struct owner *b)
{
    return b->linked - a->linked;
}

/* Those with the most go first, so that no user's flood costs another the plan. */
static void omit_owners(struct sx_roster *roster, struct walk *walk)
{
    HASH_SORT(walk->owners, most_first);
    for (struct owner *owner = walk->owners; owner && walk->linked > MOST_LINKED;
         owner = owner->hh.next) {
        int64_t *uid = SX_PUSH(roster->omitted, roster->omitted_count);

        if (!uid) {
            walk->failed = true;
            return;
        }
        *uid = owner->uid;
        walk->linked -= owner->linked;
        owner->linked = 0;
        if (roster->omitted_count <= MOST_REMEMBERED)
            remembered[roster->omitted_count - 1] = owner->uid;
    }
    remembered_count = SX_MIN(roster->omitted_count, MOST_REMEMBERED);
}

/* Without the memory, the job is left to Slurm. */
void sx_roster_add(struct sx_roster *roster, job_record_t *job)
{
    if (job && sx_array_push(&roster->jobs, &roster->count, sizeof(void *)))
        roster->jobs[roster->count - 1] = job;
    if (job && IS_JOB_COMPLETING(job) && SX_PUSH(roster->completing, roster->completing_count))
        roster->completing[roster->completing_count - 1] = job->user_id;
}

bool sx_roster_call(struct sx_roster *roster, void (*leased)(job_record_t *job))
{
    struct walk walk = {.now = time(NULL), .leased = leased};
    int records = list_count(job_list);

    *roster = (struct sx_roster){0};
    if (records > MOST_RECORDS || !(walk.lines = malloc((records + 1) * sizeof(*walk.lines))))
        return false;
    list_for_each(job_list, glance, &walk);
    omit_owners(roster, &walk);
    for (int i = 0; !walk.failed && i < walk.count; i++)
        if (!walk.lines[i].owner || walk.lines[i].owner->linked > 0)
            sx_roster_add(roster, walk.lines[i].job);
    roster->active = walk.active;
    roster->linked = walk.linked;
    roster->partial = walk.loners > MOST_LONERS || roster->omitted_count > 0;
    SX_HASHTAB_FREE(walk.owners, free);
    free(walk.lines);
    return !walk.failed;
}

void sx_roster_clear(struct sx_roster *roster)
{
    free(roster->jobs);
    free(roster->omitted);
    free(roster->completing);
}

bool sx_roster_omits(uint32_t uid)
{
    for (int i = 0; i < remembered_count; i++)
        if (remembered[i] == uid)
            return true;
    return false;
}
