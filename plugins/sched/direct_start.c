#include "plugins/sched/direct_start.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"
#include "plugins/common/slurm_record.h"
#include "plugins/sched/eligibility.h"
#include "plugins/sched/headroom.h"

#define MAX_HOLD_SECONDS 0.015

static bool is_eligible(const job_record_t *job)
{
    return IS_JOB_PENDING(job) && job->details && job->part_ptr && job->priority != 0 &&
           !(job->bit_flags & JOB_DEPENDENT) && job->details->begin_time <= time(NULL) &&
           job->state_reason != WAIT_DEP_INVALID && job->state_reason != WAIT_ARRAY_TASK_LIMIT;
}

static bool is_ahead(const job_record_t *job, const job_record_t *task)
{
    int64_t own = sx_slurm_priority(task), other = sx_slurm_priority(job);

    /* Slurm sorts these in ways that their priority does not show. */
    if (job->part_ptr_list || job->resv_name || sx_compat_several_qos(job) ||
        sx_eligibility_may_preempt(job))
        return true;
    return other != own ? other > own : sx_slurm_job_id(job) < sx_slurm_job_id(task);
}

static bool in_same_pipeline(const struct sx_course *course, const job_record_t *job,
                             const job_record_t *task)
{
    const struct sx_course_stage *one = sx_course_stage(course, sx_slurm_job_id(job)),
                                 *other = sx_course_stage(course, sx_slurm_job_id(task));

    return one && other && one->given.pipeline == other->given.pipeline;
}

/* Backfill keeps no node for a job that a limit holds back. */
static bool is_over_limit(job_record_t *job)
{
    return !job->part_ptr_list && !sx_compat_several_qos(job) &&
           (job_limits_check(&job, true) != WAIT_NO_REASON ||
            (!sx_slurm_waits_for_nodes(job) && sx_headroom_of(job) == 0 &&
             !xstrcasestr(slurm_conf.sched_params, "assoc_limit_stop")));
}

/* NULL if there is no room or no memory for another. */
static const struct sx_job_ahead *test(struct sx_launcher *launcher, job_record_t *job)
{
    struct sx_job_ahead *ahead = launcher->tested;

    while (ahead < launcher->tested + launcher->tested_count && ahead->job != job)
        ahead++;
    if (ahead < launcher->tested + launcher->tested_count)
        return ahead;
    if (launcher->tested_count == SX_MAX_JOBS_AHEAD || sx_clock_steady() > launcher->deadline ||
        !SX_NEW(ahead->access, node_record_count + 1))
        return NULL;
    launcher->tested_count++;
    ahead->job = job;
    sx_eligibility_node_mask(job, ahead->access);
    ahead->estimate = is_over_limit(job) ? (struct sx_start_estimate){SX_EXPECTED_NEVER}
                                         : sx_backfill_will_run(job);

    /* What backfill has promised holds too. */
    struct sx_start_estimate recorded = sx_backfill_recorded(job);

    if (recorded.nodes) {
        ahead->estimate.start = SX_MIN(ahead->estimate.start, recorded.start);
        if (ahead->estimate.nodes)
            bit_or(ahead->estimate.nodes, recorded.nodes);
    }
    FREE_NULL_BITMAP(recorded.nodes);
    return ahead;
}

/* A will-run test knows nothing of the other jobs ahead, nor of an array's other tasks. With
 * those, the job may end up on any node that it can use. */
static bool would_delay(const struct sx_job_ahead *ahead, int node, double end, bool alone)
{
    const struct sx_start_estimate *estimate = &ahead->estimate;

    if (estimate->start == SX_EXPECTED_NEVER || end < (double)estimate->start)
        return false;
    return !estimate->nodes || bit_test(estimate->nodes, node) ||
           sx_slurm_is_meta_record(ahead->job) || !(alone || ahead->job->sched_nodes);
}

static enum sx_launch_result check_queue(struct sx_launcher *launcher, const job_record_t *task,
                                         int node)
{
    const struct sx_job_ahead *ahead[SX_MAX_JOBS_AHEAD];
    int64_t limit = sx_slurm_time_limit_s(task);
    double end = limit > 0 ? (double)(time(NULL) + limit) : INFINITY;
    int count = 0;

    for (int i = 0; i < launcher->roster->count; i++) {
        job_record_t *job = launcher->roster->jobs[i];

        if (!is_eligible(job) || in_same_pipeline(launcher->course, job, task) ||
            !(job->part_ptr_list ||
              (job->part_ptr->node_bitmap && bit_test(job->part_ptr->node_bitmap, node))) ||
            !is_ahead(job, task))
            continue;
        if (sx_backfill_params().interval < 0)
            return SX_LAUNCH_REFUSED;
        if (count == SX_MAX_JOBS_AHEAD || !(ahead[count++] = test(launcher, job)))
            return SX_LAUNCH_UNKNOWN;
    }

    enum sx_launch_result result = SX_LAUNCH_STARTED;

    for (int i = 0; i < count; i++) {
        if (ahead[i]->access[node] == SX_ELIGIBLE_NEVER)
            continue;
        if (ahead[i]->estimate.start == 0)
            result = SX_LAUNCH_UNKNOWN;
        else if (would_delay(ahead[i], node, end, count == 1))
            return SX_LAUNCH_REFUSED;
    }
    return result;
}

/* The job's account and QOS may have been taken from its user since it was submitted. */
static bool has_valid_association(const job_record_t *job)
{
    assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK};
    bool valid = true;

    assoc_mgr_lock(&locks);
    if (job->qos_id && job->assoc_ptr && (accounting_enforce & ACCOUNTING_ENFORCE_QOS)) {
        bitstr_t *allowed = job->assoc_ptr->usage ? job->assoc_ptr->usage->valid_qos : NULL;

        valid = allowed && job->qos_id < bit_size(allowed) && bit_test(allowed, job->qos_id);
    }
    assoc_mgr_unlock(&locks);
    return valid && assoc_mgr_validate_assoc_id(acct_db_conn, job->assoc_id, accounting_enforce) ==
                        SLURM_SUCCESS;
}

/* A requeued job may still be cleaning up after its last run. */
static bool is_clean(const job_record_t *job)
{
    return !IS_JOB_COMPLETING(job) && !job->details->prolog_running &&
           !(job->step_list && list_count(job->step_list) > 0);
}

static enum sx_launch_result allocate(job_record_t *task)
{
    task->details->features_use = task->details->features;
    task->details->feature_list_use = task->details->feature_list;

    int rc = sx_compat_select_nodes(task);

    if (rc != SLURM_SUCCESS)
        return rc == ESLURM_NODES_BUSY ? SX_LAUNCH_AGAIN : SX_LAUNCH_REFUSED;
    last_job_update = time(NULL);
    info("sched/sextant: started %pJ in %s on %s", task, task->part_ptr->name, task->nodes);
    if (!IS_JOB_CONFIGURING(task))
        launch_job(task);
    schedule_job_save();
    schedule_node_save();
    return SX_LAUNCH_STARTED;
}

enum sx_launch_result sx_launcher_try(struct sx_launcher *launcher, job_record_t *task, int node)
{
    if (launcher->deadline == 0)
        launcher->deadline = sx_clock_steady() + MAX_HOLD_SECONDS;
    if (task->part_ptr_list || !sx_backfill_may_test(launcher->roster))
        return SX_LAUNCH_UNKNOWN;
    if (sx_clock_steady() > launcher->deadline || !is_clean(task) || job_is_completing(NULL))
        return SX_LAUNCH_AGAIN;

    bitstr_t *required = task->details->req_node_bitmap;

    /* The cluster may have changed since the plan's snapshot. */
    if (!required || bit_set_count(required) != 1 || !bit_test(required, node) ||
        sx_eligibility_is_asleep(node) || sx_eligibility_may_preempt(task) ||
        !job_independent(task) || !(task->part_ptr->state_up & PARTITION_SCHED) ||
        job_limits_check(&task, false) != WAIT_NO_REASON || !has_valid_association(task))
        return SX_LAUNCH_REFUSED;

    enum sx_launch_result result = check_queue(launcher, task, node);

    return result == SX_LAUNCH_STARTED ? allocate(task) : result;
}

void sx_launcher_clear(struct sx_launcher *launcher)
{
    for (int i = 0; i < launcher->tested_count; i++) {
        free(launcher->tested[i].access);
        FREE_NULL_BITMAP(launcher->tested[i].estimate.nodes);
    }
}
