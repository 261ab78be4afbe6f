#include "bayesopt/prior_mean.h"

#include <stdlib.h>

#include "bayesopt/gp.h"
#include "common/array.h"
#include "common/error.h"

/* Standard deviations of log times: from run to run; of a type's own quirk; and of what is smooth
 * but follows no law, which varies over SMOOTH_REACH in squared traits. */
#define NOISE 0.1
#define QUIRK 0.1
#define SMOOTH 0.15
#define SMOOTH_REACH 2.0

/* The laws count as this many peers; and with this many, half is known of what workloads share. */
#define LAW_PEERS 3.0
#define HALF_KNOWN 6.0

/* The level is all but free. */
#define LEVEL_VARIANCE 25.0

enum {
    ROUNDS = 3
};

/* Before any run: log time against each trait, and how much workloads differ in that. Time falls a
 * little slower than CPUs grow, and ever slower, as by Amdahl's law. */
static const struct {
    double slope, doubt;
} laws[SX_BO_FEATURES] = {
    [SX_BO_TOTAL_CPUS] = {-0.75, 0.2},  [SX_BO_MEMORY_PER_CPU] = {-0.1, 0.1},
    [SX_BO_CPU_SPEED] = {-0.5, 0.3},    [SX_BO_CPUS_PER_NODE] = {0, 0.06},
    [SX_BO_DISK_SPEED] = {-0.05, 0.08}, [SX_BO_NET_SPEED] = {-0.03, 0.04},
};
#define BEND 0.05

static double law(const struct sx_bo_point *spot)
{
    double sum = BEND * pow(spot->trait[SX_BO_TOTAL_CPUS], 2);

    for (int t = 0; t < SX_BO_FEATURES; t++)
        sum += laws[t].slope * spot->trait[t];
    return sum;
}

double sx_prior_mean_kernel(const struct sx_bo_point *a, const struct sx_bo_point *b)
{
    const double *x = a->trait, *y = b->trait;
    double cpus = pow(x[SX_BO_TOTAL_CPUS] - y[SX_BO_TOTAL_CPUS], 2);
    double memory = pow(x[SX_BO_TOTAL_MEMORY] - y[SX_BO_TOTAL_MEMORY], 2);
    double node = pow(x[SX_BO_CPUS_PER_NODE] - y[SX_BO_CPUS_PER_NODE], 2);
    double sum = QUIRK * QUIRK * (a->setup.type == b->setup.type) +
                 SMOOTH * SMOOTH * sx_gp_matern((cpus + memory + node / 4) / SMOOTH_REACH);

    for (int t = 0; t < SX_BO_FEATURES; t++)
        sum += laws[t].doubt * laws[t].doubt * x[t] * y[t];
    return sum;
}

/* A run that failed after longer than it was allowed, or than others took, would have taken longer
 * still. */
bool sx_prior_mean_response(const struct sx_bo_workload *career, int sighting, double deadline,
                            double *log_time, double *variance)
{
    const struct sx_bo_measurement *seen = &career->sightings[sighting];
    double slowest = NAN;

    *log_time = seen->log_time + (seen->completed ? 0 : 0.3);
    *variance = seen->completed ? NOISE * NOISE * (1 + 1.0 / seen->completed) / 2 : 0.3 * 0.3;
    for (int i = 0; !seen->completed && i < career->count; i++)
        if (career->sightings[i].completed)
            slowest = fmax(slowest, career->sightings[i].log_time);
    return seen->completed || seen->log_time >= fmin(slowest, log(deadline));
}

/* One peer's readings. Spots on which any peer has run have a row in the table of the kernel. */
struct peer {
    const struct sx_feature_space *terrain;
    double *const *kernel;
    struct sx_gp gp;
    int *spots, count;
    double *times, *variances, *weights;
};

static double covariance(const void *context, int i, int j)
{
    const struct peer *peer = context;

    return LEVEL_VARIANCE + peer->kernel[peer->spots[i]][peer->spots[j]] +
           (i == j ? peer->variances[i] : 0);
}

static int prepare(struct peer *peer, const struct sx_bo_workload *career, double **kernel,
                   struct sx_error *err)
{
    const struct sx_feature_space *terrain = peer->terrain;

    peer->kernel = kernel;
    if (!SX_NEW(peer->spots, career->count) || !SX_NEW(peer->times, 3 * career->count))
        return sx_fail_memory(err);
    peer->variances = peer->times + career->count;
    peer->weights = peer->variances + career->count;
    for (int i = 0; i < career->count; i++) {
        int spot = career->sightings[i].spot, n = peer->count;

        if (!sx_prior_mean_response(career, i, NAN, &peer->times[n], &peer->variances[n]))
            continue;
        peer->spots[peer->count++] = spot;
        if (kernel[spot])
            continue;
        if (!SX_NEW(kernel[spot], terrain->spot_count))
            return sx_fail_memory(err);
        for (int s = 0; s < terrain->spot_count; s++)
            kernel[spot][s] = sx_prior_mean_kernel(&terrain->spots[spot], &terrain->spots[s]);
    }
    return sx_gp_fit(&peer->gp, peer->count, covariance, peer, err);
}

static void trace(struct peer *peer, const double *common, double *shape)
{
    for (int i = 0; i < peer->count; i++)
        peer->weights[i] = peer->times[i] - peer->times[0] - common[peer->spots[i]];
    sx_gp_solve(&peer->gp, peer->weights);
    for (int s = 0; s < peer->terrain->spot_count; s++)
        shape[s] = common[s];
    for (int i = 0; i < peer->count; i++)
        for (int s = 0; s < peer->terrain->spot_count; s++)
            shape[s] += peer->weights[i] * peer->kernel[peer->spots[i]][s];
}

/* The common shape is the peers' mean, drawn towards the laws. A peer with few runs
 * follows it where it has not been, so the two are worked out in turn. */
static void settle(struct sx_prior_mean *shapes, struct peer *peers,
                   const struct sx_feature_space *terrain)
{
    int count = terrain->spot_count;

    for (int round = 0; round <= ROUNDS; round++) {
        for (int s = 0; s < count; s++) {
            double sum = LAW_PEERS * law(&terrain->spots[s]);

            for (int p = 0; round && p < terrain->peer_count; p++)
                sum += shapes->peers[p * count + s];
            shapes->common[s] = sum / (LAW_PEERS + (round ? terrain->peer_count : 0));
        }
        for (int p = 0; p < terrain->peer_count; p++)
            trace(&peers[p], shapes->common, &shapes->peers[p * count]);
    }
}

int sx_prior_mean_fit(struct sx_prior_mean *shapes, const struct sx_feature_space *terrain,
                      struct sx_error *err)
{
    struct peer *peers = NULL;
    double **kernel = NULL, witnesses = 0;
    int rc = 0;

    if (!SX_NEW(shapes->common, terrain->spot_count) ||
        !SX_NEW(shapes->peers, (size_t)terrain->peer_count * terrain->spot_count) ||
        !SX_NEW(peers, terrain->peer_count) || !SX_NEW(kernel, terrain->spot_count))
        rc = sx_fail_memory(err);
    for (int p = 0; rc == 0 && p < terrain->peer_count; p++) {
        peers[p].terrain = terrain;
        rc = prepare(&peers[p], &terrain->peers[p], kernel, err);
        witnesses += peers[p].count / (peers[p].count + 12.0);
    }
    if (rc == 0)
        settle(shapes, peers, terrain);
    shapes->trust = witnesses / (witnesses + HALF_KNOWN);
    for (int p = 0; peers && p < terrain->peer_count; p++) {
        sx_gp_clear(&peers[p].gp);
        free(peers[p].spots);
        free(peers[p].times);
    }
    for (int s = 0; kernel && s < terrain->spot_count; s++)
        free(kernel[s]);
    free(kernel);
    free(peers);
    return rc;
}

void sx_prior_mean_clear(struct sx_prior_mean *shapes)
{
    free(shapes->common);
    free(shapes->peers);
    *shapes = (struct sx_prior_mean){0};
}
