#include "advice/message.h"

#include <stdarg.h>
#include <string.h>

#include "advice/gpu_advice.h"
#include "advice/suggestion.h"
#include "job/class.h"

__attribute__((format(printf, 2, 3))) static void append(char text[SX_MAX_ADVICE_TEXT],
                                                         const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, SX_MAX_ADVICE_TEXT - used, format, arguments);
    va_end(arguments);
}

static void describe_best(const struct sx_ranking *ranking, char text[SX_MAX_ADVICE_TEXT])
{
    const struct sx_candidate *best = ranking->best;
    const char *reason = !ranking->significant            ? ""
                         : !best->in_time                 ? "quickest "
                         : ranking->aim == SX_AIM_SOONEST ? "soonest done "
                                                          : "cheapest ";

    append(text, "%son %.60s: about %s", reason, best->group->type.label,
           sx_units_duration(best->estimate.time.p50).text);
    if (best->wait_s >= SX_NEGLIGIBLE_WAIT_S)
        append(text, " after a wait of %s", sx_units_duration(best->wait_s).text);
}

static bool is_late(const struct sx_ranking *ranking)
{
    return ranking->best && ranking->best->estimate.time.p50 > ranking->request->deadline_s;
}

/* Names the best type if that is safe, and otherwise gives the range over the job's types. */
static void describe_run_time(const struct sx_ranking *ranking, char text[SX_MAX_ADVICE_TEXT])
{
    const char *class = sx_job_class_labels[ranking->profile->class];
    int runs = ranking->profile->runs;
    bool exact = ranking->evidence == SX_MATCH_EXACT && runs > 0;
    bool named = exact && ranking->best_is_usable;
    double min_s = NAN, max_s = NAN;

    SX_EACH_CANDIDATE (at, ranking) {
        min_s = at->possible ? fmin(min_s, at->estimate.time.p50) : min_s;
        max_s = at->possible ? fmax(max_s, at->estimate.time.p50) : max_s;
    }
    if (!(max_s > 0))
        return;
    append(text, SX_ADVICE_PREFIX "%s%s", class ? class : "", class ? "; " : "");
    if (named)
        describe_best(ranking, text);
    else
        append(text, "about %s", sx_units_duration(min_s).text);
    if (!named && max_s > SX_SIGNIFICANT_RATIO * min_s)
        append(text, " to %s, by node type", sx_units_duration(max_s).text);
    if (is_late(ranking))
        append(text, ", which misses its deadline");
    if (exact)
        append(text, " (from %d run%s%s)", runs, runs == 1 ? "" : "s",
               named && ranking->best->estimate.runs == 0 ? " elsewhere" : "");
    else
        append(text, " (a guess from similar jobs)");
}

static void describe_action(const struct sx_ranking *ranking, const struct sx_advice_action *action,
                            char text[SX_MAX_ADVICE_TEXT])
{
    const char *label = action->target->group->type.label;

    if (action->exploration)
        append(text, "; trying %.60s this time (trial %d of at most %d)", label,
               action->exploration, action->max_explorations);
    else if (action->target == ranking->best && ranking->evidence == SX_MATCH_EXACT)
        append(text, "; steering it there");
    else
        append(text, "; steering it to %.60s, which has room now", label);
}

/* What is wrong with the job's limits, or NULL. */
static const char *fault_of(const struct sx_suggestion *suggestion)
{
    if (suggestion->time.fault == SX_LIMIT_TOO_LOW)
        return "it may run out of time";
    if (suggestion->memory.fault == SX_LIMIT_TOO_LOW)
        return "it may run out of memory";
    if ((suggestion->time.fault == SX_LIMIT_TOO_HIGH && !isnan(suggestion->time.value)) ||
        (suggestion->memory.fault == SX_LIMIT_TOO_HIGH && !isnan(suggestion->memory.value)))
        return "smaller limits start sooner";
    return NULL;
}

static void describe_counts(const struct sx_ranking *ranking, const struct sx_count_advice *counts,
                            char text[SX_MAX_ADVICE_TEXT])
{
    const struct sx_count_option *option = &counts->option;
    const char *unit = ranking->profile->scaling.node_cpus > 0 ? "nodes" : "CPUs";
    double change = option->point->cpus - fmax(ranking->request->resources.cpus, 1);

    if (counts->reason == SX_COUNT_TRIAL)
        append(text, " (worth a try");
    else if (counts->reason == SX_COUNT_SPARE)
        append(text, " (fewer %s would cost next to no time", unit);
    else if (change > 0)
        append(text, " (more %s would pay", unit);
    else
        append(text, " (%s %s would be %s", change < 0 ? "fewer" : "those",
               change < 0 ? unit : "nodes",
               option->objective.tier == SX_TIER_COST ? "cheaper" : "done sooner");
    append(text, ": about %s", sx_units_duration(option->time_s).text);
    if (option->wait_s >= SX_NEGLIGIBLE_WAIT_S)
        append(text, " after a wait of %s", sx_units_duration(option->wait_s).text);
    append(text, ")");
}

bool sx_advice_message(const struct sx_ranking *ranking, const struct sx_advice_action *action,
                       char text[SX_MAX_ADVICE_TEXT])
{
    struct sx_suggestion suggestion = sx_suggestion_make(ranking, !action->target);
    const char *fault = fault_of(&suggestion), *options = suggestion.options;
    bool guess = ranking->evidence == SX_MATCH_SIMILAR && ranking->profile->runs > 0;
    char gpus[SX_MAX_GPU_ADVICE];
    bool on_gpus = sx_gpu_advice_message(ranking, gpus);

    *text = '\0';
    if (!on_gpus && !guess && !suggestion.time.fault && !suggestion.memory.fault &&
        !is_late(ranking) && !(ranking->significant && ranking->best_is_usable) &&
        !action->target && !suggestion.counts.reason)
        return false;
    describe_run_time(ranking, text);
    if (action->target)
        describe_action(ranking, action, text);
    if (*options || fault || on_gpus)
        append(text, "%s" SX_ADVICE_PREFIX, *text ? "\n" : "");
    if (*options && fault)
        append(text, "ask for %s (%s)", options, fault);
    else if (*options)
        append(text, "ask for %s", options);
    else if (fault)
        append(text, "%s, and can get no more here", fault);
    if (suggestion.counts.reason)
        describe_counts(ranking, &suggestion.counts, text);
    if (on_gpus)
        append(text, "%s%s", *options || fault ? "; " : "", gpus);
    return *text != '\0';
}
