#include "fixture.h"

TEST(a_node_that_turns_slow_is_noticed_and_its_effect_decays)
{
    reset_model(1);
    for (int i = 0; i < 3 * TASKS; i++)
        observe(task_of(1, 0, -1, NAN), FAST, i % 3 == 0 && i > 2 * TASKS ? 20 : 10, 0.05,
                i % 3 ? "good" : "bad");
    assert_near(sx_model_node_slowdown(model, "bad", 0), 2, 0.3);
    assert_near(sx_model_node_slowdown(model, "good", 0), 1, 0.1);
    assert_near(sx_model_node_slowdown(model, "bad", 7 * 86400), 1, 0.01);
}

TEST(one_outlier_is_not_put_down_to_the_node)
{
    reset_model(1);
    for (int i = 0; i < TASKS; i++)
        observe(task_of(1, 0, -1, NAN), FAST, i == TASKS - 1 ? 40 : 10, 0.05, "node");
    assert_near(sx_model_node_slowdown(model, "node", 0), 1, 0.05);
}

TEST(a_reassigned_effect_moves_from_the_task_to_its_node)
{
    struct sx_features task = task_of(1, 7, 3, NAN);

    reset_model(1);
    observe(task, FAST, 30, 0, "node");
    assert_near(median(task, FAST), 30, 0.1);
    sx_model_reassign_node_effect(model, &task, "node", 0, log(3), 0);
    assert_near(sx_model_node_slowdown(model, "node", 0), 3, 1e-9);
    assert_near(median(task, FAST), 10, 0.1);
}

TEST(a_users_slowdown_is_that_of_the_type_times_that_of_the_node)
{
    struct sx_features task = task_of(1, 7, 3, NAN);

    reset_model(1);
    sx_model_reassign_node_effect(model, &task, "node", 0, log(3), 0);
    require(sx_model_set_user_prior(model, 1, SLOW, log(2)) == 0);
    assert_near(sx_model_slowdown(model, 1, SLOW, "node", 0), 6, 1e-9);
    assert_true(isnan(sx_model_slowdown(model, 2, SLOW, "node", 0)));
}
