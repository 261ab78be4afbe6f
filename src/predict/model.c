#include "predict/model.h"

#include <math.h>

#include "common/array.h"
#include "common/names.h"
#include "common/table.h"
#include "predict/pace.h"

enum {
    MAX_SAMPLES = 4096,     /* of a kind */
    MAX_PLAIN_SAMPLES = 96, /* of a kind that is not run as an array */
    MAX_FITS = 4,           /* kept for a kind */
    WITNESSES = 512,        /* the most recently active kinds, which vouch for the types' speeds */
    SETTLED_SAMPLES = 8,
    POOLING_PASSES = 30,
};

/* Priors, as standard deviations of logarithms. */
#define BLIND_SPREAD 0.5 /* between the tasks of a kind with no history */
#define SIZED_SPREAD 0.25

static const struct sx_priors time_priors = {1, 0.5, 0.6, 0.2};
static const struct sx_priors memory_priors = {0.3, 0.4, 0.05, 0.05};

struct key {
    int64_t uid, kind;
};

/* A fit that was made for a variant, one of its runs, and tasks with or without a size. */
struct view {
    int64_t variant;
    uint32_t run;
    bool sized;
    struct sx_fit *fit;
    int samples;
    uint32_t only_run;   /* if all its samples are of one array */
    long learned, epoch; /* the kind's and the model's, when it was made */
};

struct kind {
    UT_hash_handle hh;
    struct key key;
    struct sx_sample *samples;
    int count;
    long learned;
    struct view views[MAX_FITS];
    int next_view;
    struct sx_evidence *evidence;
    int evidence_count;
    long testified; /* learned, when the evidence was taken */
};

struct sx_model {
    const struct sx_priors *priors;
    struct kind *kinds;
    struct kind *witnesses[WITNESSES]; /* the most recent first */
    int witness_count;
    bool unpooled;
    long epoch; /* rises when the beliefs in types have moved */
    struct sx_names type_names, node_names;
    struct sx_belief *types; /* by type: the effect on a kind that has not been there */
    double *at_epoch;        /* by type: that belief's mean when the epoch began */
    struct sx_pace *paces;   /* by node */
    int pace_count;
};

static struct sx_model *create(const struct sx_priors *priors)
{
    struct sx_model *model = calloc(1, sizeof(*model));

    if (model)
        model->priors = priors;
    return model;
}

struct sx_model *sx_model_create(void)
{
    return create(&time_priors);
}

struct sx_model *sx_model_create_for_memory(void)
{
    return create(&memory_priors);
}

static void free_kind(struct kind *kind)
{
    for (int i = 0; i < MAX_FITS; i++)
        sx_fit_destroy(kind->views[i].fit);
    free(kind->samples);
    free(kind->evidence);
    free(kind);
}

void sx_model_destroy(struct sx_model *model)
{
    if (!model)
        return;
    SX_TABLE_FREE(model->kinds, free_kind);
    sx_names_clear(&model->type_names);
    sx_names_clear(&model->node_names);
    free(model->types);
    free(model->at_epoch);
    free(model->paces);
    free(model);
}

static struct sx_belief type_belief(const struct sx_model *model, double mean, double precision)
{
    return (struct sx_belief){mean, 1 / (precision + 1 / pow(model->priors->type, 2)) +
                                        pow(model->priors->liking, 2)};
}

int sx_model_type(struct sx_model *model, const char *name)
{
    int type = sx_names_find(&model->type_names, name);
    int count = model->type_names.count, same = count;

    if (type >= 0)
        return type;
    if (!SX_PUSH(model->types, count) || !SX_PUSH(model->at_epoch, same))
        return -1;
    model->types[count - 1] = type_belief(model, 0, 0);
    return sx_names_add(&model->type_names, name);
}

static struct kind *find_kind(const struct sx_model *model, int64_t uid, int64_t key)
{
    struct key wanted = {uid, key};
    struct kind *kind;

    HASH_FIND(hh, model->kinds, &wanted, sizeof(wanted), kind);
    return kind;
}

/* Whether so little was learned since then that working it out again is not worth the time. */
static bool fresh_enough(const struct kind *kind, long learned)
{
    return kind->learned - learned <= kind->count / 64;
}

/* Keeps the samples that have a size, if there are any. */
static int keep_sized(struct sx_sample *samples, int count)
{
    int kept = 0;

    for (int i = 0; i < count; i++)
        if (!isnan(samples[i].log_size))
            samples[kept++] = samples[i];
    return kept > 0 ? kept : count;
}

/* Keeps the samples of the variant, if it has run before this run. */
static int keep_variant(struct sx_sample *samples, int count, int64_t variant, uint32_t run)
{
    bool seen = false;
    int kept = 0;

    for (int i = 0; i < count; i++)
        seen |= samples[i].variant == variant && (!run || samples[i].run != run);
    for (int i = 0; seen && i < count; i++)
        if (samples[i].variant == variant)
            samples[kept++] = samples[i];
    return seen ? kept : count;
}

/* A job that has run before exactly as it is now is judged by those runs alone. That keeps apart
 * two jobs that differ only in a number. A plain job with a size needs the others for its slope. */
static const struct view *view_of(struct sx_model *model, struct kind *kind, int64_t variant,
                                  uint32_t run, bool sized)
{
    struct view *view = kind->views;

    while (view < kind->views + MAX_FITS &&
           !(view->fit && view->variant == variant && view->run == run && view->sized == sized))
        view++;
    if (view == kind->views + MAX_FITS)
        view = &kind->views[kind->next_view++ % MAX_FITS];
    else if (fresh_enough(kind, view->learned) && view->epoch == model->epoch)
        return view;

    struct sx_sample *samples = SX_NEW(samples, kind->count);
    int count = kind->count;

    if (!samples)
        return NULL;
    memcpy(samples, kind->samples, count * sizeof(*samples));
    if (sized)
        count = keep_sized(samples, count);

    bool with_sizes = sized && !isnan(samples[0].log_size);

    if (variant && (!with_sizes || run))
        count = keep_variant(samples, count, variant, run);
    sx_fit_destroy(view->fit);
    *view = (struct view){
        variant,       run,
        sized,         sx_fit_create(samples, count, with_sizes, model->types, model->priors),
        count,         samples[0].run,
        kind->learned, model->epoch};
    for (int i = 0; i < count; i++)
        view->only_run = samples[i].run == view->only_run ? view->only_run : 0;
    free(samples);
    return view->fit ? view : NULL;
}

static void take_evidence(struct sx_model *model, struct kind *kind)
{
    const struct sx_sample *last = &kind->samples[kind->count - 1];
    const struct view *view =
        view_of(model, kind, last->variant, last->run, !isnan(last->log_size));
    int count;

    if (!view)
        return;

    const struct sx_evidence *evidence = sx_fit_evidence(view->fit, &count);

    free(kind->evidence);
    kind->evidence_count = SX_NEW(kind->evidence, count) ? count : 0;
    for (int i = 0; i < kind->evidence_count; i++)
        kind->evidence[i] = evidence[i];
    kind->testified = kind->learned;
}

/* Adds what one kind says of each type to sum[] and weight[], given the present beliefs. */
static void hear(const struct sx_model *model, const struct kind *kind, double *sum, double *weight)
{
    double level = 0, total = 0;

    for (int pass = 0; pass < 2 && kind->evidence_count > 1; pass++) {
        for (int i = 0; i < kind->evidence_count; i++) {
            const struct sx_evidence *said = &kind->evidence[i];
            double trust = 1 / (said->effect.variance + pow(model->priors->liking, 2));

            if (pass == 0) {
                level += trust * (said->effect.mean - model->types[said->type].mean);
                total += trust;
            } else {
                sum[said->type] += trust * (said->effect.mean - level / total);
                weight[said->type] += trust;
            }
        }
    }
}

/* Works out the types' speeds from all kinds that have run on more than one. */
static void pool(struct sx_model *model)
{
    int types = model->type_names.count;
    double *sum = model->unpooled ? SX_NEW(sum, 2 * (size_t)types) : NULL;
    bool moved = false;

    if (!sum)
        return;
    model->unpooled = false;
    for (int i = 0; i < model->witness_count; i++)
        if (!model->witnesses[i]->evidence ||
            !fresh_enough(model->witnesses[i], model->witnesses[i]->testified))
            take_evidence(model, model->witnesses[i]);
    for (int pass = 0; pass < POOLING_PASSES; pass++) {
        double *weight = sum + types;

        memset(sum, 0, 2 * (size_t)types * sizeof(*sum));
        for (int i = 0; i < model->witness_count; i++)
            hear(model, model->witnesses[i], sum, weight);
        for (int type = 0; type < types; type++)
            model->types[type] = type_belief(
                model, sum[type] / (weight[type] + 1 / pow(model->priors->type, 2)), weight[type]);
    }
    for (int type = 0; type < types; type++)
        moved |= fabs(model->types[type].mean - model->at_epoch[type]) > 0.01;
    for (int type = 0; moved && type < types; type++)
        model->at_epoch[type] = model->types[type].mean;
    model->epoch += moved;
    free(sum);
}

static struct sx_sample sample_of(const struct sx_subject *subject, int type)
{
    return (struct sx_sample){subject->variant, (uint32_t)subject->run, SX_MAX(subject->index, 0),
                              type, (float)log1p(subject->size)};
}

struct sx_estimate sx_model_estimate(struct sx_model *model, const struct sx_subject *subject,
                                     int type, const struct sx_fallback *fallback)
{
    struct sx_sample task = sample_of(subject, type);
    struct kind *kind = find_kind(model, subject->uid, subject->kind);
    bool sized = !isnan(task.log_size);

    pool(model);
    /* Imported runs are known only by their name. They stand in until the kind has enough of its
     * own. */
    struct kind *family = find_kind(model, subject->uid, subject->family);

    if (!kind || (family && kind->count < SX_MIN(family->count, task.run ? SETTLED_SAMPLES : 2)))
        kind = family;

    const struct view *view = kind ? view_of(model, kind, task.variant, task.run, sized) : NULL;
    double scale =
        sized && fallback && !isnan(fallback->size) ? task.log_size - log1p(fallback->size) : 0;

    if (!view)
        return (struct sx_estimate){
            {fallback ? log(fallback->value) + scale + model->types[type].mean : NAN,
             sized ? SIZED_SPREAD : BLIND_SPREAD, fallback ? fallback->doubt : NAN}};

    struct sx_estimate estimate = {
        sx_fit_guess(view->fit, &task, model->types[type]), view->samples,
        !task.run || view->only_run != task.run || view->samples >= SETTLED_SAMPLES};

    /* The history has no sizes, but this run's still rank its tasks. */
    if (sized && !sx_fit_is_sized(view->fit)) {
        task.index = -1;
        estimate.log = sx_fit_guess(view->fit, &task, model->types[type]);
        estimate.log.mean += scale;
        estimate.log.spread = fmin(estimate.log.spread, SIZED_SPREAD);
    }
    return estimate;
}

double sx_estimate_quantile(const struct sx_estimate *estimate, double probability)
{
    double z = 0;

    /* Newton's method, which from 0 never overshoots the normal's quantile. */
    for (int step = 0; step < 24; step++)
        z += (probability - erfc(-z * M_SQRT1_2) / 2) * sqrt(2 * M_PI) * exp(z * z / 2);
    return exp(estimate->log.mean + z * hypot(estimate->log.spread, estimate->log.doubt));
}

static void call_as_witness(struct sx_model *model, struct kind *kind)
{
    int at = 0;

    while (at < model->witness_count && model->witnesses[at] != kind)
        at++;
    if (at == model->witness_count && at < WITNESSES)
        model->witness_count++;
    for (at = SX_MIN(at, WITNESSES - 1); at > 0; at--)
        model->witnesses[at] = model->witnesses[at - 1];
    model->witnesses[0] = kind;
    model->unpooled = true;
}

static int remember(struct sx_model *model, const struct sx_subject *subject,
                    struct sx_sample sample)
{
    struct kind *kind = find_kind(model, subject->uid, subject->kind), *fresh = NULL;
    int most = sample.run ? MAX_SAMPLES : MAX_PLAIN_SAMPLES;

    if (!kind && !(kind = fresh = calloc(1, sizeof(*kind))))
        return -1;
    if (kind->count >= most) {
        int kept = most - most / 8;

        memmove(kind->samples, kind->samples + kind->count - kept, kept * sizeof(sample));
        kind->count = kept;
    }
    if (!SX_PUSH(kind->samples, kind->count)) {
        free(fresh);
        return -1;
    }
    kind->samples[kind->count - 1] = sample;
    kind->learned++;
    if (fresh) {
        fresh->key = (struct key){subject->uid, subject->kind};
        HASH_ADD(hh, model->kinds, key, sizeof(fresh->key), fresh);
        if (!SX_TABLE_ADDED(fresh)) {
            free_kind(fresh);
            return -1;
        }
    }
    call_as_witness(model, kind);
    return 0;
}

static struct sx_pace *pace_of(struct sx_model *model, const char *node)
{
    int number = sx_names_add(&model->node_names, node);

    while (number >= model->pace_count)
        if (!SX_PUSH(model->paces, model->pace_count))
            return NULL;
    return number < 0 ? NULL : &model->paces[number];
}

int sx_model_learn(struct sx_model *model, struct sx_lesson *lesson)
{
    struct sx_sample sample = sample_of(&lesson->subject, lesson->type);
    struct sx_pace *pace = lesson->node ? pace_of(model, lesson->node) : NULL;
    bool first_time = isnan(lesson->node_effect);
    double log_value = log(lesson->value);
    struct sx_estimate expected = {0};

    lesson->counted = 0;
    if (!lesson->subject.kind || !isfinite(log_value))
        return 0;
    if ((pace && first_time) || lesson->at_least)
        expected = sx_model_estimate(model, &lesson->subject, lesson->type, NULL);
    if (pace && !first_time) {
        sx_pace_set(pace, lesson->node_effect, lesson->when);
    } else if (pace && expected.settled && !lesson->at_least) {
        sx_pace_update(pace, log_value, expected.log, lesson->when);
    }
    if (first_time)
        lesson->node_effect = pace ? sx_pace_effect(pace, lesson->when) : 0;
    log_value -= lesson->node_effect;
    if (lesson->at_least) {
        /* A lower bound counts as the mean of what lay above it. */
        double spread = expected.samples
                            ? fmax(hypot(expected.log.spread, expected.log.doubt), SIZED_SPREAD)
                            : BLIND_SPREAD;
        double z = expected.samples ? (log_value - expected.log.mean) / spread : 0;

        if (z < -2)
            return 0;
        log_value +=
            spread * (z > 6 ? 1 / z : sqrt(2 / M_PI) * exp(-z * z / 2) / erfc(z * M_SQRT1_2) - z);
    }
    sample.log_value = (float)log_value;
    lesson->counted = lesson->at_least ? exp(log_value + lesson->node_effect) : lesson->value;
    return remember(model, &lesson->subject, sample);
}

void sx_model_forget(struct sx_model *model, int64_t uid, int64_t key, int keep)
{
    struct kind *kind = find_kind(model, uid, key);
    int kept = 0;

    if (!kind || kind->count <= keep)
        return;
    model->unpooled = true;
    if (keep > 0) {
        memmove(kind->samples, kind->samples + kind->count - keep, keep * sizeof(*kind->samples));
        kind->learned += kind->count;
        kind->count = keep;
        return;
    }
    for (int i = 0; i < model->witness_count; i++)
        if (model->witnesses[i] != kind)
            model->witnesses[kept++] = model->witnesses[i];
    model->witness_count = kept;
    HASH_DEL(model->kinds, kind);
    free_kind(kind);
}

void sx_model_blame(struct sx_model *model, const struct sx_subject *subject, const char *node,
                    double was, double effect, double now)
{
    struct kind *kind = find_kind(model, subject->uid, subject->kind);
    struct sx_pace *pace = pace_of(model, node);

    if (pace)
        sx_pace_set(pace, effect, now);
    for (int i = kind ? kind->count - 1 : -1; i >= 0; i--) {
        if (kind->samples[i].run == subject->run && kind->samples[i].index == subject->index) {
            kind->samples[i].log_value += (float)(was - effect);
            kind->learned += kind->count; /* so that every fit is made anew */
            call_as_witness(model, kind);
            return;
        }
    }
}

double sx_model_type_slowdown(struct sx_model *model, int type)
{
    pool(model);
    return model->types[type].variance < type_belief(model, 0, 0).variance
               ? exp(model->types[type].mean)
               : NAN;
}

double sx_model_node_slowdown(const struct sx_model *model, const char *node, double now)
{
    int number = sx_names_find(&model->node_names, node);

    return number < 0 || number >= model->pace_count
               ? 1
               : exp(sx_pace_effect(&model->paces[number], now));
}
