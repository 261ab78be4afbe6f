#include <stdlib.h>

#include "plugins/common/stock_plugin.h"
#include "plugins/common/hooks.h"
#include "plugins/sched/agent.h"
#include "plugins/sched/apply.h"
#include "plugins/sched/overrides.h"
#include "plugins/sched/newcomers.h"
#include "plugins/sched/job_scan.h"

/* Slurm takes heterogeneous jobs only under this type, so the wrapper goes by the name of the
 * plugin that it wraps, from a folder that comes first in PluginDir. */
const char plugin_name[] = "Sextant's wrapper around the backfill scheduler";
const char plugin_type[] = "sched/backfill";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
void fini(void);
int sched_p_reconfig(void);

/* A pipeline's jobs are submitted one after another. Seconds to wait for the rest. */
#define SUBMISSION_GAP 0.15

static void *backfill;
static int (*reconfigure_backfill)(void);

/* Whether the first job that this one names has yet to end. */
static bool has_unfinished_parent(const job_desc_msg_t *job)
{
    const char *ids = job->dependency ? strchr(job->dependency, ':') : NULL;
    const job_record_t *parent = ids ? find_job_record(strtoul(ids + 1, NULL, 10)) : NULL;

    return parent && !IS_JOB_FINISHED(parent) && strncmp(job->dependency, "after:", 6) != 0 &&
           !strchr(job->dependency, '?');
}

static bool could_take_room(const job_desc_msg_t *job)
{
    const part_record_t *part =
        job->partition ? find_part_record(job->partition) : default_part_loc;

    return sx_agent_take_unplanned_jobs() || sx_helm_waits_on(part ? part->node_bitmap : NULL);
}

/* Whether a job will preempt is not known yet, and one that will must not be held at all. */
static time_t submitting(const job_desc_msg_t *job, bool planned)
{
    bool eligible =
        job->priority != 0 && job->begin_time <= time(NULL) && !has_unfinished_parent(job);
    bool listed = (job->array_inx || job->dependency) && !sx_roster_omits(job->user_id);

    if (planned && listed && eligible && !slurm_preemption_enabled() && sx_agent_plans_promptly()) {
        sx_agent_expect_job(SUBMISSION_GAP);
        return time(NULL) + SX_FIRST_LEASE_SECONDS;
    }
    if (eligible && could_take_room(job))
        sx_newcomers_announce();
    if (listed)
        sx_agent_wake(planned && eligible ? 0 : SUBMISSION_GAP);
    return 0;
}

static void modifying(job_record_t *job, const job_desc_msg_t *change, uint32_t uid)
{
    if (uid != job->user_id && !validate_operator(uid) &&
        !sx_compat_is_coordinator(uid, job->account))
        return;

    bool steered = sx_ledger_find(job->job_id, false);

    sx_helm_modifying(job);
    if (sx_ledger_find(job->job_id, false))
        sx_agent_wake(0);
    /* A job that is released, say, is as good as new. */
    if (!steered && IS_JOB_PENDING(job) && change->priority != 0 && sx_helm_waits_on(NULL))
        sx_newcomers_announce();
}

static void ended(job_record_t *job)
{
    sx_helm_ended(job);
    if (sx_ledger_first())
        sx_agent_wake(0);
}

const struct sx_hooks sextant_hooks = {submitting, modifying, ended};

/* If this fails, Slurm goes on through PluginDir, and finds the stock plugin by itself. */
int init(void)
{
    static const char *const names[] = {"sched_p_reconfig", NULL};

    if (!(backfill =
              sx_stock_plugin_load("sched_backfill.so", names, (void **)&reconfigure_backfill))) {
        error("sched/sextant: Slurm's own sched_backfill.so is not in PluginDir");
        return SLURM_ERROR;
    }
    if (!slurmctld_config.scheduling_disabled) {
        sx_agent_start();
        sx_newcomers_start();
    }
    return SLURM_SUCCESS;
}

void fini(void)
{
    sx_newcomers_stop();
    sx_agent_stop();
    sx_stock_plugin_unload(backfill);
    backfill = NULL;
}

int sched_p_reconfig(void)
{
    sx_agent_wake(0);
    return reconfigure_backfill();
}
