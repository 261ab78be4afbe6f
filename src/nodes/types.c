#include "nodes/types.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

/* Nodes are unlike if a speed differs by this factor. Two probes of one busy node differ by less.
 */
#define CPU_FACTOR 1.6
#define MEMORY_FACTOR 2.5
#define DISK_FACTOR 5.0

static double gap(double a, double b, double factor)
{
    return a > 0 && b > 0 ? fabs(log(a / b)) / log(factor) : 0;
}

/* Under 1 for nodes that are alike. */
static double unlikeness(const struct sx_probe *a, const struct sx_probe *b)
{
    if (*a->cpu_model && *b->cpu_model && strcmp(a->cpu_model, b->cpu_model) != 0)
        return INFINITY;
    return fmax(fmax(gap(a->cpu_speed, b->cpu_speed, CPU_FACTOR),
                     gap(a->memory_mbps, b->memory_mbps, MEMORY_FACTOR)),
                fmin(gap(a->disk_read_mbps, b->disk_read_mbps, DISK_FACTOR),
                     gap(a->disk_write_mbps, b->disk_write_mbps, DISK_FACTOR)));
}

int sx_types_part(struct sx_probed_node node, const struct sx_probed_node *peers, int count)
{
    double least = 1;
    int nearest = -1, last = 0;
    bool alone = true;

    for (int i = 0; i < count; i++) {
        double distance = unlikeness(node.probe, peers[i].probe);

        if (distance < 1 && peers[i].part == node.part)
            return node.part;
        if (distance < least) {
            least = distance;
            nearest = peers[i].part;
        }
        alone &= peers[i].part != node.part;
        last = SX_MAX(last, peers[i].part);
    }
    return nearest >= 0 ? nearest : alone ? node.part : last + 1;
}

struct sx_type_text sx_types_field(const char *described, enum sx_type_field field)
{
    struct sx_type_text out;

    for (int i = 0; i < (int)field; i++) {
        described += strcspn(described, "|");
        described += *described == '|';
    }
    snprintf(out.text, sizeof(out.text), "%.*s", (int)strcspn(described, "|"), described);
    return out;
}

/* The ways to name a type, plainest first. Each gives a list, with commas. */
enum way {
    BY_FEATURE,
    BY_PARTITION,
    BY_CPUS,
    BY_SIZE,
    BY_BOTH,
    WAYS
};

static struct sx_type_text names_by(const char *described, enum way way)
{
    struct sx_type_text features = sx_types_field(described, SX_TYPE_FEATURES), out;
    struct sx_type_text partitions = sx_types_field(described, SX_TYPE_PARTITIONS);
    long cpus = strtol(sx_types_field(described, SX_TYPE_CPUS).text, NULL, 10);
    double gibibytes = strtod(sx_types_field(described, SX_TYPE_MEMORY).text, NULL) / 1024;
    const char *stem = *features.text ? features.text : *partitions.text ? partitions.text : "node";
    int length = (int)SX_MIN(strcspn(stem, ","), 40);

    if (way == BY_FEATURE || way == BY_PARTITION)
        return way == BY_FEATURE ? features : partitions;
    if (way == BY_BOTH)
        snprintf(out.text, sizeof(out.text), "%.*s-%.*s", length, stem,
                 (int)SX_MIN(strcspn(partitions.text, ","), 40), partitions.text);
    else
        snprintf(out.text, sizeof(out.text), way == BY_CPUS ? "%.*s-%ldc" : "%.*s-%ldc-%.0fg",
                 length, stem, cpus, gibibytes);
    return out;
}

static int claim(struct sx_strtab *taken, const char *name, const char **label)
{
    if (*label || sx_strtab_find(taken, name) >= 0)
        return 0;

    int number = sx_strtab_add(taken, name);

    *label = number < 0 ? NULL : taken->text[number];
    return number < 0 ? -1 : 0;
}

/* The first pass finds the names that several types have, and the second gives out the others. */
static int label_by(enum way way, const struct sx_strtab *described, struct sx_strtab *taken,
                    const char **labels)
{
    struct sx_strtab seen = {0}, shared = {0};
    int rc = 0;

    for (int i = 0; rc >= 0 && i < 2 * described->count; i++) {
        int type = i % described->count;
        struct sx_type_text names = names_by(described->text[type], way);
        char *rest = NULL;

        for (char *name = strtok_r(names.text, ",", &rest); rc >= 0 && name;
             name = strtok_r(NULL, ",", &rest)) {
            if (i < described->count)
                rc = sx_strtab_add(sx_strtab_find(&seen, name) < 0 ? &seen : &shared, name);
            else if (sx_strtab_find(&shared, name) < 0)
                rc = claim(taken, name, &labels[type]);
        }
    }
    sx_strtab_clear(&seen);
    sx_strtab_clear(&shared);
    return rc < 0 ? -1 : 0;
}

int sx_types_label(const struct sx_strtab *described, struct sx_strtab *taken, const char **labels)
{
    for (int i = 0; i < described->count; i++)
        labels[i] = NULL;
    for (int way = 0; way < WAYS; way++)
        if (label_by(way, described, taken, labels) < 0)
            return -1;
    for (int i = 0, serial = 1; i < described->count; i++) {
        while (!labels[i]) {
            char name[128];

            snprintf(name, sizeof(name), "%.100s-%d", names_by(described->text[i], BY_CPUS).text,
                     serial++);
            if (claim(taken, name, &labels[i]) < 0)
                return -1;
        }
    }
    return 0;
}

const char *const sx_level_names[] = {NULL, "low", "medium", "high"};

enum sx_level sx_level_of(double value, double least, double most)
{
    if (isnan(value))
        return SX_LEVEL_UNKNOWN;

    double place = most > 1.1 * least ? (value - least) / (most - least) : 0.5;

    return place <= 0.25 ? SX_LEVEL_LOW : place >= 0.75 ? SX_LEVEL_HIGH : SX_LEVEL_MEDIUM;
}
