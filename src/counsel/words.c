#include "counsel/words.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#define NOISE 1.1 /* the ratio under which two run times are told as one */

__attribute__((format(printf, 2, 3))) static void say(char text[SX_ADVICE_TEXT], const char *format,
                                                      ...)
{
    size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, SX_ADVICE_TEXT - used, format, arguments);
    va_end(arguments);
}

void sx_words_options(const struct sx_asking *asking, char text[SX_ADVICE_TEXT])
{
    snprintf(text, SX_ADVICE_TEXT, "%s", asking->place);
    if (*asking->time.option.text)
        say(text, "%s%s", *text ? " " : "", asking->time.option.text);
    if (*asking->memory.option.text)
        say(text, "%s%s", *text ? " " : "", asking->memory.option.text);
}

static void describe_best(const struct sx_ruling *ruling, char text[SX_ADVICE_TEXT])
{
    const struct sx_option *best = ruling->best;
    const char *merit = !ruling->matters                ? ""
                        : !best->in_time                ? "quickest "
                        : ruling->aim == SX_AIM_SOONEST ? "soonest done "
                                                        : "cheapest ";

    say(text, "%son %.60s: about %s", merit, best->berth->label,
        sx_units_duration(best->showing.time.p50).text);
    if (best->wait >= 1)
        say(text, " after a wait of %s", sx_units_duration(best->wait).text);
}

/* The medians of the types that the job may get; NaN if there are none. */
struct range {
    double least, most;
};

static struct range range_of(const struct sx_ruling *ruling)
{
    struct range range = {NAN, NAN};

    for (const struct sx_option *at = ruling->options; at < ruling->options + ruling->count; at++)
        if (at->possible)
            range = (struct range){fmin(range.least, at->showing.time.p50),
                                   fmax(range.most, at->showing.time.p50)};
    return range;
}

/* Without naming a type. */
static void describe_range(const struct sx_ruling *ruling, char text[SX_ADVICE_TEXT])
{
    struct range range = range_of(ruling);

    say(text, "about %s", sx_units_duration(range.least).text);
    if (range.most > NOISE * range.least)
        say(text, " to %s, by node type", sx_units_duration(range.most).text);
}

static bool is_late(const struct sx_ruling *ruling)
{
    return ruling->best && ruling->best->showing.time.p50 > ruling->wish->deadline;
}

static void describe(const struct sx_ruling *ruling, char text[SX_ADVICE_TEXT])
{
    const char *class = sx_bound_words[ruling->dossier->class];
    bool exact = ruling->evidence == SX_MATCH_EXACT && ruling->dossier->runs > 0;
    bool named = exact && ruling->sure;
    int runs = ruling->dossier->runs;

    say(text, SX_ADVICE_PREFIX "%s%s", class ? class : "", class ? "; " : "");
    (named ? describe_best : describe_range)(ruling, text);
    if (is_late(ruling))
        say(text, ", which misses its deadline");
    if (exact)
        say(text, " (from %d run%s%s)", runs, runs == 1 ? "" : "s",
            named && ruling->best->showing.runs == 0 ? " elsewhere" : "");
    else
        say(text, " (a guess from similar jobs)");
}

static void describe_steering(const struct sx_ruling *ruling, const struct sx_steering *steering,
                              char text[SX_ADVICE_TEXT])
{
    const char *label = steering->target->berth->label;

    if (steering->trial)
        say(text, "; trying %.60s this time (trial %d of at most %d)", label, steering->trial,
            steering->trials);
    else if (steering->target == ruling->best && ruling->evidence == SX_MATCH_EXACT)
        say(text, "; steering it there");
    else
        say(text, "; steering it to %.60s, which has room now", label);
}

/* What is wrong with the job's limits, or NULL. */
static const char *fault_of(const struct sx_asking *asking)
{
    if (asking->time.fault == SX_LIMIT_TOO_LOW)
        return "it may run out of time";
    if (asking->memory.fault == SX_LIMIT_TOO_LOW)
        return "it may run out of memory";
    if ((asking->time.fault == SX_LIMIT_TOO_HIGH && !isnan(asking->time.value)) ||
        (asking->memory.fault == SX_LIMIT_TOO_HIGH && !isnan(asking->memory.value)))
        return "smaller limits start sooner";
    return NULL;
}

bool sx_words_message(const struct sx_ruling *ruling, const struct sx_steering *steering,
                      char text[SX_ADVICE_TEXT])
{
    struct sx_asking asking = sx_asking_make(ruling, !steering->target);
    const char *fault = fault_of(&asking);
    bool guess = ruling->evidence == SX_MATCH_SIMILAR && ruling->dossier->runs > 0;
    char options[SX_ADVICE_TEXT];

    *text = '\0';
    if (!guess && !asking.time.fault && !asking.memory.fault && !is_late(ruling) &&
        !(ruling->matters && ruling->sure) && !steering->target)
        return false;
    if (range_of(ruling).most > 0)
        describe(ruling, text);
    if (steering->target)
        describe_steering(ruling, steering, text);
    sx_words_options(&asking, options);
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
