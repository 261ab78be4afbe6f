#include "rules/tracked_job.h"

#include "rules/state.h"

struct sx_tracked_job *sx_tracked_job_find(const struct sx_rules *rules, uint32_t job_id)
{
    struct sx_tracked_job *tracked;

    HASH_FIND(hh, rules->tracked, &job_id, sizeof(job_id), tracked);
    return tracked;
}

struct sx_tracked_job *sx_tracked_job_get(struct sx_rules *rules,
                                          const struct sx_controller_job *job)
{
    struct sx_tracked_job *tracked = sx_tracked_job_find(rules, job->job_id);

    if (tracked || !(tracked = malloc(sizeof(*tracked))))
        return tracked;
    *tracked = (struct sx_tracked_job){.job_id = job->job_id, .uid = job->uid, .id = job->id};
    HASH_ADD(hh, rules->tracked, job_id, sizeof(tracked->job_id), tracked);
    if (SX_HASHTAB_ADDED(tracked))
        return tracked;
    free(tracked);
    return NULL;
}

struct sx_tracked_job *sx_tracked_job_track_lease(struct sx_rules *rules, void *job)
{
    struct sx_controller_job facts = SX_CONTROL(rules, job, job);
    struct sx_tracked_job *tracked = sx_tracked_job_find(rules, facts.job_id);

    if (tracked || !facts.pending || facts.begin_time <= rules->now.wall)
        return tracked;

    const struct sx_tracked_job *array = sx_tracked_job_find(rules, (uint32_t)facts.id);
    bool copied = array && array->override.lease == facts.begin_time;

    if ((!copied && SX_CONTROL(rules, first_lease, job) != facts.begin_time) ||
        !(tracked = sx_tracked_job_get(rules, &facts)))
        return NULL;
    tracked->arrival_seq = copied ? array->arrival_seq : rules->snapshot_seq + 1;
    tracked->override = (struct sx_controller_override){
        .leased = true,
        .lease = facts.begin_time,
        .own_begin = copied ? array->override.own_begin : 0,
        .planned_start = copied ? array->override.planned_start : 0,
    };
    return tracked;
}

void sx_tracked_job_lease(struct sx_rules *rules, struct sx_tracked_job *tracked, void *job,
                          int64_t own_begin)
{
    struct sx_controller_override *override = &tracked->override;
    int64_t lease = rules->now.wall + SX_LEASE_SECONDS;

    if (override->leased || own_begin >= lease)
        return;
    override->leased = true;
    override->lease = lease;
    override->own_begin = own_begin;
    SX_CONTROL(rules, set_lease, job, override);
}

void sx_tracked_job_pin(struct sx_rules *rules, struct sx_tracked_job *tracked, void *job, int node)
{
    if (!tracked->override.pinned)
        tracked->override.pinned = SX_CONTROL(rules, set_pin, job, node, &tracked->override);
}

void sx_tracked_job_restore(struct sx_rules *rules, struct sx_tracked_job *tracked, void *job)
{
    struct sx_controller_override *override = &tracked->override;

    if (override->leased) {
        override->leased = false;
        SX_CONTROL(rules, set_lease, job, override);
    }
    if (override->pinned) {
        override->pinned = false;
        SX_CONTROL(rules, set_pin, job, -1, override);
    }
    tracked->starting = false;
}
