#include "bayesopt/rpch_rule.h"

#include <math.h>

#define MOST_INPUT_RATIO 50.0

double sx_rpch_rule_match(enum sx_job_class class, const enum sx_level levels[SX_RPCH_RULE_LEVELS])
{
    double sum = 0;

    for (int i = 0; i < SX_RPCH_RULE_LEVELS; i++) {
        enum sx_level wanted = SX_LEVEL_MEDIUM;

        if (class == SX_JOB_CLASS_CPU || class == SX_JOB_CLASS_IO)
            wanted = (class == SX_JOB_CLASS_CPU) == (i < 2) ? SX_LEVEL_HIGH : SX_LEVEL_LOW;
        /* As in the paper's example, a lack counts against a type, and a surplus does not. */
        sum += (levels[i] == wanted) - (wanted == SX_LEVEL_HIGH && levels[i] == SX_LEVEL_LOW);
    }
    return sum / SX_RPCH_RULE_LEVELS;
}

double sx_rpch_rule_memory_fit(double input_gib, double memory_gib)
{
    double ratio = input_gib / memory_gib;

    return isnan(ratio)
               ? 0
               : 1 - 2 * log(fmin(fmax(ratio, 1), MOST_INPUT_RATIO)) / log(MOST_INPUT_RATIO);
}

static double figure(const struct sx_bo_node_spec *offer, int i)
{
    return (double[]){offer->cpus / offer->mem_gib, offer->cpu_ghz, offer->disk_mbps,
                      offer->net_mbps}[i];
}

void sx_rpch_rule_rate(const struct sx_bo_problem *quest, double *rates)
{
    double least[SX_RPCH_RULE_LEVELS], most[SX_RPCH_RULE_LEVELS];

    for (int i = 0; i < SX_RPCH_RULE_LEVELS; i++) {
        least[i] = most[i] = NAN;
        for (int c = 0; c < quest->candidate_count; c++) {
            least[i] = fmin(least[i], figure(&quest->offers[quest->candidates[c].type], i));
            most[i] = fmax(most[i], figure(&quest->offers[quest->candidates[c].type], i));
        }
    }
    for (int c = 0; c < quest->candidate_count; c++) {
        const struct sx_bo_node_spec *offer = &quest->offers[quest->candidates[c].type];
        enum sx_level levels[SX_RPCH_RULE_LEVELS];

        for (int i = 0; i < SX_RPCH_RULE_LEVELS; i++)
            levels[i] = sx_level_of(figure(offer, i), least[i], most[i]);
        rates[c] =
            2 * sx_rpch_rule_match(quest->class, levels) +
            sx_rpch_rule_memory_fit(quest->input_gib, offer->mem_gib * quest->candidates[c].nodes);
    }
}
