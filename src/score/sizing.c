#include "score/sizing.h"

#include <math.h>
#include <stdio.h>

#define MEBIBYTE 1048576.0

/* Rounds up to two significant digits. */
static double round_up(double value)
{
    double step = value < 100 ? 1 : pow(10, floor(log10(value)) - 1);

    return ceil(value / step) * step;
}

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
    return fmax(1.25 * job->memory_peak, job->memory_peak + 64 * MEBIBYTE);
}

double sx_sizing_time(const struct sx_account *job)
{
    if (job->outcome == SX_TIMED_OUT)
        return 2 * fmax(job->limit, job->elapsed);
    if ((job->outcome != SX_SUCCEEDED && job->state) || job->outcome == SX_UNFINISHED ||
        isnan(job->elapsed))
        return NAN;
    return fmax(1.5 * job->elapsed, job->elapsed + 120);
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
    struct sx_label label;
    /* --mem is for each node. */
    double megabytes = bytes / MEBIBYTE / (job->node_count > 1 ? job->node_count : 1);
    bool large = megabytes > 8192;

    snprintf(label.text, sizeof(label.text), "--mem=%.0f%c",
             round_up(large ? megabytes / 1024 : megabytes), large ? 'G' : 'M');
    return label;
}

struct sx_label sx_sizing_time_option(double seconds)
{
    struct sx_label label;
    int step = seconds > 6 * 3600 ? 30 : seconds > 3600 ? 10 : 1;
    int minutes = (int)fmin(ceil(seconds / 60 / step), 1e7) * step;

    if (minutes >= 24 * 60)
        snprintf(label.text, sizeof(label.text), "--time=%d-%02d:%02d:00", minutes / 1440,
                 minutes / 60 % 24, minutes % 60);
    else
        snprintf(label.text, sizeof(label.text), "--time=%d:%02d:00", minutes / 60, minutes % 60);
    return label;
}
