#include <math.h>

#include "common/clock.h"
#include "common/conf.h"
#include "common/error.h"
#include "plugins/common/chain.h"
#include "plugins/common/describe.h"
#include "plugins/common/hooks.h"
#include "plugins/common/mark.h"
#include "plugins/common/outbox.h"

/* `sacct --completion` loads this plugin too. So it may call slurmctld's functions, which are
 * bound when first called, but must not name its variables. */

const char plugin_name[] = "Sextant job completion plugin";
const char plugin_type[] = "jobcomp/sextant";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
int fini(void);
int jobcomp_p_set_location(SX_LOCATION_PARAMETER);
int jobcomp_p_log_record(job_record_t *job);
list_t *jobcomp_p_get_jobs(slurmdb_job_cond_t *conditions);

/* The site's own plugin, as Slurm allows only one. */
static void *site;
static struct {
    int (*set_location)(SX_LOCATION_PARAMETER);
    int (*log_record)(job_record_t *job);
    list_t *(*get_jobs)(slurmdb_job_cond_t *conditions);
} chained;

int init(void)
{
    static const char *const names[] = {"jobcomp_p_set_location", "jobcomp_p_log_record",
                                        "jobcomp_p_get_jobs", NULL};
    struct sx_config config;
    struct sx_error err;
    char file[SX_CONFIG_TEXT + 16];

    if (sx_config_load(&config, NULL, &err) < 0)
        error("%s: %s", plugin_type, err.text);

    const char *slash = strrchr(config.jobcomp, '/'), *name = slash ? slash + 1 : config.jobcomp;

    if (!*name || !strcmp(name, "none") || !strcmp(name, "sextant"))
        return SLURM_SUCCESS;
    snprintf(file, sizeof(file), "jobcomp_%s.so", name);
    if (!(site = sx_chain_load(file, names, (void **)&chained)))
        error("%s: cannot load %s, which %s names; it will get no records", plugin_type, file,
              config.path);
    return SLURM_SUCCESS;
}

int fini(void)
{
    sx_outbox_close();
    sx_chain_unload(site);
    site = NULL;
    return SLURM_SUCCESS;
}

int jobcomp_p_set_location(SX_LOCATION_PARAMETER)
{
    return site ? chained.set_location(SX_LOCATION_ARGUMENT) : SLURM_SUCCESS;
}

list_t *jobcomp_p_get_jobs(slurmdb_job_cond_t *conditions)
{
    return site ? chained.get_jobs(conditions) : NULL;
}

static void report(const job_record_t *job, const node_record_t *node)
{
    bool requeued = IS_JOB_PENDING(job) || IS_JOB_REQUEUED(job);
    double now = sx_clock_wall(), end = (double)job->end_time;
    char type[SX_TYPE_TEXT];
    json_object *message = json_object_new_object();

    /* Slurm cuts both times down to whole seconds. The end is usually this very moment. */
    end = end > now - 2 ? now : end + 0.5;
    sx_describe_type(node, type);

    struct sx_ending ending = {
        .id = sx_describe_id(job),
        .uid = job->user_id,
        .task = sx_describe_task(job),
        .name = job->name,
        .traits = sx_mark_of(job).traits,
        .node = node->name,
        .type = type,
        .nodes = bit_set_count(job->node_bitmap),
        .cpus = (int)job->total_cpus,
        .state = requeued ? "REQUEUED" : job_state_string(job->job_state & JOB_STATE_BASE),
        .start = (double)job->start_time,
        .end = end,
    };

    ending.seconds = fmax(
        end - ending.start - fmin(0.5, (end - ending.start) / 2) - (double)job->tot_sus_time, 0);
    sx_json_set_string(message, "report", "ending");
    sx_record_write(sx_ending_fields, &ending, message);
    sx_outbox_post(plugin_type, message);
}

int jobcomp_p_log_record(job_record_t *job)
{
    const node_record_t *node =
        job->node_bitmap ? sx_describe_node((int)bit_ffs(job->node_bitmap)) : NULL;
    const struct sx_hooks *hooks = sx_hooks_find();

    if (node && job->start_time && !IS_JOB_RESIZING(job))
        report(job, node);
    if (hooks)
        hooks->ended(job);
    return site ? chained.log_record(job) : SLURM_SUCCESS;
}
