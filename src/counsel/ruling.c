#include "counsel/ruling.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/random.h"

#define CLEARLY 1.1      /* the ratio from which one option is better than another */
#define CAUTION 1.28     /* an untried type is judged this many deviations above its median */
#define LEAST_DOUBT 0.3  /* of an untried type */
#define WORTH_A_RUN 0.02 /* the least expected improvement, as a share */

enum {
    DRAWS = 2000
};

/* Options compare by their class, and then by their figure. Lower is better. */
struct merit {
    int class;
    double figure;
};

static double deadline_of(const struct sx_wish *wish)
{
    return fmin(fmin(wish->deadline, wish->limit), INFINITY);
}

static bool meets(const struct sx_ruling *ruling, const struct sx_option *option, double factor)
{
    return factor * option->showing.time.p50 <= deadline_of(ruling->wish) &&
           !(factor * option->showing.time.p90 > ruling->wish->limit);
}

/* If the job took so many times its median there. Where it is late anyway, only speed counts. */
static struct merit merit_at(const struct sx_ruling *ruling, const struct sx_option *option,
                             double factor)
{
    double time = factor * option->showing.time.p50;

    if (!meets(ruling, option, factor))
        return (struct merit){2, time};
    if (ruling->aim == SX_AIM_CHEAPEST && !isnan(option->cost))
        return (struct merit){0, factor * option->cost};
    return (struct merit){1, option->wait + time};
}

static bool better(struct merit a, struct merit b, double margin)
{
    return a.class != b.class ? a.class < b.class : margin * a.figure < b.figure;
}

static struct merit merit_of(const struct sx_ruling *ruling, const struct sx_option *option)
{
    return merit_at(ruling, option,
                    option->showing.runs > 0 ? 1 : exp(CAUTION * option->showing.doubt));
}

static bool usable(const struct sx_option *option)
{
    return option->allowed && option->showing.time.p50 > 0;
}

static bool sooner(const struct sx_option *a, const struct sx_option *b)
{
    return a->wait + a->showing.time.p50 < b->wait + b->showing.time.p50;
}

const struct sx_option *sx_ruling_best(const struct sx_ruling *ruling, sx_reachable *reachable,
                                       void *context)
{
    const struct sx_option *best = NULL;

    for (const struct sx_option *at = ruling->options; at < ruling->options + ruling->count; at++) {
        if (!usable(at) || (best && better(merit_of(ruling, best), merit_of(ruling, at), 1)))
            continue;
        if ((!best || better(merit_of(ruling, at), merit_of(ruling, best), 1) ||
             sooner(at, best)) &&
            (!reachable || reachable(ruling, at, context)))
            best = at;
    }
    return best;
}

bool sx_ruling_beats(const struct sx_ruling *ruling, const struct sx_option *one,
                     const struct sx_option *other)
{
    return better(merit_of(ruling, one), merit_of(ruling, other), CLEARLY);
}

static bool is_possible(struct sx_berth berth, const struct sx_wish *wish)
{
    berth.nodes = INT_MAX;
    return sx_berth_nodes_for(&berth, wish) > 0;
}

static void weigh_evidence(struct sx_ruling *ruling)
{
    const struct sx_dossier *dossier = ruling->dossier;
    const struct sx_wish *wish = ruling->wish;
    int repeats = wish->opaque || !sx_dossier_same_size(wish->size, dossier->size)
                      ? -1
                      : sx_dossier_repeats(dossier, wish->indexes);

    ruling->evidence = sx_dossier_is_empty(dossier) ? SX_MATCH_NONE
                       : repeats < 0                ? SX_MATCH_SIMILAR
                                                    : SX_MATCH_EXACT;
    ruling->strong = repeats >= SX_STRONG_REPEATS;
}

/* Of constraints, only those with one sort of operator are followed exactly. */
static bool is_sure(const struct sx_ruling *ruling)
{
    const char *constraint = ruling->wish->constraint;

    return ruling->best && !ruling->wish->restricted &&
           ruling->best->berth->reserved_nodes < ruling->best->berth->nodes &&
           (sx_constraint_is_plain(constraint) || !strpbrk(constraint, "&,*"));
}

void sx_ruling_make(struct sx_ruling *ruling, const struct sx_dossier *dossier,
                    const struct sx_berth *berths, int count, const struct sx_wish *wish,
                    enum sx_aim aim)
{
    bool priced = false;

    ruling->dossier = dossier;
    ruling->wish = wish;
    ruling->count = 0;
    for (int i = 0; i < SX_MIN(count, SX_MOST_BERTHS); i++) {
        struct sx_option option = {&berths[i], .wait = NAN, .cost = NAN};

        if (!sx_dossier_find(dossier, berths[i].type, wish->size, &option.showing))
            continue;
        if ((option.allowed = sx_berth_nodes_for(&berths[i], wish) > 0)) {
            option.wait = sx_berth_wait(&berths[i], wish);
            option.cost = sx_berth_rate(&berths[i], wish) * option.showing.time.p50 / 3600;
        }
        option.possible = is_possible(berths[i], wish);
        option.in_time = meets(ruling, &option, 1);
        priced |= !isnan(option.cost);
        ruling->options[ruling->count++] = option;
    }
    ruling->aim = priced ? aim : SX_AIM_SOONEST;
    ruling->best = sx_ruling_best(ruling, NULL, NULL);
    ruling->sure = is_sure(ruling);
    weigh_evidence(ruling);
    ruling->matters = false;
    for (const struct sx_option *at = ruling->options; at < ruling->options + ruling->count; at++)
        ruling->matters |= usable(at) && at->berth->type != ruling->best->berth->type &&
                           better(merit_of(ruling, ruling->best), merit_at(ruling, at, 1), CLEARLY);
}

/* What other jobs showed of a type need not hold for this one, so the gap that they suggest is
 * itself in doubt. */
static double doubt_of_untried(const struct sx_ruling *ruling, const struct sx_option *option)
{
    double gap = log(option->showing.time.p50 / ruling->best->showing.time.p50);

    return hypot(fmax(option->showing.doubt, LEAST_DOUBT), gap / 2);
}

/* The share of the best's figure that a run there is expected to save, by the midpoint rule. */
static double expected_improvement(const struct sx_ruling *ruling, const struct sx_option *option)
{
    const double step = 0.25;
    struct merit best = merit_at(ruling, ruling->best, 1);
    double doubt = doubt_of_untried(ruling, option), sum = 0;

    for (int i = -12; i < 12; i++) {
        double z = (i + 0.5) * step;
        struct merit merit = merit_at(ruling, option, exp(z * doubt));

        if (better(merit, best, 1))
            sum +=
                exp(-z * z / 2) * (merit.class < best.class ? 1 : 1 - merit.figure / best.figure);
    }
    return sum * step / sqrt(2 * M_PI);
}

/* A trial must not cost the job its deadline, or its life. */
static bool safe_to_try(const struct sx_ruling *ruling, const struct sx_option *option)
{
    if (!ruling->best->in_time)
        return option->showing.time.p50 <= CLEARLY * ruling->best->showing.time.p50;
    return option->in_time && !(option->showing.time.need * exp(doubt_of_untried(ruling, option)) >
                                ruling->wish->limit);
}

const struct sx_option *sx_ruling_trial(const struct sx_ruling *ruling, sx_reachable *reachable,
                                        void *context)
{
    const struct sx_option *trial = NULL;
    double most = WORTH_A_RUN;

    for (const struct sx_option *at = ruling->options; at < ruling->options + ruling->count; at++) {
        if (!usable(at) || at->showing.runs > 0 || at->showing.on_trial ||
            at->berth->type == ruling->best->berth->type || !safe_to_try(ruling, at))
            continue;

        double gain = expected_improvement(ruling, at);

        if (gain > most && (!reachable || reachable(ruling, at, context))) {
            most = gain;
            trial = at;
        }
    }
    return trial;
}

void sx_ruling_chances(const struct sx_ruling *ruling, double *chances)
{
    uint64_t seed = 1;

    for (int i = 0; i < ruling->count; i++)
        chances[i] = usable(&ruling->options[i]) ? 0 : NAN;
    for (int draw = 0; ruling->best && draw < DRAWS; draw++) {
        struct merit least = {0};
        int winner = -1;

        for (int i = 0; i < ruling->count; i++) {
            const struct sx_option *at = &ruling->options[i];

            if (!usable(at))
                continue;

            bool tried = at->showing.measured && !ruling->dossier->erratic &&
                         ruling->evidence == SX_MATCH_EXACT;
            double doubt = tried ? at->showing.doubt : doubt_of_untried(ruling, at);
            struct merit merit = merit_at(ruling, at, exp(doubt * sx_random_normal(&seed)));

            if (winner < 0 || better(merit, least, 1)) {
                least = merit;
                winner = i;
            }
        }
        chances[SX_MAX(winner, 0)] += 1.0 / DRAWS;
    }
}

static bool is_rival(const struct sx_option *other, const struct sx_option *option)
{
    return other->allowed && other->berth->type != option->berth->type;
}

/* Adds, one at a time, the feature that rules out the most rivals. */
bool sx_ruling_features(const struct sx_ruling *ruling, const struct sx_option *option, char *text,
                        size_t size)
{
    bool left[SX_MOST_BERTHS];
    int rivals = 0;
    size_t used = 0;

    for (int i = 0; i < ruling->count; i++)
        rivals += left[i] = is_rival(&ruling->options[i], option);
    while (rivals > 0 && used < size) {
        const char *features = option->berth->features;
        struct sx_item chosen = {0};
        int most = 0;

        for (struct sx_item item; sx_item_next(&features, ",", &item);) {
            int lacking = 0;

            for (int i = 0; i < ruling->count; i++)
                lacking += left[i] && !sx_item_is_in(item, ruling->options[i].berth->features);
            chosen = lacking > most ? item : chosen;
            most = SX_MAX(lacking, most);
        }
        if (most == 0)
            return false;
        for (int i = 0; i < ruling->count; i++)
            left[i] &= sx_item_is_in(chosen, ruling->options[i].berth->features);
        rivals -= most;
        used += snprintf(text + used, size - used, "%s%.*s", used ? "&" : "", chosen.length,
                         chosen.text);
    }
    return used > 0 && used < size;
}

bool sx_ruling_partition(const struct sx_ruling *ruling, const struct sx_option *option,
                         struct sx_item *partition)
{
    const char *named =
        *ruling->wish->partitions ? ruling->wish->partitions : option->berth->partitions;

    while (sx_item_next(&named, ",", partition)) {
        bool own = sx_item_is_in(*partition, option->berth->partitions);

        for (int i = 0; own && i < ruling->count; i++)
            own = !is_rival(&ruling->options[i], option) ||
                  !sx_item_is_in(*partition, ruling->options[i].berth->partitions);
        if (own)
            return true;
    }
    return false;
}
