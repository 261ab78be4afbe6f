#include "advice/message.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#define NOISE 1.1 /* the ratio under which two run times are told as one */

__attribute__((format(printf, 2, 3))) static void say(char text[SX_MAX_ADVICE_TEXT],
                                                      const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, SX_MAX_ADVICE_TEXT - used, format, arguments);
    va_end(arguments);
}

void sx_suggestion_format(const struct sx_suggestion *suggestion, char text[SX_MAX_ADVICE_TEXT])
{
    snprintf(text, SX_MAX_ADVICE_TEXT, "%s", suggestion->placement);
    if (*suggestion->time.option.text)
        say(text, "%s%s", *text ? " " : "", suggestion->time.option.text);
    if (*suggestion->memory.option.text)
        say(text, "%s%s", *text ? " " : "", suggestion->memory.option.text);
}

static void describe_best(const struct sx_ranking *ranking, char text[SX_MAX_ADVICE_TEXT])
{
    const struct sx_candidate *best = ranking->best;
    const char *merit = !ranking->significant            ? ""
                        : !best->in_time                 ? "quickest "
                        : ranking->aim == SX_AIM_SOONEST ? "soonest done "
                                                         : "cheapest ";

    say(text, "%son %.60s: about %s", merit, best->group->label,
        sx_units_duration(best->estimate.time.p50).text);
    if (best->wait_s >= 1)
        say(text, " after a wait of %s", sx_units_duration(best->wait_s).text);
}

/* The medians of the types that the job may get; NaN if there are none. */
struct range {
    double least, most;
};

static struct range range_of(const struct sx_ranking *ranking)
{
    struct range range = {NAN, NAN};

    for (const struct sx_candidate *at = ranking->candidates;
         at < ranking->candidates + ranking->count; at++)
        if (at->possible)
            range = (struct range){fmin(range.least, at->estimate.time.p50),
                                   fmax(range.most, at->estimate.time.p50)};
    return range;
}

/* Without naming a type. */
static void describe_range(const struct sx_ranking *ranking, char text[SX_MAX_ADVICE_TEXT])
{
    struct range range = range_of(ranking);

    say(text, "about %s", sx_units_duration(range.least).text);
    if (range.most > NOISE * range.least)
        say(text, " to %s, by node type", sx_units_duration(range.most).text);
}

static bool is_late(const struct sx_ranking *ranking)
{
    return ranking->best && ranking->best->estimate.time.p50 > ranking->request->deadline_s;
}

static void describe(const struct sx_ranking *ranking, char text[SX_MAX_ADVICE_TEXT])
{
    const char *class = sx_job_class_labels[ranking->profile->class];
    bool exact = ranking->evidence == SX_MATCH_EXACT && ranking->profile->runs > 0;
    bool named = exact && ranking->best_is_usable;
    int runs = ranking->profile->runs;

    say(text, SX_ADVICE_PREFIX "%s%s", class ? class : "", class ? "; " : "");
    (named ? describe_best : describe_range)(ranking, text);
    if (is_late(ranking))
        say(text, ", which misses its deadline");
    if (exact)
        say(text, " (from %d run%s%s)", runs, runs == 1 ? "" : "s",
            named && ranking->best->estimate.runs == 0 ? " elsewhere" : "");
    else
        say(text, " (a guess from similar jobs)");
}

static void describe_steering(const struct sx_ranking *ranking,
                              const struct sx_advice_action *action, char text[SX_MAX_ADVICE_TEXT])
{
    const char *label = action->target->group->label;

    if (action->exploration)
        say(text, "; trying %.60s this time (trial %d of at most %d)", label, action->exploration,
            action->max_explorations);
    else if (action->target == ranking->best && ranking->evidence == SX_MATCH_EXACT)
        say(text, "; steering it there");
    else
        say(text, "; steering it to %.60s, which has room now", label);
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

bool sx_advice_message(const struct sx_ranking *ranking, const struct sx_advice_action *action,
                       char text[SX_MAX_ADVICE_TEXT])
{
    struct sx_suggestion suggestion = sx_suggestion_make(ranking, !action->target);
    const char *fault = fault_of(&suggestion);
    bool guess = ranking->evidence == SX_MATCH_SIMILAR && ranking->profile->runs > 0;
    char options[SX_MAX_ADVICE_TEXT];

    *text = '\0';
    if (!guess && !suggestion.time.fault && !suggestion.memory.fault && !is_late(ranking) &&
        !(ranking->significant && ranking->best_is_usable) && !action->target)
        return false;
    if (range_of(ranking).most > 0)
        describe(ranking, text);
    if (action->target)
        describe_steering(ranking, action, text);
    sx_suggestion_format(&suggestion, options);
    if (*options || fault)
        say(text, "%s" SX_ADVICE_PREFIX, *text ? "\n" : "");
    if (*options && fault)
        say(text, "ask for %s (%s)", options, fault);
    else if (*options)
        say(text, "ask for %s", options);
    else if (fault)
        say(text, "%s, and can get no more here", fault);
    return *text != '\0';
}
