#include "advise/rule.h"

#include <math.h>

#define MOST_INPUT_RATIO 50.0

double sx_rule_match(enum sx_bound class, const enum sx_level levels[SX_RULE_LEVELS])
{
    double sum = 0;

    for (int i = 0; i < SX_RULE_LEVELS; i++) {
        enum sx_level wanted = SX_LEVEL_MEDIUM;

        if (class == SX_BOUND_CPU || class == SX_BOUND_IO)
            wanted = (class == SX_BOUND_CPU) == (i < 2) ? SX_LEVEL_HIGH : SX_LEVEL_LOW;
        /* As in the paper's example, a lack counts against a type, and a surplus does not. */
        sum += (levels[i] == wanted) - (wanted == SX_LEVEL_HIGH && levels[i] == SX_LEVEL_LOW);
    }
    return sum / SX_RULE_LEVELS;
}

double sx_rule_fit(double input_gib, double memory_gib)
{
    double ratio = input_gib / memory_gib;

    return isnan(ratio)
               ? 0
               : 1 - 2 * log(fmin(fmax(ratio, 1), MOST_INPUT_RATIO)) / log(MOST_INPUT_RATIO);
}

static double figure(const struct sx_offer *offer, int i)
{
    return (double[]){offer->cpus / offer->mem_gib, offer->cpu_ghz, offer->disk_mbps,
                      offer->net_mbps}[i];
}

void sx_rule_rate(const struct sx_quest *quest, double *rates)
{
    double least[SX_RULE_LEVELS], most[SX_RULE_LEVELS];

    for (int i = 0; i < SX_RULE_LEVELS; i++) {
        least[i] = most[i] = NAN;
        for (int c = 0; c < quest->candidate_count; c++) {
            least[i] = fmin(least[i], figure(&quest->offers[quest->candidates[c].type], i));
            most[i] = fmax(most[i], figure(&quest->offers[quest->candidates[c].type], i));
        }
    }
    for (int c = 0; c < quest->candidate_count; c++) {
        const struct sx_offer *offer = &quest->offers[quest->candidates[c].type];
        enum sx_level levels[SX_RULE_LEVELS];

        for (int i = 0; i < SX_RULE_LEVELS; i++)
            levels[i] = sx_types_level(figure(offer, i), least[i], most[i]);
        rates[c] = 2 * sx_rule_match(quest->class, levels) +
                   sx_rule_fit(quest->input_gib, offer->mem_gib * quest->candidates[c].nodes);
    }
}
