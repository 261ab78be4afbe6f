#include "predict/fit_cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "predict/contrast.h"
#include "predict/noop.h"
#include "predict/changepoint.h"

/* Of a kind's samples. With fewer that took any time, it has timed only Slurm. */
#define LEAST_TIMED 0.1

struct cached_fit {
    struct sx_changepoint_fit study;
    int samples;
    uint32_t only_run;
    bool contrasted; /* it was given the contrast's effects */
};

struct variant {
    int64_t variant;
    int count[2];              /* of its samples: all, and those with a size */
    uint32_t run[2];           /* the array that all of those are of, or 0 */
    struct cached_fit fits[2]; /* without sizes, and with */
};

struct sx_fit_cache {
    struct sx_sample *samples;
    int count, sized_count, timed_count;
    bool several_types, opaque;
    struct variant *variants; /* in order */
    int variant_count;
    struct cached_fit whole[2];
    struct sx_contrast *contrast;
    size_t bytes;
    long *fits;
};

static int by_variant(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

static struct variant *find_variant(const struct sx_fit_cache *views, int64_t variant)
{
    return sx_array_search(&variant, views->variants, views->variant_count,
                           sizeof(*views->variants), by_variant);
}

static int list_variants(struct sx_fit_cache *views)
{
    int64_t *keys = SX_NEW(keys, views->count);
    int count = 0;

    if (!keys)
        return -1;
    for (int i = 0; i < views->count; i++)
        keys[i] = views->samples[i].variant;
    sx_array_sort(keys, views->count, sizeof(*keys), by_variant);
    for (int i = 0; i < views->count; i++)
        if (count == 0 || keys[i] != keys[count - 1])
            keys[count++] = keys[i];
    views->variant_count = SX_NEW(views->variants, count) ? count : 0;
    for (int i = 0; i < views->variant_count; i++)
        views->variants[i].variant = keys[i];
    free(keys);
    return views->variants ? 0 : -1;
}

static void count_sample(struct sx_fit_cache *views, const struct sx_sample *sample,
                         const struct sx_fit_prior *setting)
{
    struct variant *variant = find_variant(views, sample->variant);
    bool has_size = !isnan(sample->log_size);

    for (int sized = 0; sized <= has_size; sized++)
        variant->run[sized] =
            variant->count[sized]++ == 0 || variant->run[sized] == sample->run ? sample->run : 0;
    views->sized_count += has_size;
    views->timed_count +=
        setting->priors->clock_error == 0 || sample->log_value >= log(setting->priors->instant);
    views->several_types |= sample->type != views->samples[0].type;
}

struct sx_fit_cache *sx_fit_cache_create(const struct sx_sample *samples, int count,
                                         const struct sx_fit_prior *setting, long *fits)
{
    struct sx_fit_cache *views = SX_NEW(views, 1);

    if (!views || !SX_NEW(views->samples, count))
        goto failed;
    memcpy(views->samples, samples, count * sizeof(*samples));
    if ((views->count = sx_noop_drop(views->samples, count, setting)) < 0 ||
        list_variants(views) < 0)
        goto failed;
    for (int i = 0; i < views->count; i++)
        count_sample(views, &views->samples[i], setting);
    views->opaque = setting->opaque;
    views->fits = fits;
    views->bytes =
        sizeof(*views) + count * sizeof(*samples) + views->variant_count * sizeof(struct variant);
    return views;
failed:
    sx_fit_cache_destroy(views);
    return NULL;
}

void sx_fit_cache_destroy(struct sx_fit_cache *views)
{
    if (!views)
        return;
    for (int sized = 0; sized < 2; sized++) {
        sx_fit_destroy(views->whole[sized].study.fit);
        for (int i = 0; i < views->variant_count; i++)
            sx_fit_destroy(views->variants[i].fits[sized].study.fit);
    }
    free(views->contrast);
    free(views->variants);
    free(views->samples);
    free(views);
}

size_t sx_fit_cache_bytes(const struct sx_fit_cache *views)
{
    return views->bytes;
}

int sx_fit_cache_count_variant(const struct sx_fit_cache *views, int64_t variant)
{
    const struct variant *found = find_variant(views, variant);

    return found ? found->count[0] : 0;
}

int sx_fit_cache_count_array(const struct sx_fit_cache *views, uint32_t run)
{
    int count = 0;

    for (int i = 0; i < views->count; i++)
        count += views->samples[i].run == run;
    return count;
}

/* The samples of one variant or, with NULL, of all. The caller frees them. NULL means ENOMEM. */
static struct sx_sample *select_samples(const struct sx_fit_cache *views,
                                        const struct variant *only, bool sized, int *count)
{
    struct sx_sample *samples = SX_NEW(samples, only ? only->count[0] : views->count);

    *count = 0;
    for (const struct sx_sample *at = views->samples; samples && at < views->samples + views->count;
         at++)
        if ((!only || at->variant == only->variant) && !(sized && isnan(at->log_size)))
            samples[(*count)++] = *at;
    return samples;
}

static bool needs_contrast(const struct sx_fit_cache *views)
{
    return (views->variant_count > 1 || views->opaque) && views->several_types;
}

static const struct sx_contrast *contrast_of(struct sx_fit_cache *views,
                                             struct sx_fit_prior setting)
{
    if (views->contrast)
        return views->contrast;
    setting.opaque = views->opaque;
    setting.sized = 2 * views->sized_count >= views->count;

    int count;
    struct sx_sample *samples = select_samples(views, NULL, setting.sized, &count);

    if (samples && SX_NEW(views->contrast, 1) &&
        sx_contrast_fit(views->contrast, samples, count, &setting) == 0) {
        views->bytes += sizeof(*views->contrast);
        ++*views->fits;
    } else {
        free(views->contrast);
        views->contrast = NULL;
    }
    free(samples);
    return views->contrast;
}

static struct sx_normal effect_of(const struct sx_contrast *contrast, int type,
                                  const struct sx_fit_prior *setting)
{
    for (int i = 0; i < contrast->type_count; i++)
        if (contrast->effects[i].type == type)
            return contrast->effects[i].effect;
    return setting->types[type];
}

static int make_fit(struct sx_fit_cache *views, struct cached_fit *cached,
                    const struct variant *only, struct sx_fit_prior setting)
{
    cached->contrasted = (!only || views->opaque) && needs_contrast(views);
    if (cached->contrasted && !contrast_of(views, setting))
        return -1;

    struct sx_sample *samples = select_samples(views, only, setting.sized, &cached->samples);
    struct sx_normal *types = cached->contrasted ? SX_NEW(types, setting.type_count) : NULL;

    if (samples && (types || !cached->contrasted)) {
        for (int type = 0; types && type < setting.type_count; type++)
            types[type] = effect_of(views->contrast, type, &setting);
        setting.types = types ? types : setting.types;
        setting.types_fixed = cached->contrasted;
        cached->only_run = samples[0].run;
        for (int i = 0; i < cached->samples; i++)
            cached->only_run = samples[i].run == cached->only_run ? cached->only_run : 0;
        cached->study = sx_changepoint_fit(samples, cached->samples, &setting);
    }
    free(samples);
    free(types);
    if (!cached->study.fit)
        return -1;
    views->bytes += sx_fit_bytes(cached->study.fit);
    ++*views->fits;
    return 0;
}

/* A job that has run before exactly as it is now is judged by those runs alone. That keeps apart
 * two jobs that differ only in a number. A plain job with a size needs the others for its slope. */
int sx_fit_cache_get(struct sx_fit_cache *views, const struct sx_sample *task,
                     struct sx_fit_prior setting, struct sx_cached_fit *view)
{
    bool sized = setting.sized = !isnan(task->log_size) && views->sized_count > 0;
    struct variant *own = find_variant(views, task->variant);
    bool alone = own && task->variant && views->variant_count > 1 && own->count[sized] > 0 &&
                 (task->run ? own->run[sized] != task->run : !sized);
    struct cached_fit *cached = alone ? &own->fits[sized] : &views->whole[sized];

    if (!cached->study.fit && make_fit(views, cached, alone ? own : NULL, setting) < 0)
        return -1;
    *view =
        (struct sx_cached_fit){cached->study.fit,
                               cached->contrasted ? effect_of(views->contrast, task->type, &setting)
                                                  : setting.types[task->type],
                               cached->study.doubt,
                               cached->samples,
                               own ? own->count[sized] : 0,
                               cached->only_run};
    return 0;
}

const struct sx_effect_estimate *
sx_fit_cache_effect_estimates(struct sx_fit_cache *views, struct sx_fit_prior setting, int *count)
{
    static const struct sx_effect_estimate none;
    struct sx_cached_fit view;

    *count = 0;
    if (!views->several_types || views->timed_count < LEAST_TIMED * views->count)
        return &none;
    if (!needs_contrast(views))
        return sx_fit_cache_get(views, &views->samples[views->count - 1], setting, &view) < 0
                   ? NULL
                   : sx_fit_effect_estimates(view.fit, count);
    if (!contrast_of(views, setting))
        return NULL;
    *count = views->contrast->evidence_count;
    return views->contrast->evidence;
}
