#include "advice/kind_profile.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/array.h"
#include "advice/node_group.h"
#include "advice/indexes.h"

#define SIZE_ERROR 0.02 /* sizes are passed on to within 0.6% */

#define F(member) SX_FIELD(struct sx_kind_profile, member)
static const struct sx_field dossier_fields[] = {
    F(key.uid),
    F(key.kind),
    F(key.exact_hash),
    F(class),
    F(runs),
    F(explorations),
    F(input_bytes),
    F(time_exponent.above),
    F(time_exponent.below),
    F(memory_exponent.above),
    F(memory_exponent.below),
    F(nodes),
    F(burst),
    F(time_hit_s),
    F(memory_hit_bytes),
    F(failed_peak_bytes),
    F(erratic),
    {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_type_estimate, member)
static const struct sx_field showing_fields[] = {
    F(type),
    F(runs),
    F(time.p50),
    F(time.p90),
    F(time.upper),
    F(memory.p50),
    F(memory.p90),
    F(memory.upper),
    F(log_se),
    F(time.worst_case),
    F(memory.worst_case),
    F(measured),
    {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_repeat_range, member)
static const struct sx_field range_fields[] = {F(first), F(last), F(step), F(repeats), {0}};
#undef F

static struct sx_profile_quantiles grown(struct sx_profile_quantiles amount,
                                         struct sx_size_exponent growth, double ratio)
{
    double factor = pow(ratio, ratio > 1 ? growth.above : growth.below);

    return isfinite(factor)
               ? (struct sx_profile_quantiles){factor * amount.p50, factor * amount.p90,
                                               factor * amount.upper, factor * amount.worst_case}
               : amount;
}

bool sx_kind_profile_find(const struct sx_kind_profile *profile, int64_t type, double size,
                          struct sx_type_estimate *estimate)
{
    double ratio = (1 + size) / (1 + profile->input_bytes);

    for (int i = 0; i < profile->count; i++) {
        if (profile->estimates[i].type != type)
            continue;
        *estimate = profile->estimates[i];
        estimate->time = grown(estimate->time, profile->time_exponent, ratio);
        estimate->memory = grown(estimate->memory, profile->memory_exponent, ratio);
        return true;
    }
    return false;
}

bool sx_kind_profile_is_empty(const struct sx_kind_profile *profile)
{
    return profile->runs == 0 && !(profile->failed_peak_bytes > 0);
}

bool sx_kind_profile_same_size(double one, double other)
{
    return (isnan(one) && isnan(other)) || fabs(one - other) <= SIZE_ERROR * fmax(one, other);
}

static int repeats_of(const struct sx_kind_profile *profile, int index)
{
    for (int i = 0; i < profile->range_count; i++) {
        const struct sx_repeat_range *range = &profile->ranges[i];

        if (index >= range->first && index <= range->last &&
            ((int64_t)index - range->first) % SX_MAX(range->step, 1) == 0)
            return range->repeats;
    }
    return -1;
}

int sx_kind_profile_repeats(const struct sx_kind_profile *profile, const char *indexes)
{
    struct sx_index_list left = sx_index_list_begin(indexes);
    int least = SX_STRONG_REPEATS, count = 0;

    for (int index; least >= 0 && sx_index_list_next(&left, &index);) {
        int repeats = ++count > SX_MAX_PROFILE_RUNS ? -1 : repeats_of(profile, index);

        least = SX_MIN(least, repeats);
    }
    return count > 0 ? least : -1;
}

void sx_kind_profile_write(const struct sx_kind_profile *profile, json_object *object)
{
    sx_fields_write(dossier_fields, profile, object);
    sx_fields_write_all(showing_fields, profile->estimates, profile->count,
                        sizeof(*profile->estimates), sx_json_set_array(object, "showings"));
    sx_fields_write_all(range_fields, profile->ranges, profile->range_count,
                        sizeof(*profile->ranges), sx_json_set_array(object, "ranges"));
}

int sx_kind_profile_read(struct sx_kind_profile *profile, const json_object *object)
{
    const json_object *estimates = sx_json_get(object, "showings"),
                      *ranges = sx_json_get(object, "ranges");

    *profile = (struct sx_kind_profile){0};
    sx_fields_read(dossier_fields, profile, object);
    if (profile->class < 0 || profile->class > SX_JOB_CLASS_MIXED || profile->explorations < 0 ||
        sx_json_length(estimates) > SX_MAX_NODE_GROUPS) {
        errno = EINVAL;
        return -1;
    }
    profile->range_count = SX_MIN(sx_json_length(ranges), SX_MAX_REPEAT_RANGES);
    for (int i = 0; i < profile->range_count; i++)
        sx_fields_read(range_fields, &profile->ranges[i], json_object_array_get_idx(ranges, i));
    profile->estimates =
        sx_fields_read_all(showing_fields, sizeof(*profile->estimates), estimates, &profile->count);
    return profile->estimates ? 0 : -1;
}
