#include "advice/gpu_advice.h"

#include <string.h>

#include "common/array.h"
#include "common/units.h"

#define WRITE(text, ...) (snprintf(text, SX_MAX_GPU_ADVICE, __VA_ARGS__) > 0)
#define NAME(token) SX_MIN((token).length, 40), (token).text

/* A model of GPU, on all the node groups that the job could use if it asked for that model. */
struct gpu_model {
    struct sx_token name; /* Slurm's, or else the node type's */
    double size_bytes;    /* the smallest, or NaN if any is unknown */
    double cost;          /* of a run, the highest; or NaN */
    enum sx_gpu_fit fit;
    bool allowed; /* the job may get it as it is */
    bool in_time, measured;
};

enum {
    MAX_MODELS = 256 /* more are never suggested */
};

struct gpu_models {
    struct gpu_model items[MAX_MODELS];
    int count;
    bool priced;                    /* each has a cost */
    const struct gpu_model *choice; /* the cheapest that fits, or else the smallest; or NULL */
};

static bool has_gpus(const struct sx_ranking *ranking)
{
    return ranking->profile->gpu.usage.count > 0 &&
           (ranking->request->resources.gpus > 0 || ranking->request->partial);
}

bool sx_gpu_advice_rules_out(const struct sx_ranking *ranking, const struct sx_candidate *candidate)
{
    const struct sx_gpu_profile *gpu = &ranking->profile->gpu;

    return has_gpus(ranking) && !isnan(gpu->usage.peak_bytes) && !candidate->estimate.measured &&
           sx_gpu_profile_fit(gpu, candidate->group->gpu_bytes) != SX_GPU_FITS;
}

static bool same_name(struct sx_token one, struct sx_token other)
{
    return one.length == other.length && !memcmp(one.text, other.text, one.length);
}

static void add_group(struct gpu_models *models, const struct sx_candidate *candidate,
                      const struct sx_job_request *any_model)
{
    const struct sx_node_group *group = candidate->group;
    double cost =
        sx_node_group_hourly_price(group, any_model) * candidate->estimate.time.p50 / 3600;
    struct gpu_model *model = models->items;
    struct sx_token name;

    if (sx_node_type_gpu_model(&group->type, &name) != 1 || name.length == 0)
        name = sx_token_of(group->type.label);
    while (model < models->items + models->count && !same_name(model->name, name))
        model++;
    if (model == models->items + MAX_MODELS)
        return;
    if (model == models->items + models->count)
        models->items[models->count++] = (struct gpu_model){
            .name = name, .size_bytes = INFINITY, .in_time = true, .measured = true};
    if (!(group->gpu_bytes >= model->size_bytes) && !isnan(model->size_bytes))
        model->size_bytes = group->gpu_bytes > 0 ? group->gpu_bytes : NAN;
    if (!(cost <= model->cost) && !isnan(model->cost))
        model->cost = cost;
    model->allowed |= candidate->allowed;
    model->in_time &= candidate->in_time;
    model->measured &= candidate->estimate.measured;
}

static double expense_of(const struct gpu_models *models, const struct gpu_model *model)
{
    return models->priced ? model->cost : model->size_bytes;
}

/* Other arguments may need more memory, so only the very same work is known to fit anything. */
static void list_models(struct gpu_models *models, const struct sx_ranking *ranking)
{
    const struct sx_kind_profile *profile = ranking->profile;
    struct sx_job_request any_model = *ranking->request;
    bool sure = ranking->evidence == SX_MATCH_EXACT &&
                sx_kind_profile_repeats(profile, any_model.indexes) > 0;

    any_model.gpu_model = "";
    if (!(any_model.resources.gpus > 0))
        any_model.resources.gpus = profile->gpu.usage.count;
    models->count = 0;
    models->priced = true;
    models->choice = NULL;
    SX_EACH_CANDIDATE (at, ranking)
        if (at->group->reserved_nodes < at->group->nodes &&
            sx_node_group_nodes_for(at->group, &any_model) > 0)
            add_group(models, at, &any_model);
    for (int i = 0; i < models->count; i++)
        models->priced &= !isnan(models->items[i].cost);
    for (struct gpu_model *at = models->items; at < models->items + models->count; at++) {
        at->fit = sx_gpu_profile_fit(&profile->gpu, at->size_bytes);
        if (at->fit == SX_GPU_FITS && !sure)
            at->fit = SX_GPU_FIT_UNKNOWN;
        if (at->fit == SX_GPU_FITS && at->in_time && !any_model.restricted &&
            (!models->choice || expense_of(models, at) < expense_of(models, models->choice)))
            models->choice = at;
    }
}

static const char *subject_of(const struct sx_ranking *ranking)
{
    return ranking->evidence == SX_MATCH_EXACT ? "it" : "a similar job";
}

static bool describe_use(const struct sx_ranking *ranking, char text[SX_MAX_GPU_ADVICE])
{
    const struct sx_gpu_usage *gpu = &ranking->profile->gpu.usage;
    const char *subject = subject_of(ranking);

    if (ranking->request->resources.gpus > 0 && ranking->request->resources.gpus != gpu->count)
        return false;
    if (gpu->used == 0)
        return WRITE(text, "%s left its GPU%s idle", subject, gpu->count > 1 ? "s" : "");
    if (gpu->used < gpu->count && gpu->needed > gpu->used)
        return WRITE(text, "%s used %.0f of its %d GPUs, and kept data on %.0f", subject, gpu->used,
                     gpu->count, gpu->needed);
    if (gpu->used < gpu->count)
        return WRITE(text, "%s used only %.0f of its %d GPUs", subject, gpu->used, gpu->count);
    if (!(gpu->busy < SX_STARVED_GPU_SHARE))
        return false;
    /* Accounting cannot tell GPUs that are starved from some that are not used. */
    if (isnan(gpu->used) && gpu->count > 1)
        return WRITE(text, "%s kept its %d GPUs %.0f%% busy", subject, gpu->count, 100 * gpu->busy);
    return WRITE(text, "%s starved its GPU%s (%.0f%% busy)", subject, gpu->count > 1 ? "s" : "",
                 100 * gpu->busy);
}

/* Without prices, a job that takes any model gains nothing by naming the smallest. */
static bool would_save(const struct sx_ranking *ranking, const struct gpu_models *models,
                       const struct gpu_model *other)
{
    return other->allowed &&
           (models->priced || *ranking->request->gpu_model || ranking->request->partial) &&
           expense_of(models, other) > SX_SIGNIFICANT_RATIO * expense_of(models, models->choice);
}

/* It speaks if the job may get a model that is too small, or dearer than it needs. */
static bool describe_model(const struct sx_ranking *ranking, const struct gpu_models *models,
                           char text[SX_MAX_GPU_ADVICE])
{
    const struct gpu_model *choice = models->choice, *small = NULL;
    struct sx_shortstr peak = sx_units_bytes(ranking->profile->gpu.usage.peak_bytes);
    char warning[SX_MAX_GPU_ADVICE / 2] = "";
    bool saves = false, unknown = false;

    for (const struct gpu_model *at = models->items; at < models->items + models->count; at++) {
        if (at->allowed && at->fit == SX_GPU_TOO_SMALL && !at->measured &&
            !ranking->request->partial)
            small = at;
        saves |= choice && would_save(ranking, models, at);
        unknown |= isnan(at->size_bytes);
    }
    if (small)
        snprintf(warning, sizeof(warning), "%s took %s of GPU memory, which may not fit %.*s",
                 subject_of(ranking), peak.text, NAME(small->name));
    if (!choice || !(small || saves))
        return small && WRITE(text, "%s", warning);
    return WRITE(text, "%s%s%.*s is the %s GPU %s %s%s%s", warning, small ? "; " : "",
                 NAME(choice->name), models->priced ? "cheapest" : "smallest",
                 unknown ? "known to fit" : "that fits", small ? "it" : "its ",
                 small ? "" : peak.text, choice->measured ? "" : " (untried, so allow more time)");
}

bool sx_gpu_advice_message(const struct sx_ranking *ranking, char text[SX_MAX_GPU_ADVICE])
{
    char use[SX_MAX_GPU_ADVICE] = "", model[SX_MAX_GPU_ADVICE] = "";
    struct gpu_models models;

    if (!has_gpus(ranking))
        return false;
    list_models(&models, ranking);
    describe_use(ranking, use);
    describe_model(ranking, &models, model);
    return WRITE(text, "%.70s%s%.167s", use, *use && *model ? "; " : "", model);
}

static void write_name(json_object *out, const char *key, const struct gpu_model *model)
{
    char name[SX_MAX_TYPE_ID];

    if (model)
        snprintf(name, sizeof(name), "%.*s", model->name.length, model->name.text);
    sx_json_set_string(out, key, model ? name : NULL);
}

void sx_gpu_advice_write_json(const struct sx_ranking *ranking, json_object *object)
{
    char text[SX_MAX_GPU_ADVICE];
    struct gpu_models models;

    if (!has_gpus(ranking)) {
        sx_json_set_string(object, "gpu", NULL);
        return;
    }

    json_object *out = sx_gpu_usage_write_json(&ranking->profile->gpu.usage, object);
    json_object *list = sx_json_set_array(out, "models");

    list_models(&models, ranking);
    for (const struct gpu_model *at = models.items; at < models.items + models.count; at++) {
        json_object *item = sx_json_push_object(list);

        write_name(item, "model", at);
        sx_json_set_number(item, "mem_bytes", at->size_bytes);
        sx_json_set_number(item, "cost", at->cost);
        if (at->fit == SX_GPU_FIT_UNKNOWN)
            sx_json_set_string(item, "fits", NULL);
        else
            sx_json_set_bool(item, "fits", at->fit == SX_GPU_FITS);
    }
    write_name(out, "cheapest", models.choice);
    sx_json_set_bool(out, "priced", models.priced);
    sx_json_set_string(out, "use_advice", describe_use(ranking, text) ? text : NULL);
    sx_json_set_string(out, "model_advice", describe_model(ranking, &models, text) ? text : NULL);
}
