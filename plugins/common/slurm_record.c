#include "plugins/common/slurm_record.h"

#include "common/units.h"
#include "job/request.h"

void sx_slurm_type_id(const node_record_t *node, char id[SX_MAX_TYPE_ID])
{
    char partitions[SX_MAX_TYPE_ID] = "";
    struct sx_node_type type = {
        .features = node->features ? node->features : "",
        .gres = node->config_ptr && node->config_ptr->gres ? node->config_ptr->gres : "",
        .partitions = partitions,
        .cpus = node->cpus,
        .memory_mib = (int64_t)node->real_memory,
    };

    for (int i = 0, used = 0; i < node->part_cnt && used < SX_MAX_TYPE_ID; i++)
        used += snprintf(partitions + used, SX_MAX_TYPE_ID - used, "%s%s", i ? "," : "",
                         ((const part_record_t *)node->part_pptr[i])->name);
    sx_node_type_format_id(&type, id);
}

static double gpus_in(const char *tres)
{
    struct sx_job_request request = {.resources.gpus = NAN};
    char model[64];

    if (tres)
        sx_job_request_parse_gres(&request, tres, model, sizeof(model));
    return request.resources.gpus;
}

static double count_of(uint32_t count)
{
    return count > 0 && count < NO_VAL ? fmin(count, SX_MAX_RESOURCE_COUNT) : NAN;
}

struct sx_resources sx_slurm_resources(const job_record_t *job)
{
    const job_details_t *details = job->details;
    struct sx_resources asked = SX_RESOURCES_UNKNOWN;

    if (sx_slurm_time_limit_s(job) > 0)
        asked.time_limit_s = (double)sx_slurm_time_limit_s(job);
    if (!details)
        return asked;
    asked.nodes = count_of(details->min_nodes);
    asked.cpus = count_of(details->orig_min_cpus);

    double tasks = fmax(count_of(details->num_tasks), 1);
    double job_gpus = fmax(gpus_in(job->tres_per_job), tasks * gpus_in(job->tres_per_task));
    uint64_t megabytes = details->pn_min_memory & ~MEM_PER_CPU;

    asked.gpus = fmax(gpus_in(job->tres_per_node), ceil(job_gpus / fmax(asked.nodes, 1)));
    if (megabytes > 0 && megabytes < UINT32_MAX)
        asked.memory_bytes =
            SX_MEBIBYTE * (double)megabytes *
            (details->pn_min_memory & MEM_PER_CPU ? sx_resources_cpus_per_node(&asked) : 1);
    return asked;
}
