#include "sextant/partition_limits.h"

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
static struct sx_shortstr value_of(const char *line, const char *key)
{
    struct sx_shortstr value = {""};
    size_t length = strlen(key);

    for (struct sx_token item; sx_token_next(&line, " \n", &item);)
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

static void take_defaults(struct sx_job_request *request, const char *line, bool has_time,
                          bool has_memory)
{
    double time = sx_units_parse_time(value_of(line, "DefaultTime").text);
    double cpus = ceil((double)request->cpus / SX_MAX(request->nodes, 1));

    if (!has_time)
        request->limit = isnan(time) ? sx_units_parse_time(value_of(line, "MaxTime").text) : time;
    if (!has_memory && request->gpus == 0) /* DefMemPerGPU may hold otherwise */
        request->memory =
            fmax(bytes_of(line, "DefMemPerNode"), cpus * bytes_of(line, "DefMemPerCPU"));
}

void sx_partition_limits_apply(struct sx_job_request *request, bool has_time, bool has_memory,
                               char *buffer, size_t size)
{
    static const char *const command[] = {"scontrol", "--all",     "--oneliner",
                                          "show",     "partition", NULL};
    struct sx_child child;
    struct sx_error err;
    bool started = sx_child_start(&child, command, &err) == 0, found = false;
    FILE *out = started ? fdopen(child.output, "r") : NULL;
    char *line = NULL;

    for (size_t room = 0; out && getline(&line, &room, out) > 0;) {
        const char *name = line + strcspn(line, "="), *wanted = request->partitions;
        struct sx_token item, first;

        if (!sx_token_next(&name, "= \n", &item))
            continue;
        if (!*wanted && says(line, "Default", "YES")) {
            snprintf(buffer, size, "%.*s", item.length, item.text);
            wanted = request->partitions = buffer;
        }
        if (!sx_token_is_in(item, wanted))
            continue;
        found = true;
        request->restricted |= strchr(wanted, ',') && !is_open_to_all(line);
        request->max_time_s =
            fmin(request->max_time_s, sx_units_parse_time(value_of(line, "MaxTime").text));
        request->max_memory_bytes =
            fmin(request->max_memory_bytes, bytes_of(line, "MaxMemPerNode"));
        sx_token_next(&wanted, ",", &first);
        if (first.length == item.length && !memcmp(first.text, item.text, item.length))
            take_defaults(request, line, has_time, has_memory);
    }
    free(line);
    if (out)
        fclose(out);
    else if (started)
        close(child.output);
    if (started)
        sx_child_finish(&child, false, &err);
    request->restricted |= !found;
}
