#include "fixture.h"

struct sx_model *model;
uint64_t random_state;
double now;
const struct sx_fallback fallback = {.value = 100, .log_sd = 1, .input_bytes = NAN};
const double unlike_speeds[TYPES] = {1, 3, 1.7}, like_speeds[TYPES] = {1, 1, 1};

static const char *const nodes[NODES] = {"fast1", "slow1", "mid1", "fast2", "slow2", "mid2"};

void reset_model(int seed)
{
    sx_model_destroy(model);
    model = sx_model_create();
    require(model && sx_model_type(model, "fast") == FAST && sx_model_type(model, "slow") == SLOW &&
            sx_model_type(model, "mid") == MID);
    random_state = seed;
    now = 0;
}

struct sx_features task_of(int kind, int array_id, int index, double size)
{
    struct sx_features features = variant_of(kind, array_id, index, size);

    features.kind = kind;
    return features;
}

struct sx_features variant_of(int variant, int array_id, int index, double size)
{
    return (struct sx_features){.uid = 1,
                                .kind = 1,
                                .exact_hash = variant,
                                .array_id = array_id,
                                .index = index,
                                .input_bytes = size};
}

void observe(struct sx_features features, int type, double seconds, double noise, const char *node)
{
    struct sx_observation observation = {.features = features,
                                         .type = type,
                                         .node = node,
                                         .value = seconds * (type == SLOW ? 3 : 1) *
                                                  exp(noise * sx_random_normal(&random_state)),
                                         .node_effect = NAN};

    require(sx_model_observe(model, &observation) == 0);
}

void observe_rounded(struct sx_features features, int node, double seconds)
{
    double span =
        seconds * exp(0.03 * sx_random_normal(&random_state)) + sx_random_unit(&random_state);
    struct sx_observation observation = {.features = features,
                                         .type = node % TYPES,
                                         .node = nodes[node],
                                         .value = fmax(span - fmin(0.5, span / 2), 0.3),
                                         .end_time = now++,
                                         .node_effect = NAN};

    require(sx_model_observe(model, &observation) == 0);
}

double median(struct sx_features features, int type)
{
    return exp(sx_model_estimate(model, &features, type, &fallback).log.mean);
}

void assert_nodes_usual(void)
{
    for (int node = 0; node < NODES; node++)
        assert_near(sx_model_node_slowdown(model, nodes[node], now), 1, 0.1);
}

void assert_speeds(const double *slowdowns, double tolerance)
{
    for (int type = 0; type < TYPES; type++)
        assert_near(sx_model_type_slowdown(model, type) / sx_model_type_slowdown(model, FAST) /
                        slowdowns[type],
                    1, tolerance);
    assert_nodes_usual();
}
