#include "advice/scaled_estimate.h"

static void move(struct sx_profile_quantiles *quantiles, double factor)
{
    if (!(factor > 0 && isfinite(factor)))
        return;
    quantiles->p50 *= factor;
    quantiles->p90 *= factor;
    quantiles->upper *= factor;
    quantiles->worst_case *= fmax(factor, 1);
}

static const struct sx_type_estimate *most_run(const struct sx_kind_profile *profile)
{
    const struct sx_type_estimate *most = profile->estimates;

    for (int i = 1; i < profile->count; i++)
        most = profile->estimates[i].runs > most->runs ? &profile->estimates[i] : most;
    return most;
}

struct sx_type_estimate sx_scaled_estimate(const struct sx_ranking *ranking,
                                           const struct sx_type_estimate *estimate,
                                           struct sx_scaling_point point)
{
    const struct sx_kind_profile *profile = ranking->profile;
    const struct sx_scaling *scaling = &profile->scaling;
    struct sx_type_estimate scaled = *estimate;
    bool exact = profile->key.exact_hash != 0;

    if (isnan(point.time_s) || (exact && estimate->runs > 0))
        return scaled;

    /* For other work than the scaling's, only its ratios hold. */
    const struct sx_type_estimate *anchor = estimate->runs > 0 ? estimate : most_run(profile);
    double cpus = isnan(ranking->request->resources.cpus) ? scaling->cpus : point.cpus;
    double known_cpus = exact ? cpus : scaling->cpus;
    double time_s = sx_scaling_at(scaling, estimate->type_id, cpus).time_s;

    if (exact || !ranking->same_work)
        time_s = anchor->time.p50 *
                 (time_s / sx_scaling_at(scaling, anchor->type_id, known_cpus).time_s);
    move(&scaled.time, time_s / estimate->time.p50);
    scaled.time.p50 = time_s > 0 ? time_s : scaled.time.p50; /* so that equal times stay equal */
    move(&scaled.memory, pow(cpus / known_cpus, scaling->memory_exponent));
    if (estimate->runs == 0)
        scaled.log_se = point.log_se;
    return scaled;
}
