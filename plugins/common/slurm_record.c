#include "plugins/common/slurm_record.h"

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
