#include "predict/model.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/strtab.h"
#include "predict/kind_history.h"
#include "predict/node_effect.h"
#include "predict/type_effects.h"

enum {
    SETTLED_SAMPLES = 8
};

/* Priors, as standard deviations of logarithms. */
#define BLIND_SPREAD 0.5 /* between the tasks of a kind with no history */
#define SIZED_SPREAD 0.25

#define QUICKEST_NODE 3.0 /* times as quick as its type */
#define MOST_NOOPS 0.25   /* the share of an array's tasks up to which the median one did work */

/* Slurm gives starts in whole seconds. */
static const struct sx_hyperparams time_priors = {1, 0.5, 0.6, 0.15, 1.5, 0.3};
static const struct sx_hyperparams exact_time_priors = {1, 0.5, 0.6, 0.15, 1.5, 0};
static const struct sx_hyperparams memory_priors = {0.3, 0.4, 0.1, 0.05};

struct sx_model {
    struct sx_kind_histories kinds;
    struct sx_type_effects pool;
    struct sx_strtab type_names, node_names;
    struct sx_node_effect *paces; /* by node */
    int pace_count;
};

static struct sx_model *create(const struct sx_hyperparams *priors)
{
    struct sx_model *model = calloc(1, sizeof(*model));

    if (model)
        model->pool.priors = priors;
    return model;
}

struct sx_model *sx_model_create(void)
{
    return create(&time_priors);
}

struct sx_model *sx_model_create_for_exact_times(void)
{
    return create(&exact_time_priors);
}

struct sx_model *sx_model_create_for_memory(void)
{
    return create(&memory_priors);
}

void sx_model_destroy(struct sx_model *model)
{
    if (!model)
        return;
    sx_type_effects_clear(&model->pool);
    sx_kind_histories_clear(&model->kinds);
    sx_strtab_clear(&model->type_names);
    sx_strtab_clear(&model->node_names);
    free(model->paces);
    free(model);
}

int sx_model_type(struct sx_model *model, const char *name)
{
    int type = sx_strtab_add(&model->type_names, name);

    return type < 0 || sx_type_effects_reserve(&model->pool, type) < 0 ? -1 : type;
}

static struct sx_sample sample_of(const struct sx_features *subject, int type)
{
    return (struct sx_sample){subject->exact_hash, (uint32_t)subject->array_id,
                              SX_MAX(subject->index, 0), type, (float)log1p(subject->input_bytes)};
}

/* Imported runs are known only by their name. They stand in while the kind has few runs of its own,
 * unless those are the later word. */
static struct sx_kind_history *track_for(const struct sx_model *model,
                                         const struct sx_features *subject)
{
    struct sx_kind_history *kind =
        sx_kind_histories_find(&model->kinds, subject->uid, subject->kind);
    struct sx_kind_history *family =
        sx_kind_histories_find(&model->kinds, subject->uid, subject->name_hash);

    if (!kind || !family)
        return kind ? kind : family;
    if (kind->count >= SX_MIN(family->count, subject->array_id ? SETTLED_SAMPLES : 2))
        return kind;

    const struct sx_sample *own = &kind->samples[kind->count - 1];
    bool under_way = subject->array_id && kind->samples[0].run == subject->array_id;

    return under_way || own->ended <= family->samples[family->count - 1].ended ||
                   own->log_value < log(model->pool.priors->instant)
               ? family
               : kind;
}

struct sx_estimate sx_model_estimate(struct sx_model *model, const struct sx_features *subject,
                                     int type, const struct sx_fallback *fallback)
{
    struct sx_sample task = sample_of(subject, type);
    struct sx_kind_history *kind = track_for(model, subject);
    bool sized = !isnan(task.log_size);

    sx_type_effects_update(&model->pool, &model->kinds);

    struct sx_fit_prior setting = sx_type_effects_prior(&model->pool, subject->uid);
    struct sx_fit_cache *views = kind ? sx_kind_histories_fits(&model->kinds, kind, task.variant,
                                                               &setting, model->pool.epoch)
                                      : NULL;
    struct sx_cached_fit view;
    double scale = sized && fallback && !isnan(fallback->input_bytes)
                       ? task.log_size - log1p(fallback->input_bytes)
                       : 0;

    if (!views || sx_fit_cache_get(views, &task, setting, &view) < 0)
        return (struct sx_estimate){
            {fallback ? log(fallback->value) + scale + setting.types[type].mean : NAN,
             sized ? SIZED_SPREAD : BLIND_SPREAD, fallback ? fallback->log_sd : NAN}};

    struct sx_estimate estimate = {
        sx_fit_predict(view.fit, &task, view.type), view.samples,
        !task.run || view.only_run != task.run || view.samples >= SETTLED_SAMPLES,
        (task.run || !kind->opaque) &&
            (view.same_variant == view.samples || view.same_variant >= SETTLED_SAMPLES)};

    /* The history has no sizes, but this run's still rank its tasks. */
    if (sized && (fallback || task.run) && !sx_fit_uses_size(view.fit)) {
        task.index = -1;
        estimate.log = sx_fit_predict(view.fit, &task, view.type);
        estimate.log.mean += scale;
        estimate.log.residual_sd = fmin(estimate.log.residual_sd, SIZED_SPREAD);
    }
    estimate.log.mean_se = hypot(estimate.log.mean_se, view.doubt);
    return estimate;
}

double sx_estimate_quantile(const struct sx_estimate *estimate, double probability)
{
    double z = 0;

    /* Newton's method, which from 0 never overshoots the normal's quantile. */
    for (int step = 0; step < 24; step++)
        z += (probability - erfc(-z * M_SQRT1_2) / 2) * sqrt(2 * M_PI) * exp(z * z / 2);
    return exp(estimate->log.mean + z * hypot(estimate->log.residual_sd, estimate->log.mean_se));
}

static struct sx_node_effect *pace_of(struct sx_model *model, const char *node)
{
    int number = sx_strtab_add(&model->node_names, node);

    while (number >= model->pace_count)
        if (!SX_PUSH(model->paces, model->pace_count))
            return NULL;
    return number < 0 ? NULL : &model->paces[number];
}

/* A run tells of its node only against the same work, and only as far as a node can explain it. */
static void update_pace(const struct sx_model *model, struct sx_node_effect *pace,
                        const struct sx_observation *lesson, struct sx_estimate expected)
{
    double usual = exp(expected.log.mean);

    if (!expected.enough_samples || !expected.same_work || usual < model->pool.priors->instant ||
        lesson->value < usual / QUICKEST_NODE || lesson->value > usual * SX_NOOP_FACTOR)
        return;
    expected.log.residual_sd =
        hypot(expected.log.residual_sd, model->pool.priors->clock_error / usual);
    sx_node_effect_update(pace, log(lesson->value), expected.log, lesson->end_time);
}

int sx_model_observe(struct sx_model *model, struct sx_observation *lesson)
{
    struct sx_sample sample = sample_of(&lesson->features, lesson->type);
    struct sx_node_effect *pace = lesson->node ? pace_of(model, lesson->node) : NULL;
    bool first_time = isnan(lesson->node_effect);
    double log_value = log(lesson->value);
    struct sx_estimate expected = {0};

    lesson->imputed = 0;
    if (!lesson->features.kind || !isfinite(log_value))
        return 0;
    if ((pace && first_time) || lesson->censored)
        expected = sx_model_estimate(model, &lesson->features, lesson->type, NULL);
    if (pace && !first_time) {
        sx_node_effect_set(pace, lesson->node_effect, lesson->end_time);
    } else if (pace && !lesson->censored) {
        update_pace(model, pace, lesson, expected);
    }
    if (first_time)
        lesson->node_effect = pace ? sx_node_effect_at(pace, lesson->end_time) : 0;
    log_value -= lesson->node_effect;
    if (lesson->censored) {
        /* A lower bound counts as the mean of what lay above it. */
        double spread =
            expected.samples
                ? fmax(hypot(expected.log.residual_sd, expected.log.mean_se), SIZED_SPREAD)
                : BLIND_SPREAD;
        double z = expected.samples ? (log_value - expected.log.mean) / spread : 0;

        if (z < -2)
            return 0;
        log_value +=
            spread * (z > 6 ? 1 / z : sqrt(2 / M_PI) * exp(-z * z / 2) / erfc(z * M_SQRT1_2) - z);
    }
    sample.log_value = (float)log_value;
    sample.ended = (uint32_t)fmin(fmax(lesson->end_time, 0), UINT32_MAX);
    lesson->imputed = lesson->censored ? exp(log_value + lesson->node_effect) : lesson->value;

    struct sx_kind_history *kind =
        sx_kind_histories_add(&model->kinds, lesson->features.uid, lesson->features.kind, sample);

    if (!kind)
        return -1;
    kind->opaque = lesson->features.kind == lesson->features.name_hash;
    sx_type_effects_kind_changed(&model->pool, kind);
    return 0;
}

void sx_model_forget(struct sx_model *model, int64_t uid, int64_t key, int keep)
{
    struct sx_kind_history *kind = sx_kind_histories_find(&model->kinds, uid, key);

    if (!kind || kind->count <= keep)
        return;
    if (keep > 0) {
        sx_kind_history_trim(kind, keep);
        sx_type_effects_kind_changed(&model->pool, kind);
    } else {
        sx_type_effects_remove_kind(&model->pool, kind);
        sx_kind_histories_remove(&model->kinds, kind);
    }
}

int sx_model_set_user_prior(struct sx_model *model, int64_t uid, int type, double log_slowdown)
{
    return sx_type_effects_set_user_prior(&model->pool, uid, type, log_slowdown);
}

bool sx_model_can_compare_nodes(struct sx_model *model, const struct sx_features *array,
                                double usual, double factor)
{
    struct sx_kind_history *kind = sx_kind_histories_find(&model->kinds, array->uid, array->kind);
    int tasks = 0;

    if (usual < model->pool.priors->instant || factor > SX_NOOP_FACTOR)
        return false;
    if (!kind)
        return true;
    for (int i = 0; i < kind->count; i++)
        tasks += kind->samples[i].run == array->array_id;

    struct sx_fit_prior setting = sx_type_effects_prior(&model->pool, array->uid);
    struct sx_fit_cache *views =
        sx_kind_histories_fits(&model->kinds, kind, array->exact_hash, &setting, model->pool.epoch);

    return views &&
           sx_fit_cache_count_array(views, (uint32_t)array->array_id) >= (1 - MOST_NOOPS) * tasks;
}

void sx_model_reassign_node_effect(struct sx_model *model, const struct sx_features *subject,
                                   const char *node, double was, double effect, double now)
{
    struct sx_kind_history *kind =
        sx_kind_histories_find(&model->kinds, subject->uid, subject->kind);
    struct sx_node_effect *pace = pace_of(model, node);

    if (pace)
        sx_node_effect_set(pace, effect, now);
    for (int i = kind ? kind->count - 1 : -1; i >= 0; i--) {
        if (kind->samples[i].run == subject->array_id && kind->samples[i].index == subject->index) {
            kind->samples[i].log_value += (float)(was - effect);
            kind->learned += kind->count; /* so that every fit is made anew */
            sx_type_effects_kind_changed(&model->pool, kind);
            return;
        }
    }
}

double sx_model_type_slowdown(struct sx_model *model, int type)
{
    sx_type_effects_update(&model->pool, &model->kinds);
    return sx_type_effects_has_data(&model->pool, type) ? exp(model->pool.types[type].mean) : NAN;
}

double sx_model_node_slowdown(const struct sx_model *model, const char *node, double now)
{
    int number = sx_strtab_find(&model->node_names, node);

    return number < 0 || number >= model->pace_count
               ? 1
               : exp(sx_node_effect_at(&model->paces[number], now));
}

long sx_model_fit_count(const struct sx_model *model)
{
    return model->kinds.fits;
}
