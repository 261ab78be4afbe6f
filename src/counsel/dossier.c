#include "counsel/dossier.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/array.h"
#include "counsel/berth.h"
#include "counsel/indexes.h"

#define SIZE_ERROR 0.02 /* sizes are passed on to within 0.6% */

const char *const sx_bound_names[] = {NULL, "cpu", "io", "mixed"};
const char *const sx_bound_words[] = {NULL, "CPU-bound", "I/O-bound", "mixed CPU and I/O"};

#define F(member) SX_FIELD(struct sx_dossier, member)
static const struct sx_field dossier_fields[] = {
    F(key.uid),
    F(key.kind),
    F(key.variant),
    F(class),
    F(runs),
    F(trials),
    F(size),
    F(time_growth.above),
    F(time_growth.below),
    F(memory_growth.above),
    F(memory_growth.below),
    F(nodes),
    F(burst),
    F(time_hit),
    F(memory_hit),
    F(failed_peak),
    F(erratic),
    {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_showing, member)
static const struct sx_field showing_fields[] = {
    F(type),       F(runs),        F(time.p50), F(time.p90),  F(time.need),   F(memory.p50),
    F(memory.p90), F(memory.need), F(doubt),    F(time.most), F(memory.most), F(measured),
    {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_index_range, member)
static const struct sx_field range_fields[] = {F(first), F(last), F(step), F(repeats), {0}};
#undef F

enum sx_bound sx_bound_named(const char *name)
{
    for (int class = SX_BOUND_CPU; name && class <= SX_BOUND_MIXED; class ++)
        if (!strcmp(name, sx_bound_names[class]))
            return class;
    return SX_BOUND_UNKNOWN;
}

static struct sx_amount grown(struct sx_amount amount, struct sx_growth growth, double ratio)
{
    double factor = pow(ratio, ratio > 1 ? growth.above : growth.below);

    return isfinite(factor) ? (struct sx_amount){factor * amount.p50, factor * amount.p90,
                                                 factor * amount.need, factor * amount.most}
                            : amount;
}

bool sx_dossier_find(const struct sx_dossier *dossier, int64_t type, double size,
                     struct sx_showing *showing)
{
    double ratio = (1 + size) / (1 + dossier->size);

    for (int i = 0; i < dossier->count; i++) {
        if (dossier->showings[i].type != type)
            continue;
        *showing = dossier->showings[i];
        showing->time = grown(showing->time, dossier->time_growth, ratio);
        showing->memory = grown(showing->memory, dossier->memory_growth, ratio);
        return true;
    }
    return false;
}

bool sx_dossier_is_empty(const struct sx_dossier *dossier)
{
    return dossier->runs == 0 && !(dossier->failed_peak > 0);
}

bool sx_dossier_same_size(double one, double other)
{
    return (isnan(one) && isnan(other)) || fabs(one - other) <= SIZE_ERROR * fmax(one, other);
}

static int repeats_of(const struct sx_dossier *dossier, int index)
{
    for (int i = 0; i < dossier->range_count; i++) {
        const struct sx_index_range *range = &dossier->ranges[i];

        if (index >= range->first && index <= range->last &&
            ((int64_t)index - range->first) % SX_MAX(range->step, 1) == 0)
            return range->repeats;
    }
    return -1;
}

int sx_dossier_repeats(const struct sx_dossier *dossier, const char *indexes)
{
    struct sx_index_list left = sx_index_list_begin(indexes);
    int least = SX_STRONG_REPEATS, count = 0;

    for (int index; least >= 0 && sx_index_list_next(&left, &index);) {
        int repeats = ++count > SX_MOST_VARIANT_RUNS ? -1 : repeats_of(dossier, index);

        least = SX_MIN(least, repeats);
    }
    return count > 0 ? least : -1;
}

void sx_dossier_write(const struct sx_dossier *dossier, json_object *object)
{
    sx_record_write(dossier_fields, dossier, object);
    sx_record_write_all(showing_fields, dossier->showings, dossier->count,
                        sizeof(*dossier->showings), sx_json_set_array(object, "showings"));
    sx_record_write_all(range_fields, dossier->ranges, dossier->range_count,
                        sizeof(*dossier->ranges), sx_json_set_array(object, "ranges"));
}

int sx_dossier_read(struct sx_dossier *dossier, const json_object *object)
{
    const json_object *showings = sx_json_get(object, "showings"),
                      *ranges = sx_json_get(object, "ranges");

    *dossier = (struct sx_dossier){0};
    sx_record_read(dossier_fields, dossier, object);
    if (dossier->class < 0 || dossier->class > SX_BOUND_MIXED || dossier->trials < 0 ||
        sx_json_length(showings) > SX_MOST_BERTHS) {
        errno = EINVAL;
        return -1;
    }
    dossier->range_count = SX_MIN(sx_json_length(ranges), SX_MOST_RANGES);
    for (int i = 0; i < dossier->range_count; i++)
        sx_record_read(range_fields, &dossier->ranges[i], json_object_array_get_idx(ranges, i));
    dossier->showings =
        sx_record_read_all(showing_fields, sizeof(*dossier->showings), showings, &dossier->count);
    return dossier->showings ? 0 : -1;
}
