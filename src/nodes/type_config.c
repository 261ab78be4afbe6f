#include "nodes/type_config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hostlist.h"
#include "common/token.h"
#include "common/units.h"

enum {
    MAX_GPU_GIB = 2000 /* so that a figure in MiB is refused */
};

static int add_rule(struct sx_type_config *config, struct sx_type_rule rule, struct sx_error *err)
{
    struct sx_type_rule *slot;

    if (strpbrk(rule.name, "|,"))
        return sx_fail(err, EINVAL, "'%s.%s' must have one name, with no comma or bar",
                       rule.nodes ? "type" : "price", rule.name);
    if (!(rule.name = sx_strtab_intern(&config->strings, rule.name)) ||
        (rule.nodes && !(rule.nodes = sx_strtab_intern(&config->strings, rule.nodes))) ||
        !(slot = SX_PUSH(config->rules, config->count)))
        return sx_fail_memory(err);
    *slot = rule;
    return 0;
}

int sx_type_config_add_price(struct sx_type_config *config, const char *name, const char *value,
                             struct sx_error *err)
{
    double price = sx_units_parse_number(value);

    if (!(price >= 0))
        return sx_fail(err, EINVAL, "price.%s takes a number such as 2.50, not '%s'", name, value);
    if (sx_type_config_price_of(config, name))
        return sx_fail(err, EINVAL, "%s has a price already", name);
    return add_rule(config, (struct sx_type_rule){.name = name, .price = price}, err);
}

int sx_type_config_add_type(struct sx_type_config *config, const char *name, const char *value,
                            struct sx_error *err)
{
    if (!sx_hostlist_is_valid(value))
        return sx_fail(err, EINVAL, "type.%s takes nodes such as n[01-04],n9, not '%s'", name,
                       value);
    return add_rule(config, (struct sx_type_rule){.name = name, .nodes = value}, err);
}

int sx_type_config_add_gpu_memory(struct sx_type_config *config, const char *name,
                                  const char *value, struct sx_error *err)
{
    struct sx_gpu_rule rule = {.bytes = SX_GIBIBYTE * sx_units_parse_number(value)}, *slot;

    if (!(rule.bytes > 0 && rule.bytes <= MAX_GPU_GIB * SX_GIBIBYTE))
        return sx_fail(err, EINVAL,
                       "gpu_memory.%s takes a number of GiB up to %d, such as 80, not '%s'", name,
                       MAX_GPU_GIB, value);
    if (!isnan(sx_type_config_gpu_bytes(config, sx_token_of(name))))
        return sx_fail(err, EINVAL, "%s has its GPU memory already", name);
    if (!(rule.name = sx_strtab_intern(&config->strings, name)) ||
        !(slot = SX_PUSH(config->gpus, config->gpu_count)))
        return sx_fail_memory(err);
    *slot = rule;
    return 0;
}

void sx_type_config_clear(struct sx_type_config *config)
{
    free(config->gpus);
    free(config->rules);
    sx_strtab_clear(&config->strings);
    *config = (struct sx_type_config){0};
}

const char *sx_type_config_type_of(const struct sx_type_config *config, const char *node)
{
    for (int i = 0; i < config->count; i++)
        if (config->rules[i].nodes && sx_hostlist_contains(config->rules[i].nodes, node))
            return config->rules[i].name;
    return NULL;
}

const struct sx_type_rule *sx_type_config_price_of(const struct sx_type_config *config,
                                                   const char *names)
{
    for (int i = 0; i < config->count; i++) {
        const struct sx_type_rule *rule = &config->rules[i];
        const char *list = names;

        for (struct sx_token name; !rule->nodes && sx_token_next(&list, ",", &name);)
            if (!strncasecmp(name.text, rule->name, name.length) && !rule->name[name.length])
                return rule;
    }
    return NULL;
}

double sx_type_config_gpu_bytes(const struct sx_type_config *config, struct sx_token name)
{
    for (int i = 0; i < config->gpu_count; i++)
        if (!strncasecmp(name.text, config->gpus[i].name, name.length) &&
            !config->gpus[i].name[name.length])
            return config->gpus[i].bytes;
    return NAN;
}
