#include "bayesopt/feature_space.h"

#include <math.h>
#include <stdlib.h>

#include "bayesopt/rpch_rule.h"
#include "common/array.h"
#include "common/error.h"
#include "common/hashtab.h"

/* Inputs within this factor are the same. */
#define SAME_INPUT_FACTOR 1.05

/* A source's relevance, against 1 for one that nothing is known of. */
#define SAME_CLASS_RELEVANCE 4.0
#define OTHER_CLASS_RELEVANCE 0.1
#define NEAREST_FACTOR 3.0
#define SAME_WORKLOAD_RELEVANCE 8.0 /* on another input */

/* Where time is all that counts, twice the CPUs must still save a twentieth of it. */
#define QUICKEST_PRICE_EXPONENT 0.07

enum {
    MAX_SOURCES = 48,
    MAX_OTHER_POINTS = 320
};

/* Of a node spec. */
enum {
    CPUS,
    CPU_SPEED,
    MEMORY,
    DISK_SPEED,
    NET_SPEED,
    DISK_SIZE,
    ATTRIBUTES
};

struct point_index {
    UT_hash_handle hh;
    struct sx_bo_config config;
    int point;
};

static bool belongs_to(const struct sx_bo_workload *data,
                       const struct sx_bo_observation *observation)
{
    return data->workload == observation->workload &&
           !(data->input_gib > observation->input_gib * SAME_INPUT_FACTOR) &&
           !(observation->input_gib > data->input_gib * SAME_INPUT_FACTOR);
}

bool sx_feature_space_is_target(const struct sx_feature_space *space,
                                const struct sx_bo_observation *observation)
{
    return belongs_to(&space->target, observation);
}

/* Logarithms. Memory and the speeds of disk and network grow with a node, so they are per CPU. */
static void log_attributes(const struct sx_bo_node_spec *spec, const double *imputed,
                           double *attributes)
{
    const double raw[ATTRIBUTES] = {spec->cpus,      spec->cpu_ghz,  spec->mem_gib,
                                    spec->disk_mbps, spec->net_mbps, spec->disk_gib};

    for (int f = 0; f < ATTRIBUTES; f++) {
        attributes[f] = log(raw[f]) - (f >= MEMORY ? attributes[CPUS] : 0);
        if (!isfinite(attributes[f]))
            attributes[f] = imputed[f];
    }
}

static void mean_attributes(const struct sx_bo_problem *problem, double *imputed)
{
    for (int f = 0; f < ATTRIBUTES; f++)
        imputed[f] = NAN;
    for (int f = 0; f < ATTRIBUTES; f++) {
        double attributes[ATTRIBUTES], sum = 0, known = 0;

        for (int i = 0; i < problem->spec_count; i++) {
            log_attributes(&problem->specs[i], imputed, attributes);
            sum += isnan(attributes[f]) ? 0 : attributes[f];
            known += !isnan(attributes[f]);
        }
        imputed[f] = sum / fmax(known, 1);
    }
}

static void compute_features(struct sx_feature_space *space)
{
    const struct sx_bo_problem *problem = space->problem;
    double imputed[ATTRIBUTES], f[ATTRIBUTES], mean[SX_BO_FEATURES] = {0}, cheapest = 1;

    mean_attributes(problem, imputed);
    for (int i = 0; i < problem->spec_count; i++)
        if (problem->specs[i].price_per_hour > 0)
            cheapest = fmin(cheapest, problem->specs[i].price_per_hour);
    for (int s = 0; s < space->point_count; s++) {
        struct sx_bo_point *point = &space->points[s];
        const struct sx_bo_node_spec *spec = &problem->specs[point->config.type];
        double price = spec->price_per_hour, nodes = sx_feature_space_nodes(spec, point->config);

        log_attributes(spec, imputed, f);
        point->feature[SX_BO_TOTAL_CPUS] = f[CPUS] + log(nodes);
        point->feature[SX_BO_TOTAL_MEMORY] = f[CPUS] + log(nodes) + f[MEMORY];
        point->feature[SX_BO_MEMORY_PER_CPU] = f[MEMORY];
        point->feature[SX_BO_CPU_SPEED] = f[CPU_SPEED];
        point->feature[SX_BO_CPUS_PER_NODE] = f[CPUS];
        point->feature[SX_BO_DISK_SPEED] = f[DISK_SPEED];
        point->feature[SX_BO_NET_SPEED] = f[NET_SPEED];
        point->feature[SX_BO_DISK_SIZE] = f[DISK_SIZE];
        point->log_price = log(price > 0 ? price * nodes : cheapest / 1000) - log(3600);
        if (problem->quickest)
            point->log_price = QUICKEST_PRICE_EXPONENT * point->feature[SX_BO_TOTAL_CPUS];
        for (int t = 0; s < problem->candidate_count && t < SX_BO_FEATURES; t++)
            mean[t] += point->feature[t] / problem->candidate_count;
    }
    for (int t = 0; t < SX_BO_FEATURES; t++) {
        space->low[t] = space->high[t] = NAN;
        for (int s = 0; s < space->point_count; s++)
            space->points[s].feature[t] -= mean[t];
        for (int c = 0; c < problem->candidate_count; c++) {
            space->low[t] = fmin(space->low[t], space->points[c].feature[t]);
            space->high[t] = fmax(space->high[t], space->points[c].feature[t]);
        }
    }
}

/* The configuration's point, which is added if there is room. Otherwise -1. */
static int point_of(struct sx_feature_space *space, struct point_index **table,
                    struct point_index *entries, struct sx_bo_config config)
{
    struct point_index *entry;

    HASH_FIND(hh, *table, &config, sizeof(config), entry);
    if (entry)
        return entry->point;
    if (space->point_count == space->problem->candidate_count + MAX_OTHER_POINTS)
        return -1;
    entry = &entries[space->point_count];
    *entry = (struct point_index){.config = config, .point = space->point_count++};
    space->points[entry->point].config = config;
    HASH_ADD(hh, *table, config, sizeof(config), entry);
    return entry->point;
}

static int add_observation(struct sx_bo_workload *data, int point,
                           const struct sx_bo_observation *observation)
{
    struct sx_bo_measurement *measurement = NULL;
    double log_time = log(observation->runtime_s < 1e-3 ? 1e-3 : observation->runtime_s);

    for (int i = 0; i < data->count && !measurement; i++)
        measurement = data->measurements[i].point == point ? &data->measurements[i] : NULL;
    if (!measurement && data->count == SX_BO_MAX_MEASUREMENTS)
        return 0;
    if (!measurement) {
        if (!(measurement = SX_PUSH(data->measurements, data->count)))
            return -1;
        *measurement = (struct sx_bo_measurement){.point = point, .log_time = NAN};
    }
    if (observation->completed && measurement->completed++)
        measurement->log_time += (log_time - measurement->log_time) / measurement->completed;
    else if (observation->completed)
        measurement->log_time = log_time;
    else if (!measurement->completed)
        measurement->log_time = fmax(measurement->log_time, log_time);
    return 0;
}

static double relevance_of(const struct sx_bo_problem *problem,
                           const struct sx_bo_observation *source)
{
    bool classed = problem->class && source->class;

    if (source->workload == problem->workload)
        return SAME_WORKLOAD_RELEVANCE;
    if (classed && source->class != problem->class)
        return OTHER_CLASS_RELEVANCE;
    return (classed ? SAME_CLASS_RELEVANCE : 1) *
           (source->workload == problem->nearest ? NEAREST_FACTOR : 1);
}

/* The rule says nothing of a job that is bound by neither the CPU nor I/O. */
static void match_types(struct sx_feature_space *space)
{
    const struct sx_bo_problem *problem = space->problem;

    if (problem->class != SX_JOB_CLASS_CPU && problem->class != SX_JOB_CLASS_IO)
        return;

    struct sx_rpch_ranges ranges = sx_rpch_rule_ranges(problem);

    for (int s = 0; s < space->point_count; s++)
        space->points[s].match = sx_rpch_rule_match_spec(
            problem->class, &problem->specs[space->points[s].config.type], &ranges);
}

static struct sx_bo_workload *workload_of(struct sx_feature_space *space,
                                          const struct sx_bo_observation *observation)
{
    if (belongs_to(&space->target, observation))
        return &space->target;
    for (int i = 0; i < space->source_count; i++)
        if (belongs_to(&space->sources[i], observation))
            return &space->sources[i];
    if (space->source_count == MAX_SOURCES)
        return NULL;
    space->sources[space->source_count] =
        (struct sx_bo_workload){.workload = observation->workload,
                                .input_gib = observation->input_gib,
                                .relevance = relevance_of(space->problem, observation)};
    return &space->sources[space->source_count++];
}

int sx_feature_space_init(struct sx_feature_space *space, const struct sx_bo_problem *problem,
                          struct sx_error *err)
{
    struct point_index *entries, *table = NULL;
    int capacity = problem->candidate_count + MAX_OTHER_POINTS, rc = 0;

    space->problem = problem;
    space->target =
        (struct sx_bo_workload){.workload = problem->workload, .input_gib = problem->input_gib};
    if (!SX_NEW(space->points, capacity) || !SX_NEW(space->sources, MAX_SOURCES) ||
        !SX_NEW(entries, capacity))
        return sx_fail_memory(err);
    for (int c = 0; c < problem->candidate_count; c++)
        point_of(space, &table, entries, problem->candidates[c]);
    /* Sources and points are limited, so the target's workload goes first, at any input size. */
    for (int others = 0; others < 2; others++) {
        for (int i = problem->observation_count - 1; i >= 0 && rc == 0; i--) {
            const struct sx_bo_observation *observation = &problem->observations[i];
            struct sx_bo_workload *data = (observation->workload != problem->workload) == others
                                              ? workload_of(space, observation)
                                              : NULL;
            int point = data ? point_of(space, &table, entries, observation->config) : -1;

            if (point >= 0 && !(observation->completed && isnan(observation->runtime_s)))
                rc = add_observation(data, point, observation);
            if (point >= 0 && data == &space->target)
                space->points[point].tried = true;
        }
    }
    HASH_CLEAR(hh, table);
    free(entries);
    compute_features(space);
    match_types(space);
    return rc < 0 ? sx_fail_memory(err) : 0;
}

double sx_feature_space_incumbent(const struct sx_feature_space *space)
{
    double best = NAN;

    for (int i = 0; i < space->target.count; i++) {
        const struct sx_bo_measurement *measurement = &space->target.measurements[i];

        if (measurement->completed && !(measurement->log_time > log(space->problem->deadline_s)))
            best = fmin(best, measurement->log_time + space->points[measurement->point].log_price);
    }
    return best;
}

void sx_feature_space_clear(struct sx_feature_space *space)
{
    for (int i = 0; i < space->source_count; i++)
        free(space->sources[i].measurements);
    free(space->target.measurements);
    free(space->sources);
    free(space->points);
    *space = (struct sx_feature_space){0};
}
