#include "plugins/common/slurm_record.h"

void sx_slurm_type_id(const node_record_t *node, char text[SX_MAX_TYPE_ID])
{
    const char *gres = node->config_ptr ? node->config_ptr->gres : NULL;
    int used = snprintf(text, SX_MAX_TYPE_ID, "%.200s|%u|%" PRIu64 "|%.100s|",
                        node->features ? node->features : "", node->cpus, node->real_memory,
                        gres ? gres : "");

    for (int i = 0; i < node->part_cnt && used < SX_MAX_TYPE_ID; i++)
        used += snprintf(text + used, SX_MAX_TYPE_ID - used, "%s%s", i ? "," : "",
                         ((const part_record_t *)node->part_pptr[i])->name);
}
