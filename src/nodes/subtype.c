#include "nodes/subtype.h"

#include <math.h>
#include <string.h>

#include "common/array.h"

/* Nodes are unlike if a speed differs by this factor. Two probes of a busy node differ by less. */
#define CPU_FACTOR 1.6
#define MEMORY_FACTOR 2.5
#define DISK_FACTOR 5.0

static double speed_distance(double a, double b, double factor)
{
    return a > 0 && b > 0 ? fabs(log(a / b)) / log(factor) : 0;
}

/* Under 1 for nodes that are alike. */
static double probe_distance(const struct sx_probe *a, const struct sx_probe *b)
{
    if (*a->cpu_model && *b->cpu_model && strcmp(a->cpu_model, b->cpu_model) != 0)
        return INFINITY;
    return fmax(fmax(speed_distance(a->cpu_speed, b->cpu_speed, CPU_FACTOR),
                     speed_distance(a->memory_mbps, b->memory_mbps, MEMORY_FACTOR)),
                fmin(speed_distance(a->disk_read_mbps, b->disk_read_mbps, DISK_FACTOR),
                     speed_distance(a->disk_write_mbps, b->disk_write_mbps, DISK_FACTOR)));
}

int sx_subtype_choose(struct sx_subtype_member node, const struct sx_subtype_member *peers,
                      int count)
{
    double min_distance = 1;
    int nearest = -1, last = 0;
    bool alone = true;

    for (int i = 0; i < count; i++) {
        double distance = probe_distance(node.probe, peers[i].probe);

        if (distance < 1 && peers[i].subtype == node.subtype)
            return node.subtype;
        if (distance < min_distance) {
            min_distance = distance;
            nearest = peers[i].subtype;
        }
        alone &= peers[i].subtype != node.subtype;
        last = SX_MAX(last, peers[i].subtype);
    }
    return nearest >= 0 ? nearest : alone ? node.subtype : last + 1;
}
