#include "predict/type_effects.h"

#include <math.h>

#include "common/array.h"

enum {
    USER_SEATS = 32, /* beyond them, once all are taken, a user's kinds displace each other */
    USER_VOTES = 4,  /* a user's say on a type is at most that of so many sure kinds */
    PASSES = 30,
};

struct sx_user_prior {
    UT_hash_handle hh;
    int64_t uid;
    double *effects; /* by type, or NaN */
    int count;
};

/* One witness's evidence on one type. */
struct vote {
    int64_t uid;
    int witness, type;
    double effect, trust;
    double say; /* trust, less what its user has too much */
};

struct tally {
    double sum, say, trust;
};

static void free_hearsay(struct sx_user_prior *hearsay)
{
    free(hearsay->effects);
    free(hearsay);
}

void sx_type_effects_clear(struct sx_type_effects *pool)
{
    for (int i = 0; i < pool->witness_count; i++)
        free(pool->witnesses[i].evidence);
    SX_HASHTAB_FREE(pool->hearsay, free_hearsay);
    free(pool->types);
    free(pool->told);
    free(pool->at_epoch);
}

static struct sx_normal belief_of(const struct sx_type_effects *pool, struct tally tally)
{
    double precision = tally.trust + 1 / pow(pool->priors->type, 2);

    return (struct sx_normal){tally.say > 0 ? tally.sum / tally.say * tally.trust / precision : 0,
                              1 / precision + pow(pool->priors->liking, 2)};
}

int sx_type_effects_reserve(struct sx_type_effects *pool, int type)
{
    while (pool->type_count <= type) {
        int told = pool->type_count, at_epoch = told;

        if (!SX_PUSH(pool->told, told) || !SX_PUSH(pool->at_epoch, at_epoch) ||
            !SX_PUSH(pool->types, pool->type_count))
            return -1;
        pool->types[pool->type_count - 1] = belief_of(pool, (struct tally){0});
    }
    return 0;
}

bool sx_type_effects_has_data(const struct sx_type_effects *pool, int type)
{
    return pool->types[type].variance < belief_of(pool, (struct tally){0}).variance;
}

void sx_type_effects_remove_kind(struct sx_type_effects *pool, struct sx_kind_history *track)
{
    if (!track->seat)
        return;

    struct sx_contributor *witness = &pool->witnesses[track->seat - 1];

    free(witness->evidence);
    *witness = pool->witnesses[--pool->witness_count];
    witness->track->seat = track->seat;
    track->seat = 0;
    pool->news++;
}

static void make_room(struct sx_type_effects *pool, int64_t uid)
{
    const struct sx_contributor *oldest = pool->witnesses, *own = NULL;
    int seats = 0;

    for (const struct sx_contributor *at = pool->witnesses;
         at < pool->witnesses + SX_MAX_CONTRIBUTORS; at++) {
        oldest = at->called < oldest->called ? at : oldest;
        if (at->uid == uid) {
            own = !own || at->called < own->called ? at : own;
            seats++;
        }
    }
    sx_type_effects_remove_kind(pool, (seats >= USER_SEATS ? own : oldest)->track);
}

void sx_type_effects_kind_changed(struct sx_type_effects *pool, struct sx_kind_history *track)
{
    if (!track->travelled)
        return;
    if (!track->seat) {
        if (pool->witness_count == SX_MAX_CONTRIBUTORS)
            make_room(pool, track->key.uid);
        pool->witnesses[pool->witness_count++] = (struct sx_contributor){track, track->key.uid};
        track->seat = (short)pool->witness_count;
    }
    pool->witnesses[track->seat - 1].called = ++pool->calls;
    pool->news += sx_type_effects_has_data(pool, track->samples[track->count - 1].type)
                      ? 1
                      : SX_MAX_CONTRIBUTORS;
}

static void take_evidence(struct sx_type_effects *pool, struct sx_kind_histories *tracks,
                          struct sx_contributor *witness)
{
    struct sx_kind_history *track = witness->track;
    struct sx_fit_prior setting = sx_type_effects_prior(pool, witness->uid);
    struct sx_fit_cache *views = sx_kind_histories_fits(
        tracks, track, track->samples[track->count - 1].variant, &setting, pool->epoch);
    int count;
    const struct sx_effect_estimate *evidence =
        views ? sx_fit_cache_effect_estimates(views, setting, &count) : NULL;

    if (!evidence)
        return;
    free(witness->evidence);
    witness->evidence_count = SX_NEW(witness->evidence, count) ? count : 0;
    for (int i = 0; i < witness->evidence_count; i++)
        witness->evidence[i] = evidence[i];
    witness->testified = track->learned;
}

static int by_user_and_type(const void *a, const void *b)
{
    const struct vote *x = a, *y = b;

    return x->uid != y->uid ? (x->uid > y->uid) - (x->uid < y->uid) : x->type - y->type;
}

/* Returns their number. */
static int take_votes(const struct sx_type_effects *pool, struct vote *votes)
{
    double liking = pow(pool->priors->liking, 2);
    int count = 0;

    for (int w = 0; w < pool->witness_count; w++) {
        const struct sx_contributor *witness = &pool->witnesses[w];

        for (int i = 0; witness->evidence_count > 1 && i < witness->evidence_count; i++) {
            const struct sx_effect_estimate *said = &witness->evidence[i];

            votes[count++] = (struct vote){witness->uid, w, said->type, said->effect.mean,
                                           1 / (said->effect.variance + liking)};
        }
    }
    sx_array_sort(votes, count, sizeof(*votes), by_user_and_type);
    for (int first = 0, end; first < count; first = end) {
        double total = 0;

        for (end = first; end < count && !by_user_and_type(&votes[first], &votes[end]); end++)
            total += votes[end].trust;
        for (int i = first; i < end; i++)
            votes[i].say = votes[i].trust * fmin(USER_VOTES / liking / total, 1);
    }
    return count;
}

/* Each witness's level given the types' effects, and then those given the levels. */
static void count_votes(struct sx_type_effects *pool, const struct vote *votes, int count,
                        struct tally *types)
{
    struct tally levels[SX_MAX_CONTRIBUTORS];

    memset(levels, 0, pool->witness_count * sizeof(*levels));
    memset(types, 0, pool->type_count * sizeof(*types));
    for (const struct vote *vote = votes; vote < votes + count; vote++) {
        levels[vote->witness].sum += vote->trust * (vote->effect - pool->types[vote->type].mean);
        levels[vote->witness].trust += vote->trust;
    }
    for (const struct vote *vote = votes; vote < votes + count; vote++) {
        const struct tally *level = &levels[vote->witness];

        types[vote->type].sum += vote->say * (vote->effect - level->sum / level->trust);
        types[vote->type].say += vote->say;
        types[vote->type].trust += vote->trust;
    }
    for (int type = 0; type < pool->type_count; type++)
        pool->types[type] = belief_of(pool, types[type]);
}

/* Returns whether the beliefs have moved. */
static bool believe(struct sx_type_effects *pool)
{
    struct vote *votes = NULL;
    struct tally *types = NULL;
    int count = 0;
    bool moved = false;

    for (int i = 0; i < pool->witness_count; i++)
        count += pool->witnesses[i].evidence_count;
    if (SX_NEW(votes, count) && SX_NEW(types, pool->type_count)) {
        count = take_votes(pool, votes);
        for (int pass = 0; pass < PASSES; pass++)
            count_votes(pool, votes, count, types);
    }
    for (int type = 0; type < pool->type_count; type++)
        moved |= fabs(pool->types[type].mean - pool->at_epoch[type]) > 0.01;
    for (int type = 0; moved && type < pool->type_count; type++)
        pool->at_epoch[type] = pool->types[type].mean;
    pool->epoch += moved;
    free(votes);
    free(types);
    return moved;
}

void sx_type_effects_update(struct sx_type_effects *pool, struct sx_kind_histories *tracks)
{
    struct sx_contributor *heard[SX_MAX_CONTRIBUTORS];
    int count = 0;

    /* Among many witnesses, a few more runs change nothing. */
    if (pool->news <= pool->witness_count / 16)
        return;
    pool->news = 0;
    for (struct sx_contributor *at = pool->witnesses; at < pool->witnesses + pool->witness_count;
         at++)
        if (!at->evidence || !sx_kind_history_is_current(at->track, at->testified))
            heard[count++] = at;
    /* With few samples, a kind tells size from type better once the types are roughly known. */
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < count; i++)
            take_evidence(pool, tracks, heard[i]);
        if (!believe(pool))
            break;
    }
}

int sx_type_effects_set_user_prior(struct sx_type_effects *pool, int64_t uid, int type,
                                   double effect)
{
    struct sx_user_prior *hearsay;

    HASH_FIND(hh, pool->hearsay, &uid, sizeof(uid), hearsay);
    if (!hearsay) {
        if (!SX_NEW(hearsay, 1))
            return -1;
        hearsay->uid = uid;
        HASH_ADD(hh, pool->hearsay, uid, sizeof(uid), hearsay);
        if (!SX_HASHTAB_ADDED(hearsay)) {
            free(hearsay);
            return -1;
        }
    }
    while (hearsay->count <= type) {
        if (!SX_PUSH(hearsay->effects, hearsay->count))
            return -1;
        hearsay->effects[hearsay->count - 1] = NAN;
    }
    pool->epoch += !sx_type_effects_has_data(pool, type) && hearsay->effects[type] != effect;
    hearsay->effects[type] = effect;
    return 0;
}

struct sx_fit_prior sx_type_effects_prior(struct sx_type_effects *pool, int64_t uid)
{
    struct sx_user_prior *hearsay;

    HASH_FIND(hh, pool->hearsay, &uid, sizeof(uid), hearsay);
    for (int type = 0; hearsay && type < pool->type_count; type++) {
        pool->told[type] = pool->types[type];
        if (type < hearsay->count && isfinite(hearsay->effects[type]) &&
            !sx_type_effects_has_data(pool, type))
            pool->told[type].mean = hearsay->effects[type];
    }
    return (struct sx_fit_prior){pool->priors, hearsay ? pool->told : pool->types,
                                 pool->type_count};
}
