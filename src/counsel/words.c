#include "counsel/words.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "counsel/limit.h"

/* A limit is worth a word if it is this many times too high, and by this much. */
#define TOO_HIGH 2.0
#define SPARE_SECONDS 600.0
#define SPARE_BYTES 1073741824.0

__attribute__((format(printf, 2, 3))) static void say(char text[SX_ADVICE_TEXT], const char *format,
                                                      ...)
{
    size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, SX_ADVICE_TEXT - used, format, arguments);
    va_end(arguments);
}

/* The user's own constraint is kept, so a complex one cannot be added to. */
static void name_place(const struct sx_ruling *ruling, char *place, size_t size)
{
    const char *own = ruling->wish->constraint;
    struct sx_item partition;
    char features[96];

    if (sx_constraint_is_plain(own) && strlen(own) < 40 &&
        sx_ruling_features(ruling, ruling->best, features, sizeof(features))) {
        const char *quote = *own || strchr(features, '&') ? "'" : "";

        snprintf(place, size, "--constraint=%s%s%s%s%s", quote, own, *own ? "&" : "", features,
                 quote);
    } else if (sx_ruling_partition(ruling, ruling->best, &partition)) {
        snprintf(place, size, "--partition=%.*s", partition.length, partition.text);
    }
}

/* The most that the job needs on the types that it may get. */
static void find_needs(const struct sx_ruling *ruling, bool bound, double *time, double *memory)
{
    *time = *memory = NAN;
    for (const struct sx_option *at = ruling->options; at < ruling->options + ruling->count; at++) {
        if (bound ? at == ruling->best : at->allowed) {
            *time = fmax(*time, at->showing.time.need);
            *memory = fmax(*memory, at->showing.memory.need);
        }
    }
}

struct sx_asking sx_words_asking(const struct sx_ruling *ruling, bool bind)
{
    struct sx_asking asking = {""};

    if (bind && ruling->matters)
        name_place(ruling, asking.place, sizeof(asking.place));
    find_needs(ruling, *asking.place, &asking.time, &asking.memory);
    asking.time = sx_limit_time(asking.time);
    asking.memory = sx_limit_memory(asking.memory);
    return asking;
}

void sx_words_options(const struct sx_asking *asking, char text[SX_ADVICE_TEXT])
{
    snprintf(text, SX_ADVICE_TEXT, "%s", asking->place);
    if (!isnan(asking->time))
        say(text, "%s%s", *text ? " " : "", sx_limit_time_option(asking->time).text);
    if (!isnan(asking->memory))
        say(text, "%s%s", *text ? " " : "", sx_limit_memory_option(asking->memory).text);
}

static void describe(const struct sx_ruling *ruling, char text[SX_ADVICE_TEXT])
{
    const struct sx_option *best = ruling->best;
    const char *class = sx_bound_words[ruling->dossier->class];
    const char *merit = !ruling->matters                ? ""
                        : !best->in_time                ? "quickest "
                        : ruling->aim == SX_AIM_SOONEST ? "soonest done "
                                                        : "cheapest ";
    int runs = ruling->dossier->runs;

    say(text, "sextant: %s%s%son %.60s: about %s", class ? class : "", class ? "; " : "", merit,
        best->berth->label, sx_units_duration(best->showing.time.p50).text);
    if (best->wait >= 1)
        say(text, " after a wait of %s", sx_units_duration(best->wait).text);
    if (best->showing.time.p50 > ruling->wish->deadline)
        say(text, ", which misses its deadline");
    say(text, " (from %d run%s%s)", runs, runs == 1 ? "" : "s",
        best->showing.runs > 0 ? "" : " elsewhere");
}

static bool too_high(double limit, double asked, double spare)
{
    return limit > TOO_HIGH * asked && limit > asked + spare;
}

/* What is wrong with the job's limits, or NULL. */
static const char *fault_of(const struct sx_ruling *ruling, const struct sx_asking *asking)
{
    const struct sx_wish *wish = ruling->wish;
    const struct sx_showing *best = &ruling->best->showing;

    if (wish->limit < best->time.need)
        return "it may run out of time";
    if (wish->memory < best->memory.need)
        return "it may run out of memory";
    if (too_high(fmin(wish->limit, INFINITY), asking->time, SPARE_SECONDS) ||
        too_high(wish->memory, asking->memory, SPARE_BYTES))
        return "smaller limits start sooner";
    return NULL;
}

bool sx_words_message(const struct sx_ruling *ruling, const struct sx_steering *steering,
                      char text[SX_ADVICE_TEXT])
{
    char options[SX_ADVICE_TEXT];

    *text = '\0';
    if (!ruling->best)
        return false;

    struct sx_asking asking = sx_words_asking(ruling, !steering->target && !steering->planned);
    const char *fault = fault_of(ruling, &asking);
    bool late = ruling->best->showing.time.p50 > ruling->wish->deadline;

    if (!fault && !late && !ruling->matters && !steering->target)
        return false;
    describe(ruling, text);
    if (steering->target && steering->trial)
        say(text, "; trying %.60s this time (trial %d of at most %d)",
            steering->target->berth->label, steering->trial, steering->trials);
    else if (steering->target == ruling->best)
        say(text, "; steering it there");
    else if (steering->target)
        say(text, "; steering it to %.60s, which has room now", steering->target->berth->label);
    sx_words_options(&asking, options);
    say(text, "\nsextant: ask for %s", options);
    if (fault)
        say(text, " (%s)", fault);
    return true;
}
