#include "rules/job_scan.h"

#include "common/array.h"
#include "common/hashtab.h"
#include "job/grouping.h"
#include "rules/rules.h"

enum {
    MAX_RECORDS = 120000,
    MAX_ACTIVE = 8000,
    MAX_PIPELINE_JOBS = 3000,
    MAX_GROUPED_JOBS = 1000,
    MAX_INDEPENDENT_JOBS = 500,
    MAX_ASKED = 10000, /* jobs whose tag is read, to see if they are grouped */

    /* A will-run test walks all job records, and plays the running jobs' ends. */
    MAX_RECORDS_FOR_TESTS = 20000,
    MAX_ACTIVE_FOR_TESTS = 1000
};

struct sx_job_scan_user {
    UT_hash_handle hh;
    uint32_t uid;
    int pipeline_count; /* 0 once the user is omitted */
    int plain_count;    /* of the pending jobs that are grouped or independent */
    int grouped_count;
    bool omits_grouped;
};

/* Adds the user if need be. NULL on failure (ENOMEM). */
static struct sx_job_scan_user *get_user(struct sx_job_scan *scan, uint32_t uid)
{
    struct sx_job_scan_user *user = scan->last_user;

    if (!user || user->uid != uid)
        HASH_FIND(hh, scan->users, &uid, sizeof(uid), user);
    if (!user && (user = calloc(1, sizeof(*user)))) {
        user->uid = uid;
        HASH_ADD(hh, scan->users, uid, sizeof(uid), user);
        if (!SX_HASHTAB_ADDED(user)) {
            free(user);
            user = NULL;
        }
    }
    scan->failed |= !user;
    return scan->last_user = user;
}

bool sx_job_scan_begin(struct sx_job_scan *scan, int record_count)
{
    scan->record_count = record_count;
    scan->failed = record_count > MAX_RECORDS;
    return !scan->failed;
}

static bool is_within_limits(struct sx_job_scan *scan, const struct sx_job_scan_item *item)
{
    if (item->class == SX_JOB_SCAN_ACTIVE) {
        scan->failed |= ++scan->active_count > MAX_ACTIVE;
        return true;
    }

    struct sx_job_scan_user *user = get_user(scan, item->uid);

    if (!user)
        return false;
    if (item->class == SX_JOB_SCAN_PIPELINE) {
        scan->pipeline_count++;
        return ++user->pipeline_count <= MAX_PIPELINE_JOBS;
    }
    user->omits_grouped = ++user->plain_count > SX_MAX_GROUPED_JOBS;
    if (item->class == SX_JOB_SCAN_INDEPENDENT)
        return ++scan->independent_count <= MAX_INDEPENDENT_JOBS;
    user->grouped_count++;
    scan->grouped_count++;
    return true;
}

bool sx_job_scan_takes_grouped(struct sx_job_scan *scan, uint32_t uid)
{
    const struct sx_job_scan_user *user = get_user(scan, uid);

    return user && user->plain_count < SX_MAX_GROUPED_JOBS && scan->asked_count++ < MAX_ASKED;
}

void sx_job_scan_append(struct sx_job_scan *scan, const struct sx_job_scan_item *item)
{
    if (SX_PUSH(scan->items, scan->count))
        scan->items[scan->count - 1] = *item;
}

void sx_job_scan_add(struct sx_job_scan *scan, const struct sx_job_scan_item *item)
{
    if (item->begin_time > scan->now && item->begin_time <= scan->now + SX_LEASE_SECONDS &&
        SX_PUSH(scan->maybe_leased, scan->maybe_leased_count))
        scan->maybe_leased[scan->maybe_leased_count - 1] = item->job;
    if (!is_within_limits(scan, item) || scan->failed)
        return;
    sx_job_scan_append(scan, item);
    if (item->completing && SX_PUSH(scan->completing_uids, scan->completing_count))
        scan->completing_uids[scan->completing_count - 1] = item->uid;
}

static int most_first(const struct sx_job_scan_user *a, const struct sx_job_scan_user *b)
{
    return b->pipeline_count - a->pipeline_count;
}

/* Those with the most jobs go first, so that no user's many jobs cost another the plan. */
static void omit_users(struct sx_job_scan *scan)
{
    int kept = 0;

    HASH_SORT(scan->users, most_first);
    for (struct sx_job_scan_user *user = scan->users;
         user && scan->pipeline_count > MAX_PIPELINE_JOBS; user = user->hh.next) {
        if (!SX_PUSH(scan->omitted, scan->omitted_count)) {
            scan->failed = true;
            return;
        }
        scan->omitted[scan->omitted_count - 1] = user->uid;
        scan->pipeline_count -= user->pipeline_count;
        user->pipeline_count = 0;
    }
    for (int i = 0; i < scan->count; i++) {
        const struct sx_job_scan_item *item = &scan->items[i];
        const struct sx_job_scan_user *user =
            item->class == SX_JOB_SCAN_PIPELINE ? get_user(scan, item->uid) : NULL;

        if (!user || user->pipeline_count > 0)
            scan->items[kept++] = *item;
    }
    scan->count = kept;
}

static int most_plain_first(const struct sx_job_scan_user *a, const struct sx_job_scan_user *b)
{
    return b->plain_count - a->plain_count;
}

/* The grouped jobs of the users with the most count as independent, and share their limit. */
static void omit_grouped(struct sx_job_scan *scan)
{
    int before = scan->grouped_count, kept = 0, independent = 0;

    if (scan->grouped_count > MAX_GROUPED_JOBS)
        HASH_SORT(scan->users, most_plain_first);
    for (struct sx_job_scan_user *user = scan->users; user; user = user->hh.next) {
        user->omits_grouped |= user->grouped_count > 0 && scan->grouped_count > MAX_GROUPED_JOBS;
        scan->grouped_count -= user->omits_grouped ? user->grouped_count : 0;
    }
    if (scan->grouped_count == before)
        return;
    scan->independent_count += before - scan->grouped_count;
    for (int i = 0; i < scan->count; i++) {
        struct sx_job_scan_item item = scan->items[i];

        if (item.class == SX_JOB_SCAN_GROUPED && sx_job_scan_omits_grouped(scan, item.uid))
            item.class = SX_JOB_SCAN_INDEPENDENT;
        if (item.class != SX_JOB_SCAN_INDEPENDENT || ++independent <= MAX_INDEPENDENT_JOBS)
            scan->items[kept++] = item;
    }
    scan->count = kept;
}

void sx_job_scan_end(struct sx_job_scan *scan)
{
    omit_grouped(scan);
    if (scan->pipeline_count > MAX_PIPELINE_JOBS)
        omit_users(scan);
    if (scan->failed)
        scan->count = 0;
    scan->unlisted = SX_MAX(scan->independent_count - MAX_INDEPENDENT_JOBS, 0);
    scan->partial = scan->unlisted > 0 || scan->omitted_count > 0;
}

bool sx_job_scan_allows_tests(const struct sx_job_scan *scan)
{
    return !scan->partial && scan->active_count <= MAX_ACTIVE_FOR_TESTS &&
           scan->record_count <= MAX_RECORDS_FOR_TESTS;
}

bool sx_job_scan_omits(const struct sx_job_scan *scan, uint32_t uid)
{
    for (int i = 0; i < scan->omitted_count; i++)
        if (scan->omitted[i] == uid)
            return true;
    return false;
}

bool sx_job_scan_omits_grouped(const struct sx_job_scan *scan, uint32_t uid)
{
    const struct sx_job_scan_user *user;

    HASH_FIND(hh, scan->users, &uid, sizeof(uid), user);
    return user && user->omits_grouped;
}

bool sx_job_scan_has_completing(const struct sx_job_scan *scan, uint32_t uid)
{
    for (int i = 0; i < scan->completing_count; i++)
        if (scan->completing_uids[i] == uid)
            return true;
    return false;
}

void sx_job_scan_clear(struct sx_job_scan *scan)
{
    free(scan->items);
    free(scan->omitted);
    free(scan->maybe_leased);
    free(scan->completing_uids);
    SX_HASHTAB_FREE(scan->users, free);
    *scan = (struct sx_job_scan){0};
}
