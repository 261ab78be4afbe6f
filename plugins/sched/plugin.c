#include "plugins/common/chain.h"
#include "plugins/common/hooks.h"
#include "plugins/sched/agent.h"
#include "plugins/sched/helm.h"
#include "plugins/sched/ledger.h"
#include "plugins/sched/roster.h"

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

static time_t submitting(uint32_t uid)
{
    if (sx_roster_omits(uid))
        return 0;
    sx_agent_wake(SUBMISSION_GAP);
    return sx_agent_plans_promptly() ? time(NULL) + SX_FIRST_LEASE_SECONDS : 0;
}

static void modifying(job_record_t *job)
{
    sx_helm_modifying(job);
    if (sx_ledger_find(job->job_id, false))
        sx_agent_wake(0);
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

    if (!(backfill = sx_chain_load("sched_backfill.so", names, (void **)&reconfigure_backfill))) {
        error("sched/sextant: Slurm's own sched_backfill.so is not in PluginDir");
        return SLURM_ERROR;
    }
    if (!slurmctld_config.scheduling_disabled)
        sx_agent_start();
    return SLURM_SUCCESS;
}

void fini(void)
{
    sx_agent_stop();
    sx_chain_unload(backfill);
    backfill = NULL;
}

int sched_p_reconfig(void)
{
    sx_agent_wake(0);
    return reconfigure_backfill();
}
