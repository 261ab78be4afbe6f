#include "counsel/asking.h"

#include <math.h>
#include <string.h>

#include "common/array.h"
#include "counsel/limit.h"

/* A limit is worth a word if it is this many times too high, and by this much. */
#define TOO_HIGH 2.0
#define SPARE_SECONDS 600.0
#define SPARE_BYTES 1073741824.0

#define NEARLY_ALL 0.9 /* of its memory: samples miss the very peak at which a job is killed */
#define CLEARLY 1.1
#define DEVIATIONS 2.0 /* by which a type that the work has not run on may surprise */
#define NO_WAIT 1.0

/* Its median time there, with the doubt for it (-1) or against it (1). */
static double time_at_edge(const struct sx_option *option, int side)
{
    return option->showing.time.p50 *
           (option->showing.measured ? 1 : exp(side * DEVIATIONS * option->showing.doubt));
}

static double merit_at_edge(const struct sx_ruling *ruling, const struct sx_option *option,
                            int side)
{
    double time = time_at_edge(option, side);

    return ruling->aim == SX_AIM_CHEAPEST && ruling->best->in_time && option->in_time
               ? option->cost * time / option->showing.time.p50
               : time;
}

/* How many such jobs the type runs at once. */
static int slots_of(const struct sx_berth *berth, const struct sx_wish *wish)
{
    double each = wish->exclusive ? 1 : floor((double)berth->cpus / SX_MAX(wish->cpus, 1));
    int nodes = berth->nodes - berth->reserved_nodes;

    each = fmin(each, floor(berth->memory / wish->memory));
    if (wish->gpus > 0)
        each = fmin(each, floor((double)berth->gpus / wish->gpus));
    return sx_berth_nodes_for(berth, wish) > 1 ? nodes / sx_berth_nodes_for(berth, wish)
                                               : (int)fmin(nodes * each, 1e9);
}

/* A constraint stays in the script, and keeps each later job off idle nodes of other types. So the
 * type must have room, win for its own sake and not for the moment's queue, and serve the user's
 * usual burst before another type would have ended one job of it. */
static bool is_worth_binding(const struct sx_ruling *ruling)
{
    const struct sx_option *best = ruling->best;
    const struct sx_wish *wish = ruling->wish;
    int slots = slots_of(best->berth, wish);
    bool wins = false;

    if (ruling->evidence != SX_MATCH_EXACT || ruling->dossier->runs == 0 ||
        ruling->dossier->erratic || *wish->indexes || wish->dependent || best->wait > NO_WAIT ||
        slots < SX_MAX(wish->burst, 1))
        return false;

    double waves = ceil((double)SX_MAX(ruling->dossier->burst, 1) / slots);

    for (const struct sx_option *at = ruling->options; at < ruling->options + ruling->count; at++) {
        if (!at->allowed || at->berth->type == best->berth->type)
            continue;
        if (ruling->aim == SX_AIM_SOONEST && at->in_time &&
            at->showing.time.p50 < waves * best->showing.time.p50)
            return false;
        wins |= CLEARLY * merit_at_edge(ruling, best, 1) < merit_at_edge(ruling, at, -1);
    }
    return wins;
}

/* Slurm may refuse a job whose constraint one of its partitions cannot meet. */
static bool is_in_each_partition(const struct sx_berth *berth, const char *partitions)
{
    for (struct sx_item item; sx_item_next(&partitions, ",", &item);)
        if (!sx_item_is_in(item, berth->partitions))
            return false;
    return true;
}

/* The user's own constraint is kept, so a complex one cannot be added to. */
static void name_place(const struct sx_ruling *ruling, char *place, size_t size)
{
    const char *own = ruling->wish->constraint, *partitions = ruling->wish->partitions;
    struct sx_item partition;
    char features[96];

    if (sx_constraint_is_plain(own) && strlen(own) < 40 &&
        is_in_each_partition(ruling->best->berth, partitions) &&
        sx_ruling_features(ruling, ruling->best, features, sizeof(features))) {
        const char *quote = *own || strchr(features, '&') ? "'" : "";

        snprintf(place, size, "--constraint=%s%s%s%s%s", quote, own, *own ? "&" : "", features,
                 quote);
    } else if (*partitions && sx_ruling_partition(ruling, ruling->best, &partition)) {
        snprintf(place, size, "--partition=%.*s", partition.length, partition.text);
    }
}

/* The greatest figures of the types that the job may get. */
struct needs {
    struct sx_amount time, memory;
    double node_memory;
};

static struct needs needs_of(const struct sx_ruling *ruling, bool bound)
{
    struct needs needs = {{NAN, NAN, NAN, NAN}, {NAN, NAN, NAN, NAN}, NAN};

    for (const struct sx_option *at = ruling->options; at < ruling->options + ruling->count; at++) {
        if (!at->possible || (bound && at->berth->type != ruling->best->berth->type))
            continue;
        needs.time.need = fmax(needs.time.need, at->showing.time.need);
        needs.time.most = fmax(needs.time.most, at->showing.time.most);
        needs.memory.need = fmax(needs.memory.need, at->showing.memory.need);
        needs.memory.most = fmax(needs.memory.most, at->showing.memory.most);
        needs.node_memory = fmax(needs.node_memory, at->berth->memory);
    }
    return needs;
}

/* Limits, with their margins. Any may be NaN. */
struct choice {
    double own; /* the job's */
    double likely, safe;
    double ceiling; /* the highest that Slurm would take */
    double spare;
    bool too_low;
};

static struct sx_asked_limit choose(const struct sx_ruling *ruling, struct choice choice)
{
    double own = fmin(choice.own, INFINITY), ceiling = fmin(choice.ceiling, INFINITY);
    double enough = ruling->strong ? choice.safe : choice.likely;

    if (choice.too_low)
        return (struct sx_asked_limit){ceiling > own ? fmin(choice.likely, ceiling) : NAN,
                                       SX_LIMIT_TOO_LOW};
    return (struct sx_asked_limit){
        ruling->strong && choice.safe <= fmin(own, ceiling) ? choice.safe : NAN,
        own > TOO_HIGH * enough && own > enough + choice.spare ? SX_LIMIT_TOO_HIGH : SX_LIMIT_FITS};
}

/* No limit that is named may be one that this work has hit. */
static double limit_hit(const struct sx_ruling *ruling, double hit)
{
    return ruling->evidence == SX_MATCH_EXACT ? hit : NAN;
}

static double time_limit_for(const struct sx_ruling *ruling, double need)
{
    const struct sx_wish *wish = ruling->wish;
    double hit = sx_limit_time_need(limit_hit(ruling, ruling->dossier->time_hit), true);
    double limit = sx_limit_time(fmax(need, hit)) + wish->signal_lead;

    return sx_limit_time_rounded(limit < wish->least_time ? wish->least_time : limit);
}

static struct sx_asked_limit ask_time(const struct sx_ruling *ruling, const struct needs *needs)
{
    const struct sx_wish *wish = ruling->wish;
    struct sx_asked_limit asked = choose(
        ruling,
        (struct choice){wish->limit, time_limit_for(ruling, needs->time.need),
                        isnan(needs->time.most) ? NAN : time_limit_for(ruling, needs->time.most),
                        wish->most_time, SPARE_SECONDS,
                        wish->limit < needs->time.need + wish->signal_lead});

    if (!isnan(asked.value))
        asked.option = sx_limit_time_option_exact(asked.value);
    return asked;
}

static double memory_limit_for(const struct sx_ruling *ruling, double need)
{
    double hit = sx_limit_memory_need(limit_hit(ruling, ruling->dossier->memory_hit), true);
    int units = sx_wish_memory_units(ruling->wish);

    return units * sx_limit_memory_rounded(sx_limit_memory(fmax(need, hit)) / units);
}

/* Peaks are those of one node. On other nodes next time, one task alone may need as much; or all
 * may share a node. */
static double layout_factor(const struct sx_ruling *ruling)
{
    const struct sx_wish *wish = ruling->wish;

    if (wish->nodes == 1)
        return 1;
    if (wish->memory_per == SX_MEMORY_PER_CPU)
        return fmax((double)sx_wish_memory_units(wish) / SX_MAX(wish->task_cpus, 1), 1);
    return wish->nodes > 0 ? 1 : SX_MAX(ruling->dossier->nodes, 1);
}

static struct sx_asked_limit ask_memory(const struct sx_ruling *ruling, const struct needs *needs)
{
    const struct sx_wish *wish = ruling->wish;
    double failed = ruling->dossier->failed_peak, need = needs->memory.need;
    double most = layout_factor(ruling) * needs->memory.most;
    int units = sx_wish_memory_units(wish);

    /* Where Slurm does not allot memory, its nodes may be set to have next to none. */
    if (units == 0 || (isnan(needs->node_memory) && isnan(wish->memory)))
        return (struct sx_asked_limit){NAN};
    if (failed >= NEARLY_ALL * wish->memory)
        need = fmax(need, sx_limit_memory_need(failed, true));

    struct sx_asked_limit asked =
        choose(ruling, (struct choice){wish->memory, memory_limit_for(ruling, need),
                                       isnan(most) ? NAN : memory_limit_for(ruling, most),
                                       fmin(needs->node_memory, wish->most_memory), SPARE_BYTES,
                                       wish->memory < need});

    if (!isnan(asked.value))
        asked.option = sx_limit_memory_option_exact(asked.value / units, wish->memory_per);
    return asked;
}

struct sx_asking sx_asking_make(const struct sx_ruling *ruling, bool may_bind)
{
    struct sx_asking asking = {"", {NAN}, {NAN}};

    if (ruling->wish->partial)
        return asking;
    if (may_bind && ruling->matters && ruling->sure && is_worth_binding(ruling))
        name_place(ruling, asking.place, sizeof(asking.place));

    struct needs needs = needs_of(ruling, *asking.place);

    asking.time = ask_time(ruling, &needs);
    asking.memory = ask_memory(ruling, &needs);
    return asking;
}
