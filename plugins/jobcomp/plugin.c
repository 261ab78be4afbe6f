#include <math.h>

#include "common/clock.h"
#include "job/run.h"
#include "plugins/common/hooks.h"
#include "plugins/common/job_tag.h"
#include "plugins/common/outbox.h"
#include "plugins/common/slurm_record.h"

/* plugins/loader/jobcomp.c has Slurm's entry points, and calls this. */

const char plugin_type[] = "jobcomp/sextant";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

void fini(void);
void sextant_job_ended(job_record_t *job);

void fini(void)
{
    sx_outbox_close();
}

static void report(const job_record_t *job, const node_record_t *node)
{
    bool requeued = IS_JOB_PENDING(job) || IS_JOB_REQUEUED(job);
    double now = sx_clock_wall(), end = (double)job->end_time;
    char type[SX_MAX_TYPE_ID];
    json_object *message = json_object_new_object();

    /* Slurm cuts both times down to whole seconds. The end is usually this very moment. */
    end = end > now - 2 ? now : end + 0.5;
    sx_slurm_type_id(node, type);

    struct sx_job_tag tag = sx_job_tag_of(job);
    struct sx_run run = {
        .id = sx_slurm_job_id(job),
        .uid = job->user_id,
        .task = sx_slurm_task_id(job),
        .name = job->name,
        .key = tag.key,
        .node = node->name,
        .type = type,
        .nodes = bit_set_count(job->node_bitmap),
        .cpus = (int)job->total_cpus,
        .partition = sx_slurm_partition(job),
        .request = sx_slurm_resources(job),
        .submit = job->details ? (double)job->details->submit_time : NAN,
        .state = requeued ? SX_STATE_REQUEUED
                          : sx_state_parse(job_state_string(job->job_state & JOB_STATE_BASE)),
        .start = (double)job->start_time,
        .end = end,
        .explores = tag.flags & SX_JOB_TAG_EXPLORES,
    };

    run.seconds =
        fmax(end - run.start - fmin(0.5, (end - run.start) / 2) - (double)job->tot_sus_time, 0);
    sx_json_set_string(message, "report", "ending");
    sx_run_write(&run, message);
    sx_outbox_post(plugin_type, message);
}

void sextant_job_ended(job_record_t *job)
{
    const node_record_t *node =
        job->node_bitmap ? sx_slurm_node((int)bit_ffs(job->node_bitmap)) : NULL;
    const struct sx_hooks *hooks = sx_hooks_find();

    if (node && job->start_time && !IS_JOB_RESIZING(job))
        report(job, node);
    if (hooks)
        hooks->ended(job);
}
