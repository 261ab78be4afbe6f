#include "balance/policy.h"

#include <math.h>

enum {
    MAX_REFINEMENTS = 64
};

/* A refinement must gain this share of the time, or rounding would decide who waits. */
#define MIN_GAIN 0.002

struct packing {
    const struct sx_policy_worker *workers;
    const double *costs;
    int worker_count, count;
    double end[SX_MAX_PACKED_WORKERS];
    int owner[SX_MAX_PACKED_ITEMS];
};

static double end_with(const struct packing *packing, int worker, double cost)
{
    double end = packing->end[worker] + cost * packing->workers[worker].slowness;

    return cost > 0 && end > packing->workers[worker].deadline ? INFINITY : end;
}

/* On the worker that would finish it first; worker 0 wins a tie. */
static void place(struct packing *packing, int item)
{
    double cost = packing->costs[item], best = INFINITY;

    packing->owner[item] = -1;
    for (int w = 0; w < packing->worker_count; w++) {
        if (end_with(packing, w, cost) < best) {
            best = end_with(packing, w, cost);
            packing->owner[item] = w;
        }
    }
    if (packing->owner[item] >= 0)
        packing->end[packing->owner[item]] = best;
}

struct move {
    int item, worker, other; /* the other item comes back in return, or is -1 */
    double cost, end;
};

static void try_move(const struct packing *packing, struct move move, struct move *best)
{
    int owner = packing->owner[move.item];

    move.cost = packing->costs[move.item] - (move.other < 0 ? 0 : packing->costs[move.other]);
    move.end =
        fmax(end_with(packing, owner, -move.cost), end_with(packing, move.worker, move.cost));
    if (move.worker != owner && move.end < best->end)
        *best = move;
}

/* Makes the move or swap that best relieves the worker that ends last. False if none does. */
static bool refine(struct packing *packing)
{
    int last = -1;

    for (int i = 0; i < packing->count; i++)
        if (packing->owner[i] >= 0 &&
            (last < 0 || packing->end[packing->owner[i]] > packing->end[last]))
            last = packing->owner[i];
    if (last < 0)
        return false;

    struct move best = {.item = -1, .end = (1 - MIN_GAIN) * packing->end[last]};

    for (int i = 0; i < packing->count; i++) {
        for (int w = 0; packing->owner[i] == last && w < packing->worker_count; w++)
            try_move(packing, (struct move){.item = i, .worker = w, .other = -1}, &best);
        for (int j = i + 1; packing->owner[i] == last && j < packing->count; j++)
            if (packing->owner[j] >= 0)
                try_move(packing, (struct move){.item = i, .worker = packing->owner[j], .other = j},
                         &best);
    }
    if (best.item < 0)
        return false;
    packing->end[last] = end_with(packing, last, -best.cost);
    packing->end[best.worker] = end_with(packing, best.worker, best.cost);
    packing->owner[best.item] = best.worker;
    if (best.other >= 0)
        packing->owner[best.other] = last;
    return true;
}

int sx_policy_pack(const struct sx_policy_worker *workers, int worker_count, const double *costs,
                   int count, bool whole)
{
    struct packing packing = {
        .workers = workers, .costs = costs, .worker_count = worker_count, .count = count};

    for (int w = 0; w < worker_count; w++)
        packing.end[w] = workers[w].free;
    for (int item = 0; item < count; item++)
        place(&packing, item);
    for (int i = 0; whole && i < MAX_REFINEMENTS && refine(&packing); i++)
        ;
    for (int item = 0; item < count; item++)
        if (packing.owner[item] == 0)
            return item;
    return -1;
}
