#include "plugins/common/describe.h"

void sx_describe_type(const node_record_t *node, char text[SX_TYPE_TEXT])
{
    const char *gres = node->config_ptr ? node->config_ptr->gres : NULL;
    int used = snprintf(text, SX_TYPE_TEXT, "%.200s|%u|%" PRIu64 "|%.100s|",
                        node->features ? node->features : "", node->cpus, node->real_memory,
                        gres ? gres : "");

    for (int i = 0; i < node->part_cnt && used < SX_TYPE_TEXT; i++)
        used += snprintf(text + used, SX_TYPE_TEXT - used, "%s%s", i ? "," : "",
                         ((const part_record_t *)node->part_pptr[i])->name);
}
