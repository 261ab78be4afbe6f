#include <math.h>
#include <stdio.h>
#include <string.h>

#include "acct/values.h"
#include "advice/limit.h"
#include "common/token.h"
#include "score/changes.h"

static void append(struct sx_sizing_options *options, struct sx_token option)
{
    sx_token_append(options->text, sizeof(options->text), " ", option);
}

static bool has_option(const struct sx_sizing_options *options, struct sx_token wanted)
{
    const char *list = options->text;

    for (struct sx_token option; sx_token_next(&list, " ", &option);)
        if (!strncmp(option.text, wanted.text, strcspn(wanted.text, "=") + 1))
            return true;
    return false;
}

static bool begins(struct sx_token option, const char *name)
{
    return !strncmp(option.text, name, strlen(name));
}

/* The option with a count in place of its own. */
static struct sx_sizing_options with_count(struct sx_token option, double count)
{
    struct sx_sizing_options changed;
    int stem = option.length;

    while (stem > 0 && !strchr("=:", option.text[stem - 1]))
        stem--;
    snprintf(changed.text, sizeof(changed.text), "%.*s%.0f", stem, option.text, count);
    return changed;
}

static struct sx_shortstr memory_as_asked(const struct sx_acct_job *job, struct sx_token option)
{
    double memory = sx_either(sx_acct_job_req_memory(job), job->alloc_memory_bytes);

    if (begins(option, "--mem-per-cpu="))
        return sx_limit_memory_option_exact(
            job->alloc_memory_bytes / sx_either(job->cpus, job->request.cpus), SX_MEMORY_PER_CPU);
    if (begins(option, "--mem-per-gpu="))
        return sx_limit_memory_option_exact(memory / job->gpus, SX_MEMORY_PER_GPU);
    return sx_limit_memory_option_exact(memory / fmax(job->node_count, 1), SX_MEMORY_PER_NODE);
}

/* Accounting has the amounts, and not the script. So they are written in the suggestion's form. */
static void append_as_asked(struct sx_sizing_options *asked, const struct sx_acct_job *job,
                            struct sx_token option)
{
    double cpus_per_task = ceil(sx_either(job->request.cpus, job->cpus) / fmax(job->step_tasks, 1));

    if (begins(option, "--mem"))
        append(asked, sx_token_of(memory_as_asked(job, option).text));
    else if (begins(option, "--time="))
        append(asked, sx_token_of(sx_limit_time_option_exact(job->request.time_limit_s).text));
    else if (begins(option, "--cpus-per-task="))
        append(asked, sx_token_of(with_count(option, cpus_per_task).text));
    else if (begins(option, "--gpus") || begins(option, "--gres="))
        append(asked, sx_token_of(with_count(option, job->gpus).text));
    else
        append(asked, option);
}

static void add_options(struct sx_change_options *options, const struct sx_acct_job *job,
                        const char *list)
{
    for (struct sx_token option; sx_token_next(&list, " ", &option);) {
        if (has_option(&options->suggested, option))
            continue;
        append(&options->suggested, option);
        append_as_asked(&options->asked, job, option);
    }
}

struct sx_change_options sx_change_options(const struct sx_acct_job *job,
                                           const struct sx_sizing *to,
                                           enum sx_sizing_resource resource)
{
    const double parts[] = {
        [SX_SIZING_CPUS] = to->cpus, [SX_SIZING_MEMORY] = to->memory, [SX_SIZING_GPUS] = to->gpus};
    struct sx_change_options options = {{""}, {""}};
    bool all = resource == SX_SIZING_RESOURCES;

    for (enum sx_sizing_resource r = 0; r < SX_SIZING_RESOURCES; r++)
        if ((all || r == resource) && !isnan(parts[r]))
            add_options(&options, job, sx_sizing_options(job, to, r).text);
    if (all && !isnan(to->time))
        add_options(&options, job, sx_limit_time_option(to->time).text);
    return options;
}
