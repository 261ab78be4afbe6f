#include "sextant/counsel_partitions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/error.h"
#include "common/spawn.h"
#include "common/units.h"

#define MEBIBYTE 1048576.0

/* The value of a key in one of scontrol's lines; empty if it is absent. */
static struct sx_label value_of(const char *line, const char *key)
{
    struct sx_label value = {""};
    size_t length = strlen(key);

    for (struct sx_item item; sx_item_next(&line, " \n", &item);)
        if (!strncmp(item.text, key, length) && item.text[length] == '=')
            snprintf(value.text, sizeof(value.text), "%.*s", item.length - (int)length - 1,
                     item.text + length + 1);
    return value;
}

static bool says(const char *line, const char *key, const char *value)
{
    return !strcmp(value_of(line, key).text, value);
}

static double bytes_of(const char *line, const char *key)
{
    double megabytes = sx_units_parse_number(value_of(line, key).text);

    return megabytes > 0 ? megabytes * MEBIBYTE : NAN;
}

static bool is_open_to_all(const char *line)
{
    return says(line, "State", "UP") && says(line, "AllowGroups", "ALL") &&
           says(line, "AllowAccounts", "ALL") && says(line, "AllowQos", "ALL");
}

static void take_defaults(struct sx_wish *wish, const char *line, bool has_time, bool has_memory)
{
    double time = sx_units_parse_time(value_of(line, "DefaultTime").text);
    double cpus = ceil((double)wish->cpus / SX_MAX(wish->nodes, 1));

    if (!has_time)
        wish->limit = isnan(time) ? sx_units_parse_time(value_of(line, "MaxTime").text) : time;
    if (!has_memory && wish->gpus == 0) /* DefMemPerGPU may hold otherwise */
        wish->memory = fmax(bytes_of(line, "DefMemPerNode"), cpus * bytes_of(line, "DefMemPerCPU"));
}

void sx_counsel_add_partitions(struct sx_wish *wish, bool has_time, bool has_memory, char *buffer,
                               size_t size)
{
    static const char *const command[] = {"scontrol", "--all",     "--oneliner",
                                          "show",     "partition", NULL};
    struct sx_child child;
    struct sx_error err;
    bool started = sx_child_start(&child, command, &err) == 0, found = false;
    FILE *out = started ? fdopen(child.output, "r") : NULL;
    char *line = NULL;

    for (size_t room = 0; out && getline(&line, &room, out) > 0;) {
        const char *name = line + strcspn(line, "="), *wanted = wish->partitions;
        struct sx_item item, first;

        if (!sx_item_next(&name, "= \n", &item))
            continue;
        if (!*wanted && says(line, "Default", "YES")) {
            snprintf(buffer, size, "%.*s", item.length, item.text);
            wanted = wish->partitions = buffer;
        }
        if (!sx_item_is_in(item, wanted))
            continue;
        found = true;
        wish->restricted |= strchr(wanted, ',') && !is_open_to_all(line);
        wish->most_time =
            fmin(wish->most_time, sx_units_parse_time(value_of(line, "MaxTime").text));
        wish->most_memory = fmin(wish->most_memory, bytes_of(line, "MaxMemPerNode"));
        sx_item_next(&wanted, ",", &first);
        if (first.length == item.length && !memcmp(first.text, item.text, item.length))
            take_defaults(wish, line, has_time, has_memory);
    }
    free(line);
    if (out)
        fclose(out);
    else if (started)
        close(child.output);
    if (started)
        sx_child_finish(&child, false, &err);
    wish->restricted |= !found;
}
