#include "nodes/type_summary.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/stats.h"
#include "common/units.h"

static double figure_of(const struct sx_registered_node *node, const struct sx_snapshot *snapshot,
                        enum sx_type_figure figure)
{
    const struct sx_probe *probe = node->probe;
    /* 1 is Slurm's figure for a node with no RealMemory. */
    double memory_mib = node->type.memory_mib > 1 ? (double)node->type.memory_mib : NAN;
    double cpus = snapshot->nodes[node->index].cpus;
    const double figures[SX_FIGURE_COUNT] = {
        [SX_FIGURE_CPUS_PER_GIB] = 1024 * cpus / memory_mib,
        [SX_FIGURE_CPU_SPEED] = probe ? probe->cpu_speed : NAN,
        [SX_FIGURE_DISK_MBPS] = probe ? sqrt(probe->disk_read_mbps * probe->disk_write_mbps) : NAN,
        [SX_FIGURE_NET_MBPS] = probe ? probe->net_mbps : NAN,
        [SX_FIGURE_MEMORY_MBPS] = probe ? probe->memory_mbps : NAN,
        [SX_FIGURE_CPUS] = cpus,
        [SX_FIGURE_MEMORY_BYTES] = SX_MEBIBYTE * memory_mib,
        [SX_FIGURE_GPUS] = snapshot->nodes[node->index].gpus,
    };

    return figures[figure];
}

struct sx_type_summary *sx_type_summary_list(const struct sx_node_registry *registry,
                                             const struct sx_snapshot *snapshot)
{
    int count = sx_node_registry_type_count(registry);
    double *values = SX_NEW(values, snapshot->node_count);
    struct sx_type_summary *summaries = values ? SX_NEW(summaries, count) : NULL;

    for (int figure = 0; summaries && figure < SX_FIGURE_COUNT; figure++) {
        double min = NAN, max = NAN;

        for (int type = 0; type < count; type++) {
            int known = 0;

            for (const struct sx_registered_node *node = sx_node_registry_first(registry, type);
                 node; node = node->next) {
                values[known] = figure_of(node, snapshot, figure);
                known += !isnan(values[known]);
            }
            if (figure == SX_FIGURE_CPU_SPEED)
                summaries[type].probed = known;
            summaries[type].medians[figure] = sx_stats_median(values, known);
            min = fmin(min, summaries[type].medians[figure]);
            max = fmax(max, summaries[type].medians[figure]);
        }
        for (int type = 0; type < count; type++)
            summaries[type].levels[figure] = sx_level_of(summaries[type].medians[figure], min, max);
    }
    free(values);
    return summaries;
}
