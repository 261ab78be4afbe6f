#include "plugins/sched/snapshot_build.h"

#include <limits.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"
#include "plugins/common/billing.h"
#include "plugins/common/slurm_record.h"
#include "plugins/common/job_tag.h"
#include "plugins/sched/eligibility.h"
#include "plugins/sched/headroom.h"
#include "plugins/sched/direct_start.h"

/* These bound the time for which slurmctld's lock is held. */
enum {
    MOST_JOBS = 30000,
    MAX_TESTS = 8
};
#define STEERING_SECONDS 0.015

/* A node that has been cleaning up after a job for this long is taken to be busy for as long. */
enum {
    SLOW_CLEANUP = 30,
    MEBIBYTE = 1 << 20
};

static const char *keep(struct sx_survey *survey, const char *text)
{
    int number = text && *text ? sx_strtab_add(&survey->snapshot->strings, text) : 0;

    survey->failed |= number < 0;
    return text && *text && number >= 0 ? survey->snapshot->strings.text[number] : "";
}

static bool counts_memory(void)
{
    return slurm_conf.select_type_param & CR_MEMORY;
}

static int note_reservation(void *reservation, void *context)
{
    const slurmctld_resv_t *resv = reservation;
    struct sx_snapshot *snapshot = context;

    for (int n = 0; resv->node_bitmap && resv->end_time > time(NULL) && n < snapshot->node_count;
         n++) {
        struct sx_node *host = &snapshot->nodes[n];

        if (!bit_test(resv->node_bitmap, n))
            continue;
        if (!host->available_at || resv->end_time < host->available_at)
            host->available_at = resv->end_time;
        if (resv->start_time > time(NULL) &&
            (!host->reserved_at || resv->start_time < host->reserved_at))
            host->reserved_at = resv->start_time;
    }
    return 0;
}

static int64_t suspend_time_of(const node_record_t *node)
{
    uint32_t idle_seconds =
        node->suspend_time != NO_VAL ? node->suspend_time : slurm_conf.suspend_time;

    return slurm_conf.suspend_program && IS_NODE_IDLE(node) && node->last_busy &&
                   idle_seconds > 0 && idle_seconds < NO_VAL
               ? node->last_busy + idle_seconds
               : 0;
}

static int note_over_time(void *partition, void *minutes)
{
    uint16_t own = ((const part_record_t *)partition)->over_time_limit;

    *(int *)minutes = SX_MAX(*(int *)minutes, own == NO_VAL16 ? slurm_conf.over_time_limit : own);
    return 0;
}

static int overrun_seconds(void)
{
    int minutes = 0;

    list_for_each(part_list, note_over_time, &minutes);
    return 60 * minutes + PERIODIC_TIMEOUT + slurm_conf.kill_wait;
}

/* Where the plugin cannot start tasks itself, they may have to wait for backfill. */
static int start_delay_of(const struct sx_roster *roster)
{
    return sx_backfill_may_test(roster) && roster->count - roster->active <= SX_MAX_JOBS_AHEAD
               ? 0
               : SX_MAX(sx_backfill_params().interval, 0);
}

void sx_survey_begin(struct sx_survey *survey, struct sx_snapshot *snapshot,
                     const struct sx_roster *roster)
{
    *snapshot = (struct sx_snapshot){sx_clock_wall()};
    snapshot->private_nodes =
        slurm_conf.private_data & (PRIVATE_DATA_NODES | PRIVATE_DATA_PARTITIONS);
    snapshot->partial = roster->partial;
    snapshot->start_delay = start_delay_of(roster);
    snapshot->overrun = overrun_seconds();
    *survey = (struct sx_survey){snapshot, sx_clock_steady() + STEERING_SECONDS,
                                 .tests = sx_backfill_may_test(roster) ? MAX_TESTS : 0,
                                 .planning = roster->linked > 0};
    survey->failed = !SX_NEW(snapshot->nodes, node_record_count) ||
                     !SX_NEW(survey->row, node_record_count + 1) ||
                     !SX_NEW(snapshot->omitted, roster->omitted_count);
    for (int i = 0; !survey->failed && i < roster->omitted_count; i++)
        snapshot->omitted[snapshot->omitted_count++] = roster->omitted[i];
    snapshot->node_count = survey->failed ? 0 : node_record_count;
    for (int n = 0; n < snapshot->node_count; n++) {
        node_record_t *node = sx_slurm_node(n);
        char type[SX_MAX_TYPE_ID];

        snapshot->nodes[n] = (struct sx_node){"", ""};
        if (!node)
            continue;
        sx_slurm_type_id(node, type);
        snapshot->nodes[n] = (struct sx_node){
            .name = keep(survey, node->name),
            .type_id = keep(survey, type),
            .unavailable = !bit_test(avail_node_bitmap, n),
            .cpus = node->cpus_efctv,
            .threads = node->tpc,
            .gpus = node->gres_list
                        ? (int)SX_MIN(gres_node_config_cnt(node->gres_list, "gpu"), 4096)
                        : 0,
            .memory = counts_memory()
                          ? (int64_t)(node->real_memory - node->mem_spec_limit) * MEBIBYTE
                          : 0,
            .weight = node->config_ptr ? node->config_ptr->weight : 0,
            .billing = sx_billing_of(node),
            .available_at =
                sx_eligibility_is_asleep(n) ? time(NULL) + slurm_conf.resume_timeout : 0,
            .power_down_at = suspend_time_of(node),
        };
    }
    if (resv_list)
        list_for_each(resv_list, note_reservation, snapshot);
}

static void add(struct sx_survey *survey, const struct sx_job *job)
{
    struct sx_snapshot *snapshot = survey->snapshot;
    struct sx_job *slot =
        snapshot->job_count < MOST_JOBS ? SX_PUSH(snapshot->jobs, snapshot->job_count) : NULL;

    survey->failed |= !slot;
    if (slot)
        *slot = *job;
}

static struct sx_job describe(struct sx_survey *survey, const job_record_t *job,
                              struct sx_job_tag mark)
{
    return (struct sx_job){
        .id = sx_slurm_job_id(job),
        .uid = job->user_id,
        .task = sx_slurm_task_id(job),
        .tasks = "",
        .name = keep(survey, job->name),
        .key = mark.key,
        .in_pipeline = mark.flags & SX_JOB_TAG_IN_PIPELINE,
        .gpus = sx_eligibility_demand(job).gpus,
        .priority = sx_slurm_priority(job),
        .limit = sx_slurm_time_limit_s(job),
        .node_mask = -1,
        .sched_nodes = "",
        .submitted = job->details ? job->details->submit_time : 0,
        .dependency = "",
    };
}

static void add_running(struct sx_survey *survey, const job_record_t *job, bool stuck)
{
    const job_resources_t *held = job->job_resrcs;
    const bitstr_t *nodes = stuck ? job->node_bitmap_cg : held ? held->node_bitmap : NULL;

    if (!nodes || bit_ffs((bitstr_t *)nodes) < 0)
        return;

    struct sx_job record =
        describe(survey, job, stuck ? (struct sx_job_tag){0} : sx_job_tag_of(job));
    int last = (int)SX_MIN(bit_fls((bitstr_t *)nodes), survey->snapshot->node_count - 1);

    record.start = stuck ? job->end_time : job->start_time + job->tot_sus_time;
    record.limit = stuck ? 0 : record.limit;
    record.exclusive = record.secondary_node = stuck;
    /* Gang scheduling suspends jobs too, but leaves them their priority and their CPUs. */
    record.suspended = IS_JOB_SUSPENDED(job) && job->priority == 0;
    for (int n = (int)bit_ffs((bitstr_t *)nodes), i = 0; n <= last; n++) {
        if (!bit_test((bitstr_t *)nodes, n))
            continue;
        record.node = n;
        if (!stuck && i < (int)held->nhosts) {
            record.cpus = held->cpus ? held->cpus[i] : 1;
            record.memory = counts_memory() && held->memory_allocated
                                ? (int64_t)held->memory_allocated[i] * MEBIBYTE
                                : 0;
        }
        add(survey, &record);
        record.secondary_node = true;
        i++;
    }
}

static char letter_of(const job_record_t *job, const depend_spec_t *dependency)
{
    if (dependency->depend_time || (dependency->depend_flags & SLURM_FLAGS_REMOTE))
        return '?';
    switch (dependency->depend_type) {
    case SLURM_DEPEND_AFTER:
    case SLURM_DEPEND_AFTER_ANY:
    case SLURM_DEPEND_AFTER_OK:
        return 'e';
    case SLURM_DEPEND_AFTER_CORRESPOND:
        /* With no record of the corresponding task, Slurm waits for the whole array. */
        return job->array_task_id == NO_VAL ||
                       find_job_array_rec(dependency->job_id, job->array_task_id)
                   ? 'c'
                   : 'e';
    case SLURM_DEPEND_AFTER_NOT_OK:
        return 'f';
    default:
        return '?';
    }
}

static const char *dependencies_of(struct sx_survey *survey, const job_record_t *job)
{
    if (!job->details->depend_list || !(job->bit_flags & JOB_DEPENDENT))
        return "";

    list_itr_t *iterator = list_iterator_create(job->details->depend_list);
    char *text = NULL, *end = NULL;

    for (const depend_spec_t *dependency; (dependency = list_next(iterator));) {
        if (dependency->depend_state != DEPEND_NOT_FULFILLED)
            continue;
        xstrfmtcatat(text, &end, "%s%c%u", text ? " " : "", letter_of(job, dependency),
                     dependency->job_id);
        if (dependency->array_task_id < NO_VAL)
            xstrfmtcatat(text, &end, "_%u", dependency->array_task_id);
        if (dependency->depend_flags & SLURM_FLAGS_OR)
            break; /* one of them will do, and the first is as good a guess as any */
    }
    list_iterator_destroy(iterator);

    const char *kept = keep(survey, text);

    xfree(text);
    return kept;
}

static int state_of(const job_record_t *job)
{
    if (job->state_reason == WAIT_DEP_INVALID)
        return SX_JOB_DEP_NEVER;
    if (job->priority == 0 || job->state_reason == FAIL_ACCOUNT || job->state_reason == FAIL_QOS)
        return SX_JOB_HELD;
    if ((job->bit_flags & JOB_DEPENDENT) || job->details->begin_time > time(NULL) ||
        job->state_reason == WAIT_ARRAY_TASK_LIMIT || IS_JOB_COMPLETING(job))
        return SX_JOB_WAITING;
    return SX_JOB_READY;
}

static struct sx_signature_facts facts_of(struct sx_survey *survey, job_record_t *job)
{
    const struct sx_signature_facts unknown = {.access = -1, .headroom = INT_MAX};
    char signature[2048];
    int number = sx_eligibility_signature(job, signature, sizeof(signature))
                     ? sx_strtab_add(&survey->signatures, signature)
                     : -1;

    if (number == survey->fact_count && SX_PUSH(survey->facts, survey->fact_count)) {
        struct sx_signature_facts *facts = &survey->facts[number];

        *facts = unknown;
        if (sx_clock_steady() < survey->deadline) {
            sx_eligibility_node_mask(job, survey->row);
            facts->access = sx_strtab_add(&survey->snapshot->node_masks, survey->row);
            facts->steerable = facts->access >= 0 && sx_eligibility_may_manage(job);
            facts->headroom = sx_headroom_of(job);
        }
    }
    return number >= 0 && number < survey->fact_count ? survey->facts[number] : unknown;
}

/* Backfill may not have seen a new job for half a minute, so a few are tested here. */
static void estimate_start(struct sx_survey *survey, job_record_t *job, struct sx_job *record)
{
    struct sx_start_estimate estimate = sx_backfill_recorded(job);

    if (!estimate.start && !(record->manageable && record->in_pipeline) &&
        sx_slurm_waits_for_nodes(job) && survey->tests-- > 0)
        estimate = sx_backfill_will_run(job);
    record->expected_start = estimate.start;
    if (estimate.nodes) {
        char *hosts = bit_fmt_full(estimate.nodes);

        record->sched_nodes = keep(survey, hosts);
        xfree(hosts);
    }
    FREE_NULL_BITMAP(estimate.nodes);
}

static void add_pending(struct sx_survey *survey, job_record_t *job, bool allowed)
{
    struct sx_job_tag mark = sx_job_tag_of(job);
    struct sx_job record = describe(survey, job, mark);
    struct sx_eligibility_demand demand = sx_eligibility_demand(job);
    struct sx_signature_facts facts = facts_of(survey, job);
    const job_record_t *array = job->array_job_id ? find_job_record(job->array_job_id) : NULL;

    record.state = state_of(job);
    record.start = job->details->begin_time;
    record.dependency = dependencies_of(survey, job);
    record.precedence = sx_slurm_manual_priority(job);
    record.cpus = demand.cpus;
    record.memory = (int64_t)demand.megabytes * MEBIBYTE;
    record.exclusive = demand.exclusive;
    record.node_mask = facts.access;
    record.limited = facts.headroom < INT_MAX;
    record.headroom = record.limited ? facts.headroom : 0;
    record.manageable =
        allowed && facts.steerable && (mark.flags & SX_JOB_TAG_PLANNED) && !IS_JOB_COMPLETING(job);
    record.throttle =
        array && array->array_recs ? (int)SX_MIN(array->array_recs->max_run_tasks, INT32_MAX) : 0;
    if (sx_slurm_is_meta_record(job)) {
        char *indexes = bit_fmt_full(job->array_recs->task_id_bitmap);

        record.tasks = keep(survey, indexes);
        xfree(indexes);
    }
    if (survey->planning && record.state == SX_JOB_READY && sx_clock_steady() < survey->deadline)
        estimate_start(survey, job, &record);
    add(survey, &record);
}

void sx_survey_job(struct sx_survey *survey, job_record_t *job, bool allowed)
{
    if (survey->failed)
        return;
    if (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job))
        add_running(survey, job, false);
    else if (IS_JOB_PENDING(job) && job->details)
        add_pending(survey, job, allowed);
    else if (IS_JOB_COMPLETING(job) && job->end_time + SLOW_CLEANUP < time(NULL))
        add_running(survey, job, true);
}

bool sx_survey_end(struct sx_survey *survey)
{
    sx_strtab_clear(&survey->signatures);
    free(survey->facts);
    free(survey->row);
    return !survey->failed;
}
