#include "fixture.h"

TEST(a_timeout_is_a_lower_bound)
{
    struct sx_observation observation = {.features = task_of(1, 0, -1, NAN),
                                         .type = FAST,
                                         .value = 60,
                                         .censored = true,
                                         .node_effect = NAN};

    reset_model(1);
    require(sx_model_observe(model, &observation) == 0);
    assert_true(median(observation.features, FAST) > 70);
}

TEST(memory_that_ran_out_is_a_lower_bound)
{
    struct sx_model *memory = sx_model_create_for_memory();
    struct sx_features job = task_of(1, 0, -1, NAN);

    require(memory && sx_model_type(memory, "fast") == FAST);
    for (int i = 0; i < 12; i++)
        require(sx_model_observe(memory, &(struct sx_observation){.features = job,
                                                                  .type = FAST,
                                                                  .value = i < 10 ? 1e9 : 4e9,
                                                                  .censored = i >= 10,
                                                                  .node_effect = NAN}) == 0);

    struct sx_estimate estimate = sx_model_estimate(memory, &job, FAST, NULL);

    assert_true(sx_estimate_quantile(&estimate, 0.5) > 4e9);
    sx_model_destroy(memory);
}
