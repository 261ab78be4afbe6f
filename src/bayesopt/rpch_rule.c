#include "bayesopt/rpch_rule.h"

#include <math.h>

#define MAX_INPUT_RATIO 50.0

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

    return isnan(ratio) ? 0
                        : 1 - 2 * log(fmin(fmax(ratio, 1), MAX_INPUT_RATIO)) / log(MAX_INPUT_RATIO);
}

static double attribute(const struct sx_bo_node_spec *spec, int i)
{
    return (double[]){spec->cpus / spec->mem_gib, spec->cpu_ghz, spec->disk_mbps,
                      spec->net_mbps}[i];
}

struct sx_rpch_ranges sx_rpch_rule_ranges(const struct sx_bo_problem *problem)
{
    struct sx_rpch_ranges ranges;

    for (int i = 0; i < SX_RPCH_RULE_LEVELS; i++) {
        ranges.min[i] = ranges.max[i] = NAN;
        for (int c = 0; c < problem->candidate_count; c++) {
            double value = attribute(&problem->specs[problem->candidates[c].type], i);

            ranges.min[i] = fmin(ranges.min[i], value);
            ranges.max[i] = fmax(ranges.max[i], value);
        }
    }
    return ranges;
}

double sx_rpch_rule_match_spec(enum sx_job_class class, const struct sx_bo_node_spec *spec,
                               const struct sx_rpch_ranges *ranges)
{
    enum sx_level levels[SX_RPCH_RULE_LEVELS];

    for (int i = 0; i < SX_RPCH_RULE_LEVELS; i++)
        levels[i] = sx_level_of(attribute(spec, i), ranges->min[i], ranges->max[i]);
    return sx_rpch_rule_match(class, levels);
}

void sx_rpch_rule_rate(const struct sx_bo_problem *problem, double *rates)
{
    struct sx_rpch_ranges ranges = sx_rpch_rule_ranges(problem);

    for (int c = 0; c < problem->candidate_count; c++) {
        const struct sx_bo_node_spec *spec = &problem->specs[problem->candidates[c].type];

        rates[c] = 2 * sx_rpch_rule_match_spec(problem->class, spec, &ranges) +
                   sx_rpch_rule_memory_fit(problem->input_gib,
                                           spec->mem_gib * problem->candidates[c].nodes);
    }
}
