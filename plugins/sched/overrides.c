#include "plugins/sched/overrides.h"

#include "common/array.h"
#include "plugins/common/job_tag.h"

#define PREFIX "Sextant"
#define REASON PREFIX "Plan"

static struct sx_job_override *entries;

struct sx_job_override *sx_ledger_find(uint32_t job_id, bool create)
{
    struct sx_job_override *entry;

    HASH_FIND(hh, entries, &job_id, sizeof(job_id), entry);
    if (entry || !create || !(entry = calloc(1, sizeof(*entry))))
        return entry;
    entry->job_id = job_id;
    HASH_ADD(hh, entries, job_id, sizeof(job_id), entry);
    if (SX_HASHTAB_ADDED(entry))
        return entry;
    free(entry);
    return NULL;
}

struct sx_job_override *sx_ledger_first(void)
{
    return entries;
}

struct sx_job_override *sx_ledger_adopt(job_record_t *job, long survey)
{
    struct sx_job_override *entry = sx_ledger_find(job->job_id, false);

    if (entry || !job->details || !IS_JOB_PENDING(job) || job->details->begin_time <= time(NULL))
        return entry;

    const struct sx_job_override *array =
        job->array_job_id ? sx_ledger_find(job->array_job_id, false) : NULL;
    time_t lease = job->details->begin_time;
    bool copied = array && array->lease == lease;

    if ((!copied && sx_job_tag_of(job).lease != lease) ||
        !(entry = sx_ledger_find(job->job_id, true)))
        return NULL;
    entry->own_begin = copied ? array->own_begin : 0;
    entry->arrived = copied ? array->arrived : survey;
    entry->shown = copied ? array->shown : 0;
    entry->lease = lease;
    entry->leased = true;
    return entry;
}

static void end_lease(struct sx_job_override *entry, job_record_t *job)
{
    job_details_t *details = job->details;

    entry->leased = false;
    if (IS_JOB_PENDING(job) && entry->shown)
        job->start_time = 0;
    if (details->begin_time != entry->lease)
        return; /* somebody has set a begin time of their own */
    details->begin_time = entry->own_begin;
    /* Where limits are not enforced, Slurm has taken the lease for the start of the job's age. */
    if (details->accrue_time == entry->lease)
        details->accrue_time = entry->own_begin;
    if (IS_JOB_PENDING(job) && job->state_reason == WAIT_TIME) {
        job->state_reason = WAIT_NO_REASON;
        xfree(job->state_desc);
    }
}

static void end_pin(struct sx_job_override *entry, job_record_t *job)
{
    job_details_t *details = job->details;

    if (entry->excluding) {
        FREE_NULL_BITMAP(details->exc_node_bitmap);
        if (details->exc_nodes)
            sx_compat_parse_nodes(details->exc_nodes, &details->exc_node_bitmap);
    } else if (!details->req_nodes) {
        FREE_NULL_BITMAP(details->req_node_bitmap);
    }
    /* If the node stopped suiting the job while it was pinned, Slurm has put the job on hold. */
    if (IS_JOB_PENDING(job) && job->priority == 0 && !job->direct_set_prio &&
        (job->state_reason == FAIL_BAD_CONSTRAINTS || job->state_reason == WAIT_HELD ||
         job->state_reason == WAIT_ARRAY_TASK_LIMIT)) {
        job->priority = entry->priority;
        job->state_reason = WAIT_NO_REASON;
        job->start_time = job->end_time = 0;
    }
    entry->pinned = false;
}

void sx_ledger_lift(struct sx_job_override *entry, job_record_t *job)
{
    if (job->details && entry->leased)
        end_lease(entry, job);
    if (job->details && entry->pinned)
        end_pin(entry, job);
    entry->starting = false;
}

bool sx_ledger_settle(job_record_t *job)
{
    const struct sx_job_override *entry = sx_ledger_find(job->job_id, false);
    bool ageless = job->details->accrue_time == 0,
         ready = job_independent(job) && job->priority != 0;

    if (IS_JOB_PENDING(job))
        acct_policy_handle_accrue_time(job, false);
    /* A reconfiguration counts ages anew, and passes over leased jobs. */
    if (ageless && entry && entry->accrued && job->details->accrue_time > entry->accrued &&
        !entry->modified && entry->was_held)
        job->details->accrue_time = entry->accrued;
    return ready;
}

void sx_ledger_explain(const struct sx_job_override *entry, job_record_t *job)
{
    if (!entry->leased || job->details->begin_time != entry->lease || !IS_JOB_PENDING(job) ||
        job->priority == 0)
        return;
    if (entry->shown)
        job->start_time = SX_MAX(entry->shown, entry->own_begin);
    if (!entry->ready || !xstrcmp(job->state_desc, REASON))
        return;
    job->state_reason = WAIT_TIME;
    xfree(job->state_desc);
    /* last_job_update stays as it is: a change makes backfill abandon its cycle. */
    job->state_desc = xstrdup(REASON);
}

void sx_ledger_lease(struct sx_job_override *entry, job_record_t *job)
{
    time_t lease = time(NULL) + SX_LEASE_SECONDS;

    if (entry->leased || job->details->begin_time >= lease)
        return;
    entry->own_begin = job->details->begin_time;
    entry->accrued = job->details->accrue_time;
    entry->lease = job->details->begin_time = lease;
    entry->leased = true;
    sx_ledger_explain(entry, job);
}

void sx_ledger_pin(struct sx_job_override *entry, job_record_t *job, int node)
{
    job_details_t *details = job->details;

    if (entry->pinned || details->req_nodes || details->req_node_bitmap ||
        (details->exc_node_bitmap && bit_test(details->exc_node_bitmap, node)))
        return;

    bitstr_t *nodes = bit_alloc(node_record_count);

    bit_set(nodes, node);
    /* Slurm tries a job's partitions in turn, and sets a required node aside once one of them
     * lacks it. Excluding all the other nodes gets past that. */
    entry->excluding = job->part_ptr_list != NULL;
    if (entry->excluding) {
        bit_not(nodes);
        FREE_NULL_BITMAP(details->exc_node_bitmap);
    }
    *(entry->excluding ? &details->exc_node_bitmap : &details->req_node_bitmap) = nodes;
    entry->pinned = true;
    entry->priority = job->priority;
}

void sx_ledger_comment(job_record_t *job, const char *comment)
{
    const char *old = job->system_comment;

    if (old && xstrncmp(old, PREFIX ": ", strlen(PREFIX ": ")) != 0)
        return;
    if (!xstrcmp(old ? old + strlen(PREFIX ": ") : NULL, comment))
        return;
    xfree(job->system_comment);
    job->system_comment = comment ? xstrdup_printf(PREFIX ": %s", comment) : NULL;
    last_job_update = time(NULL);
}

void sx_ledger_sweep(long pass)
{
    SX_HASHTAB_SWEEP(entries, entry, entry->pass == pass, free);
}
