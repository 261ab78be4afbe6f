#include "plugins/sched/survey.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"
#include "plugins/common/billing.h"
#include "plugins/common/describe.h"
#include "plugins/common/mark.h"
#include "plugins/sched/access.h"

/* These bound the time for which slurmctld's lock is held. */
enum {
    MOST_JOBS = 30000
};
#define STEERING_SECONDS 0.015

/* A node that has been cleaning up after a job for this long is taken to be busy for as long. */
enum {
    SLOW_CLEANUP = 30,
    MEBIBYTE = 1 << 20
};

static const char *keep(struct sx_survey *survey, const char *text)
{
    int number = text && *text ? sx_names_add(&survey->snapshot->strings, text) : 0;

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

    for (int n = 0; resv->node_bitmap && resv->end_time > time(NULL) && n < snapshot->host_count;
         n++) {
        int64_t *reopens = &snapshot->hosts[n].reopens;

        if (bit_test(resv->node_bitmap, n) && (!*reopens || resv->end_time < *reopens))
            *reopens = resv->end_time;
    }
    return 0;
}

void sx_survey_begin(struct sx_survey *survey, struct sx_snapshot *snapshot,
                     const struct sx_roster *roster)
{
    *snapshot = (struct sx_snapshot){sx_clock_wall()};
    snapshot->private_nodes =
        slurm_conf.private_data & (PRIVATE_DATA_NODES | PRIVATE_DATA_PARTITIONS);
    *survey = (struct sx_survey){snapshot, sx_clock_steady() + STEERING_SECONDS};
    survey->failed = !SX_NEW(snapshot->hosts, node_record_count) ||
                     !SX_NEW(survey->row, node_record_count + 1) ||
                     !SX_NEW(snapshot->omitted, roster->omitted_count);
    for (int i = 0; !survey->failed && i < roster->omitted_count; i++)
        snapshot->omitted[snapshot->omitted_count++] = roster->omitted[i];
    snapshot->host_count = survey->failed ? 0 : node_record_count;
    for (int n = 0; n < snapshot->host_count; n++) {
        node_record_t *node = sx_describe_node(n);
        char type[SX_TYPE_TEXT];

        snapshot->hosts[n] = (struct sx_host){"", ""};
        if (!node)
            continue;
        sx_describe_type(node, type);
        snapshot->hosts[n] = (struct sx_host){
            .name = keep(survey, node->name),
            .type = keep(survey, type),
            .closed = !bit_test(avail_node_bitmap, n),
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
            .reopens = bit_test(power_node_bitmap, n) ? time(NULL) + slurm_conf.resume_timeout : 0,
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
                              struct sx_mark mark)
{
    uint32_t minutes = job->time_limit;

    if (minutes == NO_VAL && job->part_ptr)
        minutes = job->part_ptr->default_time != NO_VAL ? job->part_ptr->default_time
                                                        : job->part_ptr->max_time;
    return (struct sx_job){
        .id = sx_describe_id(job),
        .uid = job->user_id,
        .task = sx_describe_task(job),
        .tasks = "",
        .name = keep(survey, job->name),
        .traits = mark.traits,
        .linked = mark.flags & SX_MARK_LINKED,
        .gpus = SX_MAX(sx_access_gpus(job), 0),
        .priority = job->priority,
        .limit = minutes >= NO_VAL ? 0 : 60 * (int64_t)minutes,
        .submitted = job->details ? job->details->submit_time : 0,
        .after = "",
    };
}

static void add_running(struct sx_survey *survey, const job_record_t *job, bool stuck)
{
    const job_resources_t *held = job->job_resrcs;
    const bitstr_t *nodes = stuck ? job->node_bitmap_cg : held ? held->node_bitmap : NULL;

    if (!nodes || bit_ffs((bitstr_t *)nodes) < 0)
        return;

    struct sx_job record = describe(survey, job, stuck ? (struct sx_mark){0} : sx_mark_of(job));
    int last = (int)SX_MIN(bit_fls((bitstr_t *)nodes), survey->snapshot->host_count - 1);

    record.start = stuck ? job->end_time : job->start_time + job->tot_sus_time;
    record.limit = stuck ? 0 : record.limit;
    record.exclusive = record.extra = stuck;
    for (int n = (int)bit_ffs((bitstr_t *)nodes), i = 0; n <= last; n++) {
        if (!bit_test((bitstr_t *)nodes, n))
            continue;
        record.host = n;
        if (!stuck && i < (int)held->nhosts) {
            record.cpus = held->cpus ? held->cpus[i] : 1;
            record.memory = counts_memory() && held->memory_allocated
                                ? (int64_t)held->memory_allocated[i] * MEBIBYTE
                                : 0;
        }
        add(survey, &record);
        record.extra = true;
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
        return SX_JOB_DOOMED;
    if (job->priority == 0 || job->state_reason == FAIL_ACCOUNT || job->state_reason == FAIL_QOS)
        return SX_JOB_HELD;
    if ((job->bit_flags & JOB_DEPENDENT) || job->details->begin_time > time(NULL) ||
        job->state_reason == WAIT_ARRAY_TASK_LIMIT || IS_JOB_COMPLETING(job))
        return SX_JOB_WAITING;
    return SX_JOB_READY;
}

/* The job's row of access, or -1. */
static int access_of(struct sx_survey *survey, job_record_t *job)
{
    char signature[2048];
    int number = sx_access_signature(job, signature, sizeof(signature))
                     ? sx_names_add(&survey->signatures, signature)
                     : -1;

    if (number == survey->row_count && SX_PUSH(survey->rows, survey->row_count))
        survey->rows[number] =
            sx_clock_steady() < survey->deadline && sx_access_row(job, survey->row)
                ? sx_names_add(&survey->snapshot->access, survey->row)
                : -1;
    return number >= 0 && number < survey->row_count ? survey->rows[number] : -1;
}

static void add_pending(struct sx_survey *survey, job_record_t *job, bool allowed)
{
    const job_details_t *details = job->details;
    struct sx_mark mark = sx_mark_of(job);
    struct sx_job record = describe(survey, job, mark);
    const job_record_t *array = job->array_job_id ? find_job_record(job->array_job_id) : NULL;
    uint64_t memory = details->pn_min_memory & ~MEM_PER_CPU;

    record.state = state_of(job);
    record.start = details->begin_time;
    record.after = dependencies_of(survey, job);
    record.cpus = (int)SX_MIN(SX_MAX(details->min_cpus, details->pn_min_cpus), 1U << 20);
    record.throttle =
        array && array->array_recs ? (int)SX_MIN(array->array_recs->max_run_tasks, INT32_MAX) : 0;
    if (counts_memory() && memory < UINT32_MAX)
        record.memory = (int64_t)memory * MEBIBYTE *
                        (details->pn_min_memory & MEM_PER_CPU ? SX_MIN(record.cpus, 1024) : 1);
    if (sx_describe_is_many(job)) {
        char *indexes = bit_fmt_full(job->array_recs->task_id_bitmap);

        record.tasks = keep(survey, indexes);
        xfree(indexes);
    }
    if (allowed && (mark.flags & SX_MARK_PLANNED) && sx_access_is_simple(job) &&
        !IS_JOB_COMPLETING(job)) {
        record.exclusive = sx_access_is_exclusive(job);
        record.steerable = (record.access = access_of(survey, job)) >= 0;
    }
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
    sx_names_clear(&survey->signatures);
    free(survey->rows);
    free(survey->row);
    return !survey->failed;
}
