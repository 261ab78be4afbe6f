#include <math.h>
#include <stdio.h>

#include "score/score.h"
#include "counsel/limit.h"
#include "score/sizing.h"

#define WORTH_A_WORD 0.95 /* a criterion's value */
#define SAY(...) (snprintf(text, SX_ADVICE_TEXT, __VA_ARGS__) > 0)

static bool on_outcome(const struct sx_account *job, char *text)
{
    if (job->outcome == SX_CANCELLED)
        return SAY("It was cancelled, so the time that it ran may have been lost.");
    /* A timeout and a lack of memory have their own advice. */
    return job->outcome == SX_FAILED && SAY("It failed: its output should say why.");
}

static bool on_cpus(const struct sx_account *job, char *text)
{
    double use = sx_account_cpu_efficiency(job), needed = sx_sizing_cpus(job);

    if (needed < job->cpus)
        return SAY("It kept %.1f of its %.0f CPUs busy: ask for %s, or let it use more threads.",
                   use * job->cpus, job->cpus, sx_sizing_cpus_option(job, needed).text);
    return SAY("Its CPU time was %ld%% of what it held: it spent the rest waiting.",
               lrint(100 * use));
}

static bool on_memory(const struct sx_account *job, char *text)
{
    double needed = sx_sizing_memory(job);

    if (job->outcome == SX_OUT_OF_MEMORY)
        return isnan(needed) ? SAY("It ran out of memory: raise --mem.")
                             : SAY("It ran out of memory: try %s.",
                                   sx_sizing_memory_option(job, needed).text);
    return SAY("It used %s of its %s of memory: ask for %s.", sx_units_bytes(job->memory_peak).text,
               sx_units_bytes(job->memory_asked).text, sx_sizing_memory_option(job, needed).text);
}

static bool on_time(const struct sx_account *job, char *text)
{
    double needed = sx_sizing_time(job);

    if (job->outcome == SX_TIMED_OUT)
        return isnan(needed)
                   ? SAY("It ran out of time: raise --time.")
                   : SAY("It ran out of time: try %s.", sx_limit_time_option(needed).text);
    return SAY("It took %s of its limit of %s: with %s it can start sooner.",
               sx_units_duration(job->elapsed).text, sx_units_duration(job->limit).text,
               sx_limit_time_option(needed).text);
}

static bool on_gpus(const struct sx_account *job, char *text)
{
    double needed = sx_sizing_gpus(job), percent = 100 * job->gpu_use / job->gpus;

    if (needed < job->gpus)
        return SAY("Its GPUs were %.0f%% busy: ask for %s.", percent,
                   sx_sizing_gpus_option(needed).text);
    return SAY("Its GPUs were %.0f%% busy: larger batches or faster input may feed them better.",
               percent);
}

bool sx_score_advice(const struct sx_scorer *scorer, int number, const struct sx_score *score,
                     int criterion, char text[SX_ADVICE_TEXT])
{
    const struct sx_account *job = &scorer->accounts->jobs[number];
    const struct sx_peers *peers = &scorer->peers[number];

    if (!(score->value[criterion] < WORTH_A_WORD) || score->weight[criterion] == 0)
        return false;
    switch (scorer->measure[criterion]) {
    case SX_BY_OUTCOME:
        return on_outcome(job, text);
    case SX_BY_CPU:
        return on_cpus(job, text);
    case SX_BY_MEMORY:
        return on_memory(job, text);
    case SX_BY_TIME:
        return on_time(job, text);
    case SX_BY_GPU:
        return on_gpus(job, text);
    case SX_BY_IO:
        return SAY("It read and wrote %s while its CPUs waited: local scratch space (--tmp) may be "
                   "faster.",
                   sx_units_bytes(job->io_bytes).text);
    case SX_BY_BALANCE:
        if (job->evenness < peers->array_evenness || isnan(peers->array_evenness))
            return SAY("Its busiest task worked %.1f times as long as the average: share the work "
                       "more evenly.",
                       1 / job->evenness);
        return SAY(
            "A task of its array took %.1f times as long as is normal: 'sextant skew %u' says why.",
            1 / peers->array_evenness, job->number);
    default:
        return SAY("It took %s, where %s%s of the same kind took %s.",
                   sx_units_duration(job->elapsed).text, peers->best_id ? "job " : "an earlier run",
                   peers->best_id ? peers->best_id : "",
                   sx_units_duration(peers->best_elapsed).text);
    }
}
