#include "job/snapshot.h"

#include <stdlib.h>

static double if_given(double figure)
{
    return figure > 0 ? figure : NAN;
}

struct sx_resources sx_job_resources(const struct sx_job *job)
{
    return (struct sx_resources){.nodes = if_given(job->req_nodes),
                                 .cpus = if_given(job->req_cpus),
                                 .gpus = if_given(job->gpus),
                                 .memory_bytes = if_given((double)job->memory),
                                 .time_limit_s = if_given((double)job->limit),
                                 .exclusive = job->exclusive};
}

void sx_snapshot_clear(struct sx_snapshot *snapshot)
{
    free(snapshot->nodes);
    free(snapshot->jobs);
    free(snapshot->omitted);
    sx_strtab_clear(&snapshot->node_masks);
    sx_strtab_clear(&snapshot->strings);
    json_object_put(snapshot->source);
    *snapshot = (struct sx_snapshot){0};
}

bool sx_snapshot_omits(const struct sx_snapshot *snapshot, int64_t uid)
{
    for (int i = 0; i < snapshot->omitted_count; i++)
        if (snapshot->omitted[i] == uid)
            return true;
    return false;
}
