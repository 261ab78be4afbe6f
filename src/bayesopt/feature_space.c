#include "bayesopt/feature_space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/error.h"
#include "common/hashtab.h"

/* Inputs within this factor are the same. */
#define SAME_INPUT 1.05

enum {
    MOST_PEERS = 48,
    MOST_SIGHTINGS = 160,
    MOST_OTHER_SPOTS = 320,
    FIGURES = 6 /* an offer's, before its price */
};

struct place {
    UT_hash_handle hh;
    struct sx_bo_config setup;
    int spot;
};

static bool is_of(const struct sx_bo_workload *career, const struct sx_bo_observation *trial)
{
    return career->workload == trial->workload &&
           !(career->input_gib > trial->input_gib * SAME_INPUT) &&
           !(trial->input_gib > career->input_gib * SAME_INPUT);
}

bool sx_feature_space_is_target(const struct sx_feature_space *terrain,
                                const struct sx_bo_observation *trial)
{
    return is_of(&terrain->own, trial);
}

/* Logarithms. Memory and the speeds of disk and network grow with a node, so they are per CPU. */
static void offer_figures(const struct sx_bo_node_spec *offer, const double *typical,
                          double *figures)
{
    const double raw[FIGURES] = {offer->cpus,      offer->cpu_ghz,  offer->mem_gib,
                                 offer->disk_mbps, offer->net_mbps, offer->disk_gib};

    for (int f = 0; f < FIGURES; f++) {
        figures[f] = log(raw[f]) - (f > 1 ? figures[0] : 0);
        if (!isfinite(figures[f]))
            figures[f] = typical[f];
    }
}

static void typical_figures(const struct sx_bo_problem *quest, double *typical)
{
    for (int f = 0; f < FIGURES; f++)
        typical[f] = NAN;
    for (int f = 0; f < FIGURES; f++) {
        double figures[FIGURES], sum = 0, known = 0;

        for (int i = 0; i < quest->offer_count; i++) {
            offer_figures(&quest->offers[i], typical, figures);
            sum += isnan(figures[f]) ? 0 : figures[f];
            known += !isnan(figures[f]);
        }
        typical[f] = sum / fmax(known, 1);
    }
}

static void describe(struct sx_feature_space *terrain)
{
    const struct sx_bo_problem *quest = terrain->quest;
    double typical[FIGURES], f[FIGURES], mean[SX_BO_FEATURES] = {0}, cheapest = 1;

    typical_figures(quest, typical);
    for (int i = 0; i < quest->offer_count; i++)
        if (quest->offers[i].price_per_hour > 0)
            cheapest = fmin(cheapest, quest->offers[i].price_per_hour);
    for (int s = 0; s < terrain->spot_count; s++) {
        struct sx_bo_point *spot = &terrain->spots[s];
        const struct sx_bo_node_spec *offer = &quest->offers[spot->setup.type];
        double price = offer->price_per_hour, nodes = spot->setup.nodes;

        offer_figures(offer, typical, f);
        memcpy(spot->trait,
               (double[]){f[0] + log(nodes), f[0] + log(nodes) + f[2], f[2], f[1], f[0], f[3], f[4],
                          f[5]},
               sizeof(spot->trait));
        spot->log_price = log(price > 0 ? price * nodes : cheapest / 1000) - log(3600);
        for (int t = 0; s < quest->candidate_count && t < SX_BO_FEATURES; t++)
            mean[t] += spot->trait[t] / quest->candidate_count;
    }
    for (int s = 0; s < terrain->spot_count; s++)
        for (int t = 0; t < SX_BO_FEATURES; t++)
            terrain->spots[s].trait[t] -= mean[t];
}

/* The setup's spot, which is added if there is room. Otherwise -1. */
static int spot_of(struct sx_feature_space *terrain, struct place **table, struct place *places,
                   struct sx_bo_config setup)
{
    struct place *place;

    HASH_FIND(hh, *table, &setup, sizeof(setup), place);
    if (place)
        return place->spot;
    if (terrain->spot_count == terrain->quest->candidate_count + MOST_OTHER_SPOTS)
        return -1;
    place = &places[terrain->spot_count];
    *place = (struct place){.setup = setup, .spot = terrain->spot_count++};
    terrain->spots[place->spot].setup = setup;
    HASH_ADD(hh, *table, setup, sizeof(setup), place);
    return place->spot;
}

static int note(struct sx_bo_workload *career, int spot, const struct sx_bo_observation *trial)
{
    struct sx_bo_measurement *seen = NULL;
    double log_time = log(trial->runtime < 1e-3 ? 1e-3 : trial->runtime);

    for (int i = 0; i < career->count && !seen; i++)
        seen = career->sightings[i].spot == spot ? &career->sightings[i] : NULL;
    if (!seen && career->count == MOST_SIGHTINGS)
        return 0;
    if (!seen) {
        if (!(seen = SX_PUSH(career->sightings, career->count)))
            return -1;
        *seen = (struct sx_bo_measurement){spot, NAN};
    }
    if (trial->completed && seen->completed++)
        seen->log_time += (log_time - seen->log_time) / seen->completed;
    else if (trial->completed)
        seen->log_time = log_time;
    else if (!seen->completed)
        seen->log_time = fmax(seen->log_time, log_time);
    seen->failed += !trial->completed;
    return 0;
}

static struct sx_bo_workload *career_of(struct sx_feature_space *terrain,
                                        const struct sx_bo_observation *trial)
{
    if (is_of(&terrain->own, trial))
        return &terrain->own;
    for (int i = 0; i < terrain->peer_count; i++)
        if (is_of(&terrain->peers[i], trial))
            return &terrain->peers[i];
    if (terrain->peer_count == MOST_PEERS)
        return NULL;
    terrain->peers[terrain->peer_count] =
        (struct sx_bo_workload){trial->workload, trial->input_gib};
    return &terrain->peers[terrain->peer_count++];
}

int sx_feature_space_init(struct sx_feature_space *terrain, const struct sx_bo_problem *quest,
                          struct sx_error *err)
{
    struct place *places, *table = NULL;
    int room = quest->candidate_count + MOST_OTHER_SPOTS, rc = 0;

    terrain->quest = quest;
    terrain->own = (struct sx_bo_workload){quest->workload, quest->input_gib};
    if (!SX_NEW(terrain->spots, room) || !SX_NEW(terrain->peers, MOST_PEERS) ||
        !SX_NEW(places, room))
        return sx_fail_memory(err);
    for (int c = 0; c < quest->candidate_count; c++)
        spot_of(terrain, &table, places, quest->candidates[c]);
    /* Room goes first to the workload itself, on this input or another. */
    for (int others = 0; others < 2; others++) {
        for (int i = quest->trial_count - 1; i >= 0 && rc == 0; i--) {
            const struct sx_bo_observation *trial = &quest->trials[i];
            struct sx_bo_workload *career =
                (trial->workload != quest->workload) == others ? career_of(terrain, trial) : NULL;
            int spot = career ? spot_of(terrain, &table, places, trial->setup) : -1;

            if (spot >= 0 && !(trial->completed && isnan(trial->runtime)))
                rc = note(career, spot, trial);
            if (spot >= 0 && career == &terrain->own)
                terrain->spots[spot].tried = true;
        }
    }
    HASH_CLEAR(hh, table);
    free(places);
    describe(terrain);
    return rc < 0 ? sx_fail_memory(err) : 0;
}

void sx_feature_space_clear(struct sx_feature_space *terrain)
{
    for (int i = 0; i < terrain->peer_count; i++)
        free(terrain->peers[i].sightings);
    free(terrain->own.sightings);
    free(terrain->peers);
    free(terrain->spots);
    *terrain = (struct sx_feature_space){0};
}
