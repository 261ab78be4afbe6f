#include "job/sbatch_script.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hostlist.h"
#include "common/units.h"
#include "job/sbatch_env.h"

struct script_reader {
    const struct sx_sbatch_directives *directives;
    const char *path;
    struct sx_error *err;
    bool failed;
};

/* NULL if the option is not given. */
static const char *value_of(const struct script_reader *found, const char *option)
{
    return sx_sbatch_directives_get(found->directives, option).text;
}

static double refuse(struct script_reader *found, const char *option)
{
    struct sx_sbatch_value value = sx_sbatch_directives_get(found->directives, option);

    if (value.variable)
        sx_error_set(found->err, EINVAL, "%s cannot be '%.40s'", value.variable, value.text);
    else
        sx_error_set(found->err, EINVAL, "%s: line %d: --%s cannot be '%.40s'", found->path,
                     value.line, option, value.text);
    found->failed = true;
    return NAN;
}

/* The number made of these characters at the start of the text, or NaN. Moves past it. */
static double take_number(const char **text, const char *characters)
{
    char number[32];
    int length = (int)strspn(*text, characters);

    if (snprintf(number, sizeof(number), "%.*s", length, *text) >= (int)sizeof(number))
        return NAN;
    *text += length;
    return sx_units_parse_number(number);
}

/* A range of nodes counts by its start. */
static double count_of(struct script_reader *found, const char *option, double absent)
{
    const char *text = value_of(found, option);

    if (!text)
        return absent;

    double count = take_number(&text, "0123456789");

    return count >= 1 && count <= SX_MAX_RESOURCE_COUNT &&
                   (!*text || (*text == '-' && !strcmp(option, "nodes")))
               ? count
               : refuse(found, option);
}

static double time_of(struct script_reader *found, const char *option)
{
    const char *text = value_of(found, option);
    char whole[32];

    if (!text || !strcasecmp(text, "infinite") || !strcasecmp(text, "unlimited") ||
        !strcmp(text, "-1"))
        return NAN;
    /* Days may have no hours after them. */
    if (snprintf(whole, sizeof(whole), "%s%s", text,
                 *text && text[strlen(text) - 1] == '-' ? "0" : "") >= (int)sizeof(whole))
        return refuse(found, option);

    double seconds = sx_units_parse_time(whole);

    return isnan(seconds) ? refuse(found, option) : seconds > 0 ? seconds : NAN;
}

/* Slurm keeps limits in whole minutes. */
static double limit_of(struct script_reader *found, const char *option)
{
    return 60 * ceil(time_of(found, option) / 60);
}

/* 0 asks for all of a node's memory, which is not known here. */
static double memory_of(struct script_reader *found, const char *option)
{
    static const char units[] = "KMGT";
    const char *text = value_of(found, option);

    if (!text)
        return NAN;

    double amount = take_number(&text, "0123456789");
    const char *unit = strchr(units, *text ? toupper((unsigned char)*text) : 'M');

    if (!unit || isnan(amount) || (*text && text[1] && strcasecmp(text + 1, "B") != 0))
        return refuse(found, option);
    return amount > 0 ? SX_MEBIBYTE * ceil(amount * pow(1024, (double)(unit - units - 1))) : NAN;
}

static const char *text_of(const struct script_reader *found, const char *option)
{
    return value_of(found, option) ? value_of(found, option) : "";
}

/* sbatch sends it 60 seconds ahead unless told otherwise. */
static double signal_lead_of(const char *signal)
{
    const char *lead = signal ? strchr(signal, '@') : NULL;

    if (!lead)
        return signal ? 60 : NAN;
    lead++;
    return fmin(fmax(take_number(&lead, "0123456789"), 0), UINT16_MAX);
}

enum {
    MAX_GRES_TEXT = 256
};

/* Writes the GPUs for each node, for the job and for each task, as Slurm has them. */
static void read_gres(struct sx_sbatch_script *script, const struct script_reader *found,
                      char gres[3][MAX_GRES_TEXT])
{
    static const char *const gpus[] = {"gpus-per-node", "gpus", "gpus-per-task"};
    const char *other = strcasecmp(text_of(found, "gres"), "none") ? text_of(found, "gres") : "";

    for (int i = 0; i < SX_COUNT(gpus); i++) {
        const char *count = value_of(found, gpus[i]), *more = i == 0 ? other : "";

        snprintf(gres[i], MAX_GRES_TEXT, "%s%s%s%s", count ? "gpu:" : "", count ? count : "",
                 count && *more ? "," : "", more);
    }

    const char *asked = *gres[0] ? gres[0] : gres[1];

    if (*asked && !sx_job_request_parse_gres(&script->request, asked, script->gpu_model,
                                             sizeof(script->gpu_model)))
        script->request.restricted = true;
}

/* sbatch takes one option for memory from the script, and lets a variable replace it. */
static int memory_option(struct script_reader *found, const char *const *options, int count)
{
    struct sx_sbatch_value chosen = {0};
    int index = SX_MEMORY_PER_NODE;

    for (int i = SX_MEMORY_PER_NODE; i < count; i++) {
        struct sx_sbatch_value value = sx_sbatch_directives_get(found->directives, options[i]);

        if (!value.text || (chosen.variable && !value.variable))
            continue;
        if (chosen.text && !chosen.variable == !value.variable) {
            sx_error_set(found->err, EINVAL, "%s: --%s and --%s exclude each other", found->path,
                         options[index], options[i]);
            found->failed = true;
        }
        chosen = value;
        index = i;
    }
    return index;
}

static void read_limits(struct sx_sbatch_script *script, struct script_reader *found)
{
    static const char *const memory_options[] = {[SX_MEMORY_PER_NODE] = "mem",
                                                 [SX_MEMORY_PER_CPU] = "mem-per-cpu",
                                                 [SX_MEMORY_PER_GPU] = "mem-per-gpu"};
    struct sx_job_request *request = &script->request;
    struct sx_resources *asked = &request->resources;
    int per = memory_option(found, memory_options, SX_COUNT(memory_options));
    const char *memory = memory_options[per];

    asked->time_limit_s = limit_of(found, "time");
    asked->memory_per = per;
    asked->memory_bytes = memory_of(found, memory) * sx_resources_memory_units(asked);
    request->deadline_s = time_of(found, "sextant-deadline");
    request->min_time_s = limit_of(found, "time-min");
    request->signal_lead_s = signal_lead_of(value_of(found, "signal"));
    script->has_time = value_of(found, "time");
    script->has_memory = value_of(found, memory);
}

/* With a slash, it is the name of a file that holds the list. */
static const char *hosts_of(const struct script_reader *found, const char *option)
{
    return strchr(text_of(found, option), '/') ? "" : text_of(found, option);
}

/* Returns the number of tasks. */
static int read_request(struct sx_job_request *request, struct script_reader *found)
{
    request->partitions = text_of(found, "partition");
    request->constraint = text_of(found, "constraint");
    request->prefer = text_of(found, "prefer");
    request->nodelist = hosts_of(found, "nodelist");
    request->excluded = hosts_of(found, "exclude");
    request->indexes = text_of(found, "array");
    request->dependent = *text_of(found, "dependency");
    request->restricted = found->directives->restricted;
    request->resources.exclusive = value_of(found, "exclusive") && !*value_of(found, "exclusive");

    double listed = sx_hostlist_count(request->nodelist);
    double nodes = count_of(found, "nodes", listed > 0 ? listed : NAN);
    double tasks =
        count_of(found, "ntasks", fmax(nodes, 1) * count_of(found, "ntasks-per-node", 1));
    int count = sx_job_request_set_layout(request, nodes > tasks ? tasks : nodes, tasks,
                                          count_of(found, "cpus-per-task", 1));

    if (!(nodes > 1))
        request->resources.cpus = fmax(request->resources.cpus, count_of(found, "mincpus", 1));
    return count;
}

static int read_job(struct sx_sbatch_script *script, const struct sx_sbatch_call *call,
                    struct script_reader *found)
{
    const struct sx_resources *asked = &script->request.resources;
    const char *chdir = text_of(found, "chdir");
    char gres[3][MAX_GRES_TEXT], folder[2 * PATH_MAX];
    struct sx_sbatch_env environment;
    int tasks = read_request(&script->request, found);

    read_gres(script, found, gres);
    read_limits(script, found);
    if (found->failed)
        return -1;
    script->name = value_of(found, "job-name");
    script->chdir = value_of(found, "chdir");
    script->export = value_of(found, "export");
    script->input = value_of(found, "input");
    if (sx_sbatch_env_make(&environment, call->environment, script->export, call->folder) < 0)
        return sx_fail_memory(found->err);
    snprintf(folder, sizeof(folder), "%s%s%s", *chdir == '/' ? "" : call->folder,
             *chdir && *chdir != '/' ? "/" : "", chdir);
    script->kind = sx_kind_of(&(struct sx_submission){
        .name = value_of(found, "job-name") ? value_of(found, "job-name") : basename(call->path),
        .script = call->text,
        .comment = value_of(found, "comment"),
        .arguments = call->arguments,
        .argument_count = call->argument_count,
        .cpus = (int)asked->cpus,
        .tasks = tasks,
        .nodes = (int)fmax(asked->nodes, 0),
        .exclusive = asked->exclusive,
        .gres = {gres[0], gres[1], gres[2]},
        .folder = folder,
        .input = value_of(found, "input"),
        .exported = environment.exported,
        .environment = environment.entries,
        .environment_count = environment.count,
        .kind_name = value_of(found, "sextant-kind"),
        .in_pipeline = *script->request.indexes || script->request.dependent,
        .time_limit_s = asked->time_limit_s,
        .memory_bytes = asked->memory_bytes,
    });
    script->request.form = script->kind.form;
    script->request.opaque = script->kind.opaque;
    sx_sbatch_env_clear(&environment);
    return 0;
}

int sx_sbatch_script_parse(struct sx_sbatch_script *script, const struct sx_sbatch_call *call,
                           struct sx_error *err)
{
    struct script_reader found = {
        .directives = &script->directives, .path = call->path, .err = err};

    *script = (struct sx_sbatch_script){.request = sx_job_request_empty()};
    if (strncmp(call->text, "#!", 2) != 0)
        return sx_fail(err, EINVAL,
                       "%s is not a batch script: its first line does not start with #!",
                       call->path);
    if (sx_sbatch_directives_read(&script->directives, call->path, call->text, call->environment,
                                  err) < 0)
        return -1;
    return read_job(script, call, &found);
}

void sx_sbatch_script_clear(struct sx_sbatch_script *script)
{
    sx_sbatch_directives_clear(&script->directives);
}
