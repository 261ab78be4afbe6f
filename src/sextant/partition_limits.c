#include "sextant/partition_limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/spawn.h"
#include "common/token.h"
#include "common/units.h"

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

static bool has_value(const char *line, const char *key, const char *value)
{
    return !strcmp(value_of(line, key).text, value);
}

static double bytes_of(const char *line, const char *key)
{
    double mebibytes = sx_units_parse_number(value_of(line, key).text);

    return mebibytes > 0 ? mebibytes * SX_MEBIBYTE : NAN;
}

static bool is_open_to_all(const char *line)
{
    return has_value(line, "State", "UP") && has_value(line, "AllowGroups", "ALL") &&
           has_value(line, "AllowAccounts", "ALL") && has_value(line, "AllowQos", "ALL");
}

static void take_defaults(struct sx_sbatch_script *script, const char *line)
{
    struct sx_resources *asked = &script->request.resources;
    double time = sx_units_parse_time(value_of(line, "DefaultTime").text);

    if (!script->has_time)
        asked->time_limit_s =
            isnan(time) ? sx_units_parse_time(value_of(line, "MaxTime").text) : time;
    if (!script->has_memory && !(asked->gpus > 0)) /* DefMemPerGPU may hold otherwise */
        asked->memory_bytes =
            fmax(bytes_of(line, "DefMemPerNode"),
                 sx_resources_cpus_per_node(asked) * bytes_of(line, "DefMemPerCPU"));
}

/* Returns whether the line is of one of the job's partitions. */
static bool take_partition(struct sx_sbatch_script *script, const char *line, char *buffer,
                           size_t size)
{
    struct sx_job_request *request = &script->request;
    const char *rest = line + strcspn(line, "="), *wanted = request->partitions;
    struct sx_token name, first;

    if (!sx_token_next(&rest, "= \n", &name))
        return false;
    if (!*wanted && has_value(line, "Default", "YES")) {
        snprintf(buffer, size, "%.*s", name.length, name.text);
        wanted = request->partitions = buffer;
    }
    if (!sx_token_is_in(name, wanted))
        return false;
    request->restricted |= strchr(wanted, ',') && !is_open_to_all(line);
    request->max_time_s =
        fmin(request->max_time_s, sx_units_parse_time(value_of(line, "MaxTime").text));
    request->max_memory_bytes = fmin(request->max_memory_bytes, bytes_of(line, "MaxMemPerNode"));
    sx_token_next(&wanted, ",", &first);
    if (first.length == name.length && !memcmp(first.text, name.text, name.length))
        take_defaults(script, line);
    return true;
}

void sx_partition_limits_apply(struct sx_sbatch_script *script, char *buffer, size_t size)
{
    static const char *const command[] = {"scontrol", "--all",     "--oneliner",
                                          "show",     "partition", NULL};
    struct sx_child child;
    struct sx_error err;
    bool started = sx_child_start(&child, command, &err) == 0, found = false;
    FILE *out = started ? fdopen(child.output, "r") : NULL;
    char *line = NULL;

    for (size_t capacity = 0; out && getline(&line, &capacity, out) > 0;)
        found |= take_partition(script, line, buffer, size);
    free(line);
    if (out)
        fclose(out);
    else if (started)
        close(child.output);
    if (started)
        sx_child_finish(&child, false, &err);
    script->request.restricted |= !found;
}
