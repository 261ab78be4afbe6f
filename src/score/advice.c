#include <math.h>
#include <stdio.h>
#include <string.h>

#include "counsel/limit.h"
#include "score/score.h"

#define WORTH_A_WORD 0.95 /* a criterion's value */
#define SAY(...) (snprintf(text, SX_ADVICE_TEXT, __VA_ARGS__) > 0)

/* A job, with the needs that its request must cover: its own, or those of its whole array. */
struct subject {
    const struct sx_account *job;
    struct sx_needs needs;
    struct sx_sizing lower;
    const char *doubt; /* why no part of the request may be lowered, or NULL */
};

static struct subject subject_of(const struct sx_scorer *scorer, int number)
{
    struct subject subject = {&scorer->accounts->jobs[number], .lower = {NAN, NAN, NAN, NAN}};
    struct sx_needs *needs = &subject.needs;
    int array = scorer->peers[number].array;

    if (array >= 0)
        *needs = scorer->arrays[array];
    else
        sx_needs_add(needs, subject.job);
    if (!sx_sizing_ran_to_end(subject.job))
        subject.doubt = subject.job->outcome == SX_SUCCEEDED
                            ? "One of its steps did not run to its end, so it may need more"
                            : "It did not run to its end, so it may need more";
    else if (needs->ended < needs->jobs || needs->unstarted)
        subject.doubt = "Other tasks of its array have not run to their end, and may need more";
    else if (array >= 0 && needs->jobs == 1)
        subject.doubt = "The other tasks of its array are not listed, and may need more";
    else
        subject.lower = sx_sizing_lower(subject.job, needs);
    return subject;
}

/* These add a second sentence to the text. */
static bool add_reason(char *text, const char *reason)
{
    size_t length = strlen(text);

    return snprintf(text + length, SX_ADVICE_TEXT - length, " %s.", reason) > 0;
}

static bool add_request(char *text, const struct subject *subject, const char *options)
{
    char sentence[SX_ADVICE_TEXT / 4 * 3], tasks[48] = "";
    bool form_unknown = !subject->job->form.memory_per && strstr(options, "--mem=");

    if (subject->needs.jobs > 1)
        snprintf(tasks, sizeof(tasks), " in all %d tasks", subject->needs.jobs);
    snprintf(sentence, sizeof(sentence), "To run the same work again%s, ask for %.191s%s", tasks,
             options, form_unknown ? " (in place of any memory per CPU or GPU)" : "");
    return add_reason(text, sentence);
}

static bool add_doubt(char *text, const struct subject *subject, const char *otherwise)
{
    return add_reason(text, subject->doubt ? subject->doubt : otherwise);
}

static bool on_outcome(const struct sx_account *job, char *text)
{
    if (job->outcome == SX_CANCELLED)
        return SAY("It was cancelled, so the time that it ran may have been lost.");
    /* A timeout and a lack of memory have their own advice. */
    return job->outcome == SX_FAILED && !job->ran_out_of_memory &&
           SAY("It failed: its output should say why.");
}

static bool on_cpus(const struct subject *subject, char *text)
{
    const struct sx_account *job = subject->job;
    double use = sx_account_cpu_efficiency(job);

    if (!(sx_sizing_cpus(job) < job->cpus))
        return SAY("Its CPU time was %ld%% of what it held.", lrint(100 * use)) &&
               add_reason(text, sx_sizing_ran_to_end(job)
                                    ? "It spent the rest waiting"
                                    : "Accounting can miss the CPU time of a step that is killed");
    if (!SAY("It kept %.1f of its %.0f CPUs busy.", use * job->cpus, job->cpus))
        return false;
    if (!isnan(subject->lower.cpus))
        return add_request(text, subject, sx_sizing_cpus_options(job, &subject->lower).text);
    return add_doubt(text, subject,
                     subject->needs.cpus > sx_sizing_cpus(job)
                         ? "Other tasks of its array used more"
                     : job->asked_cpus < job->cpus || job->form.exclusive
                         ? "Slurm gave it whole cores or nodes, so asking for fewer frees none"
                         : "See whether its tasks and threads can use them all");
}

static bool on_memory(const struct subject *subject, char *text)
{
    const struct sx_account *job = subject->job;

    if (job->ran_out_of_memory) {
        struct sx_sizing more = {NAN, NAN, sx_limit_memory(subject->needs.memory)};
        const char *who = job->outcome == SX_OUT_OF_MEMORY ? "It"
                          : job->outcome == SX_FAILED      ? "It or one of its steps"
                                                           : "One of its steps";

        /* With no request to double, a peak is only the last sample before the limit. */
        return isnan(job->memory_held) ? SAY("%s ran out of memory: ask for more.", who)
                                       : SAY("%s ran out of memory: try %s.", who,
                                             sx_sizing_memory_options(job, &more).text);
    }
    if (!SAY("It used %s of its %s of memory.", sx_units_bytes(sx_account_memory_used(job)).text,
             sx_units_bytes(job->memory_asked).text))
        return false;
    if (!isnan(subject->lower.memory))
        return add_request(text, subject, sx_sizing_memory_options(job, &subject->lower).text);
    return add_doubt(text, subject,
                     isnan(job->node_peak_most) ? "Accounting may have missed its peak"
                     : subject->needs.jobs > 1
                         ? "Another task of its array may need it all"
                         : "One of its nodes may have needed all that it had");
}

static bool on_time(const struct subject *subject, char *text)
{
    const struct sx_account *job = subject->job;

    if (job->outcome == SX_TIMED_OUT)
        return subject->needs.seconds > 0
                   ? SAY("It ran out of time: try %s.",
                         sx_limit_time_option(sx_limit_time(subject->needs.seconds)).text)
                   : SAY("It ran out of time: raise --time.");
    if (!SAY("It took %s of its limit of %s, and shorter jobs start sooner.",
             sx_units_duration(job->elapsed).text, sx_units_duration(job->limit).text))
        return false;
    if (!isnan(subject->lower.time))
        return add_request(text, subject, sx_limit_time_option(subject->lower.time).text);
    return add_doubt(text, subject,
                     subject->needs.seconds > job->elapsed ? "Other tasks of its array took longer"
                     : job->form.signal_seconds            ? "Its --signal comes before the limit"
                                                : "With fewer CPUs or GPUs it may need that time");
}

static bool on_gpus(const struct subject *subject, char *text)
{
    const struct sx_account *job = subject->job;

    if (job->gpu_use == 0 && job->gpu_memory > 0)
        return SAY("It held %s of GPU memory, but its GPUs were idle when they were sampled.",
                   sx_units_bytes(job->gpu_memory).text);
    if (job->gpu_use == 0)
        return SAY("Slurm saw no use of its GPUs, though it cannot measure all kinds: check "
                   "whether the program finds them.");
    if (!SAY("Its GPUs were %.0f%% busy.", 100 * job->gpu_use / job->gpus))
        return false;
    if (!isnan(subject->lower.gpus))
        return add_request(text, subject, sx_sizing_gpus_options(job, &subject->lower).text);
    return add_reason(text, "Larger batches or faster input may feed them better");
}

static bool on_request(const struct sx_scorer *scorer, int number, enum sx_criterion measure,
                       char *text)
{
    struct subject subject = subject_of(scorer, number);
    const struct sx_account *job = subject.job;
    bool hit_limit = measure == SX_BY_MEMORY
                         ? job->ran_out_of_memory
                         : measure == SX_BY_TIME && job->outcome == SX_TIMED_OUT;

    /* What a job used before it crashed at its start is not worth a word. */
    if (!hit_limit && !sx_sizing_ran_to_end(job) && job->elapsed < SX_SAMPLED_SECONDS)
        return false;
    return (measure == SX_BY_CPU      ? on_cpus
            : measure == SX_BY_MEMORY ? on_memory
            : measure == SX_BY_TIME   ? on_time
                                      : on_gpus)(&subject, text);
}

bool sx_score_advice(const struct sx_scorer *scorer, int number, const struct sx_score *score,
                     int criterion, char text[SX_ADVICE_TEXT])
{
    const struct sx_account *job = &scorer->accounts->jobs[number];
    const struct sx_peers *peers = &scorer->peers[number];

    if (scorer->measure[criterion] == SX_BY_CPU && sx_account_cpu_efficiency(job) > 1 &&
        sx_account_cpu_is_impossible(job))
        return SAY("It used %.1f times more CPU time than it held: the record is wrong, or it ran "
                   "on other jobs' CPUs.",
                   sx_account_cpu_efficiency(job));
    if (!(score->value[criterion] < WORTH_A_WORD) || score->weight[criterion] == 0)
        return false;
    switch (scorer->measure[criterion]) {
    case SX_BY_OUTCOME:
        return on_outcome(job, text);
    case SX_BY_CPU:
    case SX_BY_MEMORY:
    case SX_BY_TIME:
    case SX_BY_GPU:
        return on_request(scorer, number, scorer->measure[criterion], text);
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
