#ifndef SEXTANT_BAYESOPT_RPCH_RULE_H
#define SEXTANT_BAYESOPT_RPCH_RULE_H

#include "bayesopt/bayesopt.h"
#include "job/node_type.h"

/* RP-CH's heuristic rule: how well a configuration suits a class of job and its input. */

/* CPUs over memory, and the speeds of CPU, disk and network. */
enum {
    SX_RPCH_RULE_LEVELS = 4
};

/* rate1, from -1 to 1. An unknown class counts as mixed. */
double sx_rpch_rule_match(enum sx_job_class class, const enum sx_level levels[SX_RPCH_RULE_LEVELS]);

/* Of each of those figures, over the candidates. */
struct sx_rpch_ranges {
    double min[SX_RPCH_RULE_LEVELS], max[SX_RPCH_RULE_LEVELS];
};
struct sx_rpch_ranges sx_rpch_rule_ranges(const struct sx_bo_problem *problem);

/* rate1 of a type, by its levels within the ranges. */
double sx_rpch_rule_match_spec(enum sx_job_class class, const struct sx_bo_node_spec *spec,
                               const struct sx_rpch_ranges *ranges);

/* rate2: 1 while the input fits in memory, down to -1 at 50 times that; 0 if either is unknown. */
double sx_rpch_rule_memory_fit(double input_gib, double memory_gib);

/* 2 rate1 + rate2, by candidate. */
void sx_rpch_rule_rate(const struct sx_bo_problem *problem, double *rates);

#endif
