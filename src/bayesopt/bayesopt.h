#ifndef SEXTANT_BAYESOPT_BAYESOPT_H
#define SEXTANT_BAYESOPT_BAYESOPT_H

#include <stdbool.h>
#include <stdint.h>

#include "job/class.h"

struct sx_error;

/* Bayesian optimisation under a constraint: finds, in few runs, the cheapest configuration (a node
 * type and a count) on which a workload meets its deadline. It keeps no state. What is unknown is
 * NaN. doc/optimiser.md describes the methods. */

enum {
    SX_BO_MAX_CANDIDATES = 5000
};

enum sx_bo_method {
    SX_BO_AUTO,  /* gp_mixture.h */
    SX_BO_RP_CH, /* rpch_cherrypick.h */
    SX_BO_CHERRYPICK,
    SX_BO_RANDOM,
};

/* By method, up to NULL. */
extern const char *const sx_bo_method_names[];

/* One node of a type. Only the price, which may be 0, must be known. */
struct sx_bo_node_spec {
    double cpus, mem_gib, cpu_ghz, disk_mbps, net_mbps, disk_gib;
    double price_per_hour;
};

struct sx_bo_config {
    int type; /* an index into the specs */
    int nodes;
    int cpus; /* on all its nodes together, or 0 if it has them whole */
};

/* A run of any workload. */
struct sx_bo_observation {
    int workload; /* any number that tells them apart */
    struct sx_bo_config config;
    double input_gib;
    double runtime_s; /* of a failed run, until it stopped */
    bool completed;
    enum sx_job_class class; /* of its workload */
};

struct sx_bo_problem {
    const struct sx_bo_node_spec *specs;
    const struct sx_bo_config *candidates;        /* at least one, and no two alike */
    const struct sx_bo_observation *observations; /* oldest first; not only of candidates */
    int spec_count, candidate_count, observation_count;
    int workload; /* the target */
    double input_gib;
    double deadline_s;
    enum sx_job_class class;
    int nearest;   /* the workload whose curves are most like the target's; or the target */
    bool quickest; /* the least time is wanted, and of nearly equal times the fewest CPUs */
    enum sx_bo_method method;
    uint64_t seed;
};

/* The target's posterior at a candidate. Before its first timed run, only tried and priority
 * are known. */
struct sx_bo_posterior {
    bool tried;
    double runtime_s, cost; /* medians */
    double log_sd;          /* of the run time */
    double feasibility;     /* the probability that a run completes within the deadline */
    double priority;        /* the method runs the untried candidate with the highest */
    double improvement;     /* that auto expects of a run, in log cost; or NaN */
};

struct sx_bo_suggestion {
    int next; /* the untried candidate to run now, or -1 if all were tried */
    int best; /* the target's cheapest observation that met the deadline, or -1 */
};

/* posteriors is by candidate. Only auto predicts. Returns 0, or -1 (ENOMEM, EDOM). */
int sx_bo_suggest(const struct sx_bo_problem *problem, struct sx_bo_suggestion *suggestion,
                  struct sx_bo_posterior *posteriors, struct sx_error *err);

double sx_bo_cost(const struct sx_bo_problem *problem, struct sx_bo_config config,
                  double runtime_s);

#endif
