#include "plugins/sched/controller.h"

#include "plugins/common/job_tag.h"
#include "plugins/common/slurm_record.h"
#include "plugins/sched/backfill.h"
#include "plugins/sched/direct_start.h"
#include "plugins/sched/eligibility.h"
#include "plugins/sched/overrides.h"
#include "plugins/sched/snapshot_build.h"
#include "rules/job_scan.h"

enum {
    MAX_SINGLETON_KEY = 256
};

static const char *singleton_key(const job_record_t *job, char key[MAX_SINGLETON_KEY])
{
    snprintf(key, MAX_SINGLETON_KEY, "%u %s", job->user_id, job->name ? job->name : "");
    return key;
}

bool sx_controller_has_singleton(const struct sx_controller_state *state, const job_record_t *job)
{
    char key[MAX_SINGLETON_KEY];

    return state->singletons.count > 0 && job->array_job_id &&
           sx_strtab_find(&state->singletons, singleton_key(job, key)) >= 0;
}

static enum sx_job_scan_class class_of_pending(struct sx_job_scan *scan, const job_record_t *job)
{
    if (job->array_job_id || job->details->orig_dependency)
        return SX_JOB_SCAN_PIPELINE;
    return sx_job_scan_takes_grouped(scan, job->user_id) &&
                   (sx_job_tag_flags(job) & SX_JOB_TAG_GROUPED)
               ? SX_JOB_SCAN_GROUPED
               : SX_JOB_SCAN_INDEPENDENT;
}

static int scan_job(void *record, void *scan)
{
    const job_record_t *job = record;
    struct sx_job_scan_item item = {.job = record, .completing = IS_JOB_COMPLETING(job)};

    if (IS_JOB_PENDING(job) && job->details) {
        item.begin_time = job->details->begin_time;
        item.class = class_of_pending(scan, job);
    } else if (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job) || item.completing) {
        item.class = SX_JOB_SCAN_ACTIVE;
    } else {
        return 0;
    }
    item.uid = job->user_id;
    sx_job_scan_add(scan, &item);
    return 0;
}

/* Each pass begins with this, so it also renews what is kept for one pass. */
static void scan_jobs(void *context, struct sx_job_scan *scan)
{
    struct sx_controller_state *state = context;
    char key[MAX_SINGLETON_KEY];

    sx_backfill_read_params();
    state->direct_start_deadline = 0;
    sx_strtab_clear(&state->singletons);
    if (sx_job_scan_begin(scan, list_count(job_list)))
        list_for_each(job_list, scan_job, scan);
    sx_job_scan_end(scan);
    for (int i = 0; i < scan->count; i++) {
        const job_record_t *job = scan->items[i].job;

        if (scan->items[i].class == SX_JOB_SCAN_PIPELINE &&
            xstrstr(job->details->dependency, "singleton"))
            sx_strtab_add(&state->singletons, singleton_key(job, key));
    }
}

static void *find(void *context, uint32_t job_id)
{
    (void)context;
    return find_job_record(job_id);
}

static struct sx_controller_job describe_job(void *context, void *record)
{
    const job_record_t *job = record;
    struct sx_controller_job facts = {
        .job_id = job->job_id,
        .uid = job->user_id,
        .id = sx_slurm_job_id(job),
        .pending = IS_JOB_PENDING(job) && job->details,
        .running = IS_JOB_RUNNING(job),
        .start_time = job->start_time,
    };

    if (!facts.pending)
        return facts;
    facts.many_tasks = sx_slurm_is_meta_record(job);
    facts.manageable = !IS_JOB_COMPLETING(job) && job->priority != 0 &&
                       sx_eligibility_is_simple(job) && !sx_controller_has_singleton(context, job);
    facts.several_partitions = job->part_ptr_list != NULL;
    facts.aftercorr = xstrstr(job->details->dependency, "aftercorr") != NULL;
    facts.cpus = (int)job->details->min_cpus;
    facts.begin_time = job->details->begin_time;
    facts.time_limit_s = sx_slurm_time_limit_s(job);
    facts.priority = sx_slurm_priority(job);
    facts.precedence = sx_slurm_manual_priority(job);
    return facts;
}

static struct sx_controller_node describe_node(void *context, int index)
{
    const node_record_t *node = sx_slurm_node(index);

    (void)context;
    if (!node)
        return (struct sx_controller_node){0};
    return (struct sx_controller_node){.name = node->name,
                                       .powered_down = sx_eligibility_is_powered_down(index),
                                       .completing = bit_test(cg_node_bitmap, index)};
}

static struct sx_controller_backfill describe_backfill(void *context)
{
    (void)context;
    return (struct sx_controller_backfill){.interval_s = sx_backfill_interval_s(),
                                           .last_cycle = slurmctld_diag_stats.bf_when_last_cycle,
                                           .active = slurmctld_diag_stats.bf_active};
}

static int64_t first_lease(void *context, void *job)
{
    (void)context;
    return sx_job_tag_of(job).lease;
}

static void *find_task(void *context, int64_t id, int task)
{
    job_record_t *job =
        task < 0 ? find_job_record((uint32_t)id) : find_job_array_rec((uint32_t)id, task);

    (void)context;
    if (!job || sx_slurm_job_id(job) != id)
        return NULL;
    if (!sx_slurm_is_meta_record(job))
        return sx_slurm_task_id(job) == task ? job : NULL;

    bitstr_t *tasks = job->array_recs->task_id_bitmap;

    return task >= 0 && task < bit_size(tasks) && bit_test(tasks, task) ? job : NULL;
}

static void *split(void *context, void *record, int task)
{
    job_record_t *job = record;

    (void)context;
    job->array_task_id = task;
    last_job_update = time(NULL);
    return sx_compat_split(job);
}

static int add_nodes_of(void *partition, void *nodes)
{
    const part_record_t *part = partition;

    if (part->node_bitmap)
        bit_or(nodes, part->node_bitmap);
    return 0;
}

static void watch_nodes(void *context, void *record)
{
    struct sx_controller_state *state = context;
    const job_record_t *job = record;

    if (!job) {
        FREE_NULL_BITMAP(state->watched_nodes);
        return;
    }
    if (!state->watched_nodes)
        state->watched_nodes = bit_alloc(node_record_count);
    if (job->part_ptr_list)
        list_for_each(job->part_ptr_list, add_nodes_of, state->watched_nodes);
    else
        add_nodes_of(job->part_ptr, state->watched_nodes);
}

bool sx_controller_watches(const struct sx_controller_state *state, char *partition)
{
    if (!state->watched_nodes)
        return false;

    /* A list of partitions is not found, and counts as all nodes. */
    const part_record_t *part = partition ? find_part_record(partition) : default_part_loc;
    bitstr_t *nodes = part ? part->node_bitmap : NULL;

    return !nodes || bit_size(nodes) != bit_size(state->watched_nodes) ||
           bit_overlap_any(nodes, state->watched_nodes);
}

static void log_backoff(void *context, void *job)
{
    (void)context;
    debug("sched/sextant: Slurm did not start %pJ as planned, and decides for now", job);
}

const struct sx_controller sx_controller_slurm = {
    .scan = scan_jobs,
    .snapshot = sx_snapshot_build,
    .find = find,
    .job = describe_job,
    .node = describe_node,
    .backfill = describe_backfill,
    .first_lease = first_lease,
    .find_task = find_task,
    .split = split,
    .refresh = sx_overrides_refresh,
    .set_lease = sx_overrides_set_lease,
    .set_pin = sx_overrides_set_pin,
    .watch_nodes = watch_nodes,
    .set_comment = sx_overrides_set_comment,
    .set_reason = sx_overrides_set_reason,
    .log_backoff = log_backoff,
    .check_start = sx_direct_start_check,
    .is_queued_for = sx_direct_start_is_queued_for,
    .estimate = sx_direct_start_estimate,
    .start = sx_direct_start_allocate,
};
