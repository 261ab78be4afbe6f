#include "nodes/type_config.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "proto/config.h"
#include "common/ini.h"
#include "common/units.h"

#define RANGE "[0-9]{1,9}(-[0-9]{1,9})?"
#define NODES "^([[:alnum:]_., -]|\\[" RANGE "(," RANGE ")*\\])+$"
#define DIGITS "0123456789"

/* A number is in 08-12 if it is written with two digits, and in 8-12 if it has no leading zero. */
static bool in_ranges(const char *ranges, const char *digits, int length)
{
    long number = 0;

    for (int i = 0; i < length; i++)
        number = 10 * number + digits[i] - '0';
    for (char *end; *ranges != ']'; ranges = end) {
        int width = (int)strspn(++ranges, DIGITS);
        long low = strtol(ranges, &end, 10), high = *end == '-' ? strtol(end + 1, &end, 10) : low;

        if (number >= low && number <= high &&
            (length == width || (length > width && *digits != '0')))
            return true;
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each bracket of one line */
static bool matches(const char *item, const char *node)
{
    for (; *item && !strchr(", [", *item); item++, node++)
        if (*item != *node)
            return false;
    if (*item != '[')
        return !*node;
    for (int length = 1; length < 10 && isdigit((unsigned char)node[length - 1]); length++)
        if (in_ranges(item, node, length) && matches(strchr(item, ']') + 1, node + length))
            return true;
    return false;
}

bool sx_type_config_lists(const char *list, const char *node)
{
    while (*(list += strspn(list, ", "))) {
        if (matches(list, node))
            return true;
        while (*list && !strchr(", ", *list))
            list = *list == '[' ? strchr(list, ']') : list + 1;
    }
    return false;
}

static bool is_list(const char *text)
{
    regex_t pattern;

    if (regcomp(&pattern, NODES, REG_EXTENDED | REG_NOSUB) != 0)
        return false;

    bool fits = regexec(&pattern, text, 0, NULL, 0) == 0;

    regfree(&pattern);
    return fits;
}

static const char *keep(struct sx_type_config *rules, const char *text)
{
    int number = sx_strtab_add(&rules->strings, text);

    return number < 0 ? NULL : rules->strings.text[number];
}

static int take(void *context, const struct sx_ini_entry *setting, struct sx_error *err)
{
    struct sx_type_config *rules = context;
    const char *priced = sx_config_subject(setting->key, "price");
    const char *typed = sx_config_subject(setting->key, "type");
    struct sx_type_rule rule = {.price = sx_units_parse_number(setting->value)}, *slot;

    if (!priced && !typed)
        return 0;
    if (priced && !(rule.price >= 0))
        return sx_fail(err, EINVAL, "%s takes a number such as 2.50, not '%s'", setting->key,
                       setting->value);
    if (priced && sx_type_config_price(rules, priced) >= 0)
        return sx_fail(err, EINVAL, "%s has a price already", priced);
    if (typed && !is_list(setting->value))
        return sx_fail(err, EINVAL, "%s takes nodes such as n[01-04],n9, not '%s'", setting->key,
                       setting->value);
    if (strpbrk(priced ? priced : typed, "|,"))
        return sx_fail(err, EINVAL, "'%s' must have one name, with no comma or bar", setting->key);
    if (!(rule.name = keep(rules, priced ? priced : typed)) ||
        (typed && !(rule.nodes = keep(rules, setting->value))) ||
        !(slot = SX_PUSH(rules->items, rules->count)))
        return sx_fail_memory(err);
    *slot = rule;
    return 0;
}

int sx_type_config_load(struct sx_type_config *rules, const char *path, struct sx_error *err)
{
    FILE *file = *path ? fopen(path, "re") : NULL;

    if (!file)
        return *path ? sx_fail(err, errno, "%s: %s", path, strerror(errno)) : 0;

    int rc = sx_ini_read(file, take, rules, err);

    fclose(file);
    return rc < 0 ? sx_fail(err, EINVAL, "%s: %s", path, err ? err->text : "") : 0;
}

void sx_type_config_clear(struct sx_type_config *rules)
{
    free(rules->items);
    sx_strtab_clear(&rules->strings);
    *rules = (struct sx_type_config){0};
}

const char *sx_type_config_type(const struct sx_type_config *rules, const char *node)
{
    for (int i = 0; i < rules->count; i++)
        if (rules->items[i].nodes && sx_type_config_lists(rules->items[i].nodes, node))
            return rules->items[i].name;
    return NULL;
}

int sx_type_config_price(const struct sx_type_config *rules, const char *names)
{
    for (int i = 0; i < rules->count; i++) {
        const char *name = rules->items[i].name;

        for (const char *at = names; !rules->items[i].nodes && *at; at += *at == ',') {
            size_t length = strcspn(at, ",");

            if (length == strlen(name) && !strncasecmp(at, name, length))
                return i;
            at += length;
        }
    }
    return -1;
}
