#include "nodes/hardware.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

/* Like machines report a few percent more or less, and the next size of memory is a third more. */
#define MAX_MEMORY_RATIO 1.1

/* As in rack12, rackB, row_3, ibsw-a1, owner:smith, r07 and r1c2. r640 is a model of server. */
#define PLACES                                                                                     \
    "^((rack|row|chassis|enclosure|cab|cabinet|switch|sw|ibsw|ibswitch|leaf|spine|pod|island|"     \
    "room|hall|building|pdu|loc|location|owner)([-_:.=].*|[a-z]?[0-9].*|[a-z])?|"                  \
    "r[0-9]{1,2}([cnu][0-9]+)*)$"

struct token_list {
    struct sx_token items[SX_MAX_TYPE_ID / 2];
    int count;
};

void sx_hardware_catalog_clear(struct sx_hardware_catalog *catalog)
{
    if (catalog->places)
        regfree(catalog->places);
    free(catalog->places);
    free(catalog->items);
    free(catalog->descriptions);
    sx_strtab_clear(&catalog->slurm_ids);
    sx_strtab_clear(&catalog->strings);
}

static int compile_places(struct sx_hardware_catalog *catalog)
{
    if (catalog->places ||
        (SX_NEW(catalog->places, 1) &&
         !regcomp(catalog->places, PLACES, REG_EXTENDED | REG_ICASE | REG_NOSUB)))
        return 0;
    free(catalog->places);
    catalog->places = NULL;
    return -1;
}

static bool is_hardware(const struct sx_hardware_catalog *catalog, struct sx_token feature)
{
    const char *patterns = catalog->ignored ? catalog->ignored : "";
    char name[SX_MAX_TYPE_ID], pattern[SX_MAX_TYPE_ID];

    snprintf(name, sizeof(name), "%.*s", feature.length, feature.text);
    for (struct sx_token token; sx_token_next(&patterns, ", \t", &token);) {
        snprintf(pattern, sizeof(pattern), "%.*s", token.length, token.text);
        if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return false;
    }
    return regexec(catalog->places, name, 0, NULL, 0) != 0;
}

static int by_text(const void *left, const void *right)
{
    const struct sx_token *a = left, *b = right;
    int order = memcmp(a->text, b->text, SX_MIN(a->length, b->length));

    return order ? order : a->length - b->length;
}

/* NULL means ENOMEM. */
static const char *join(struct token_list *list, bool sorted, struct sx_strtab *strings)
{
    char text[SX_MAX_TYPE_ID] = "";

    if (sorted)
        sx_array_sort(list->items, list->count, sizeof(*list->items), by_text);
    for (int i = 0; i < list->count; i++)
        sx_token_append(text, sizeof(text), ",", list->items[i]);
    return sx_strtab_intern(strings, text);
}

/* Without their sockets, as in (S:0-1). */
static const char *gpus_in(const char *gres, struct sx_strtab *strings)
{
    struct token_list gpus = {0};

    for (struct sx_token item;
         gpus.count < SX_COUNT(gpus.items) && sx_token_next(&gres, ",(", &item);)
        if (!strncmp(item.text, "gpu:", 4))
            gpus.items[gpus.count++] = item;
    return join(&gpus, true, strings);
}

/* Sets the features of both, and the hardware's id. Returns 0, or -1 (ENOMEM). */
static int select_fields(struct sx_hardware_catalog *catalog, struct sx_description *description,
                         struct sx_hardware *hardware)
{
    const char *features = description->type.features;
    struct token_list kept = {0};
    char id[SX_MAX_TYPE_ID];

    if (compile_places(catalog) < 0)
        return -1;
    for (struct sx_token feature;
         kept.count < SX_COUNT(kept.items) && sx_token_next(&features, ",", &feature);)
        if (is_hardware(catalog, feature))
            kept.items[kept.count++] = feature;
    if (!(description->features = join(&kept, false, &catalog->strings)) ||
        !(hardware->features = join(&kept, true, &catalog->strings)) ||
        !(hardware->gpus = gpus_in(description->type.gres, &catalog->strings)))
        return -1;
    sx_node_type_format_id(&(struct sx_node_type){.features = hardware->features,
                                                  .cpus = hardware->cpus,
                                                  .memory_mib = hardware->memory_mib,
                                                  .gres = hardware->gpus,
                                                  .partitions = ""},
                           id);
    return (hardware->id = sx_strtab_intern(&catalog->strings, id)) ? 0 : -1;
}

static int find_or_add(struct sx_hardware_catalog *catalog, const struct sx_hardware *hardware)
{
    struct sx_hardware *added;

    for (int i = 0; hardware->cpus > 0 && i < catalog->count; i++)
        if (catalog->items[i].features == hardware->features &&
            sx_hardware_same_size(&catalog->items[i], hardware))
            return i;
    if (!(added = SX_PUSH(catalog->items, catalog->count)))
        return -1;
    *added = *hardware;
    return catalog->count - 1;
}

int sx_hardware_catalog_describe(struct sx_hardware_catalog *catalog, const char *slurm_id)
{
    int number = sx_strtab_find(&catalog->slurm_ids, slurm_id);
    struct sx_description description, *added;

    if (number >= 0 || sx_node_type_parse(&description.type, slurm_id, &catalog->strings) < 0)
        return number;

    struct sx_hardware hardware = {.id = description.type.id,
                                   .features = description.type.features,
                                   .gpus = description.type.gres,
                                   .cpus = SX_MAX(description.type.cpus, 0),
                                   .memory_mib = description.type.memory_mib};

    description.features = hardware.features;
    if ((hardware.cpus > 0 && select_fields(catalog, &description, &hardware) < 0) ||
        (description.hardware = find_or_add(catalog, &hardware)) < 0 ||
        !(added = SX_PUSH(catalog->descriptions, catalog->description_count)))
        return -1;
    *added = description;
    number = sx_strtab_add(&catalog->slurm_ids, slurm_id);
    catalog->description_count = catalog->slurm_ids.count;
    return number;
}

static bool same_memory(const struct sx_hardware *one, const struct sx_hardware *other)
{
    return (double)SX_MAX(one->memory_mib, other->memory_mib) <=
           MAX_MEMORY_RATIO * (double)SX_MIN(one->memory_mib, other->memory_mib);
}

bool sx_hardware_same_size(const struct sx_hardware *one, const struct sx_hardware *other)
{
    return one->cpus == other->cpus && one->gpus == other->gpus && same_memory(one, other);
}

bool sx_hardware_features_nest(const struct sx_hardware *one, const struct sx_hardware *other)
{
    return sx_token_all_in(one->features, ",", other->features) ||
           sx_token_all_in(other->features, ",", one->features);
}

/* An admin may add a model to gpu:2, or list GPUs that were there all along. */
static bool same_gpu_model(const struct sx_hardware *one, const struct sx_hardware *other)
{
    struct sx_token model = {0}, other_model = {0};

    sx_node_type_gpu_model(&(struct sx_node_type){.gres = one->gpus}, &model);
    sx_node_type_gpu_model(&(struct sx_node_type){.gres = other->gpus}, &other_model);
    return !model.length || !other_model.length || !by_text(&model, &other_model);
}

/* Features may be renamed, and memory may be added. Both at once are a new machine. */
bool sx_hardware_may_be_same(const struct sx_hardware *before, const struct sx_hardware *after)
{
    return before->cpus == 0 ||
           (before->cpus == after->cpus && same_gpu_model(before, after) &&
            (same_memory(before, after) || sx_hardware_features_nest(before, after)));
}
