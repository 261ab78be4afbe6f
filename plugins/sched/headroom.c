#include "plugins/sched/headroom.h"

#include <limits.h>

#include "common/array.h"

struct headroom {
    const job_record_t *job;
    uint64_t jobs;
};

static void limit_by(struct headroom *room, uint64_t limit, uint64_t used, uint64_t each)
{
    if (each > 0)
        room->jobs = SX_MIN(room->jobs, limit > used ? (limit - used) / each : 0);
}

static void limit_jobs(struct headroom *room, uint32_t limit, uint32_t used)
{
    limit_by(room, limit, used, limit < NO_VAL);
}

static void limit_tres(struct headroom *room, const uint64_t *limits, const uint64_t *used)
{
    for (int i = 0; limits && room->job->tres_req_cnt && i < slurmctld_tres_cnt; i++)
        if (limits[i] < NO_VAL64)
            limit_by(room, limits[i], used ? used[i] : 0, room->job->tres_req_cnt[i]);
}

static void limit_run_minutes(struct headroom *room, const uint64_t *limits,
                              const uint64_t *used_seconds)
{
    const job_record_t *job = room->job;

    for (int i = 0; limits && used_seconds && job->tres_req_cnt && i < slurmctld_tres_cnt; i++)
        if (limits[i] < NO_VAL64 && job->time_limit < NO_VAL)
            limit_by(room, limits[i], used_seconds[i] / 60, job->tres_req_cnt[i] * job->time_limit);
}

static int is_of_user(void *used, void *job)
{
    return ((slurmdb_used_limits_t *)used)->uid == ((job_record_t *)job)->user_id;
}

static int is_of_account(void *used, void *job)
{
    return !xstrcmp(((slurmdb_used_limits_t *)used)->acct, ((job_record_t *)job)->account);
}

static void limit_by_qos(struct headroom *room, job_record_t *job, const slurmdb_qos_rec_t *qos)
{
    if (!qos || !qos->usage)
        return;

    const slurmdb_qos_usage_t *usage = qos->usage;
    const slurmdb_used_limits_t *user =
        usage->user_limit_list ? list_find_first(usage->user_limit_list, is_of_user, job) : NULL;
    const slurmdb_used_limits_t *account =
        usage->acct_limit_list ? list_find_first(usage->acct_limit_list, is_of_account, job) : NULL;

    limit_jobs(room, qos->grp_jobs, usage->grp_used_jobs);
    limit_jobs(room, qos->max_jobs_pu, user ? user->jobs : 0);
    limit_jobs(room, qos->max_jobs_pa, account ? account->jobs : 0);
    limit_tres(room, qos->grp_tres_ctld, usage->grp_used_tres);
    limit_tres(room, qos->max_tres_pu_ctld, user ? user->tres : NULL);
    limit_tres(room, qos->max_tres_pa_ctld, account ? account->tres : NULL);
    limit_run_minutes(room, qos->grp_tres_run_mins_ctld, usage->grp_used_tres_run_secs);
}

int sx_headroom_of(job_record_t *job)
{
    assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .tres = READ_LOCK};
    struct headroom room = {.job = job, .jobs = INT_MAX};

    if (!(accounting_enforce & ACCOUNTING_ENFORCE_LIMITS))
        return INT_MAX;
    assoc_mgr_lock(&locks);
    limit_by_qos(&room, job, job->qos_ptr);
    limit_by_qos(&room, job, job->part_ptr ? job->part_ptr->qos_ptr : NULL);
    for (const slurmdb_assoc_rec_t *assoc = job->assoc_ptr; assoc && assoc->usage;
         assoc = assoc->usage->parent_assoc_ptr) {
        if (assoc == job->assoc_ptr)
            limit_jobs(&room, assoc->max_jobs, assoc->usage->used_jobs);
        limit_jobs(&room, assoc->grp_jobs, assoc->usage->used_jobs);
        limit_tres(&room, assoc->grp_tres_ctld, assoc->usage->grp_used_tres);
        limit_run_minutes(&room, assoc->grp_tres_run_mins_ctld,
                          assoc->usage->grp_used_tres_run_secs);
    }
    assoc_mgr_unlock(&locks);
    return (int)room.jobs;
}
