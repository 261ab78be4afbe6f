#include "score/sizing.h"

#include <math.h>
#include <stdio.h>

#include "counsel/limit.h"

double sx_sizing_cpus(const struct sx_account *job)
{
    double busy = sx_account_cpu_efficiency(job) * job->cpus;

    return isnan(busy) ? NAN : fmax(ceil(busy - 0.1), 1);
}

double sx_sizing_gpus(const struct sx_account *job)
{
    return job->outcome == SX_UNFINISHED ? NAN : job->gpu_use == 0 ? 0 : ceil(job->gpu_use / 0.9);
}

double sx_sizing_memory(const struct sx_account *job)
{
    if (job->outcome == SX_OUT_OF_MEMORY)
        return 2 * fmax(job->memory_asked, job->memory_peak);
    if (job->outcome == SX_UNFINISHED || job->peak_is_floor || isnan(job->memory_peak))
        return NAN;
    return sx_limit_memory(job->memory_peak);
}

double sx_sizing_time(const struct sx_account *job)
{
    if (job->outcome == SX_TIMED_OUT)
        return 2 * fmax(job->limit, job->elapsed);
    if ((job->outcome != SX_SUCCEEDED && job->state) || job->outcome == SX_UNFINISHED ||
        isnan(job->elapsed))
        return NAN;
    return sx_limit_time(job->elapsed);
}

struct sx_label sx_sizing_cpus_option(const struct sx_account *job, double cpus)
{
    struct sx_label label;

    snprintf(label.text, sizeof(label.text),
             job->node_count > 1 || job->evenness > 0 ? "--ntasks=%.0f" : "--cpus-per-task=%.0f",
             cpus);
    return label;
}

struct sx_label sx_sizing_gpus_option(double gpus)
{
    struct sx_label label = {"--gres=none"};

    if (gpus > 0)
        snprintf(label.text, sizeof(label.text), "--gpus=%.0f", gpus);
    return label;
}

struct sx_label sx_sizing_memory_option(const struct sx_account *job, double bytes)
{
    return sx_limit_memory_option(bytes / (job->node_count > 1 ? job->node_count : 1));
}
