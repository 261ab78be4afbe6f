#include "job/run.h"

#include "test.h"

TEST(states_read_as_sacct_writes_them)
{
    static const struct {
        const char *text;
        enum sx_state state;
    } cases[] = {
        {"timeout", SX_STATE_TIMEOUT},          {"TO", SX_STATE_TIMEOUT},
        {"OUT_OF_ME+", SX_STATE_OUT_OF_MEMORY}, {"CANCELLED by 1000", SX_STATE_CANCELLED},
        {"CANCELLED +", SX_STATE_CANCELLED},    {"COMPLETE", SX_STATE_UNKNOWN},
        {"FAILED twice", SX_STATE_UNKNOWN},     {"+", SX_STATE_UNKNOWN},
    };

    for (int i = 0; i < SX_COUNT(cases); i++)
        assert_int_equal(sx_state_parse(cases[i].text), cases[i].state);
    for (int i = SX_STATE_UNKNOWN; i <= SX_STATE_STOPPED; i++)
        assert_int_equal(sx_state_parse(sx_state_name(i)), i);
}

TEST(a_limit_that_stops_a_run_censors_its_own_measure)
{
    static const struct {
        enum sx_state state;
        enum sx_state_use time, memory;
    } cases[] = {
        {SX_STATE_COMPLETED, SX_USE_EXACT, SX_USE_EXACT},
        {SX_STATE_TIMEOUT, SX_USE_CENSORED, SX_USE_EXACT},
        {SX_STATE_OUT_OF_MEMORY, SX_USE_NONE, SX_USE_CENSORED},
        {SX_STATE_FAILED, SX_USE_NONE, SX_USE_NONE},
        {SX_STATE_DEADLINE, SX_USE_NONE, SX_USE_NONE},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        assert_int_equal(sx_state_time_use(cases[i].state), cases[i].time);
        assert_int_equal(sx_state_memory_use(cases[i].state), cases[i].memory);
    }
}

TEST(a_message_carries_a_run_but_not_what_its_receiver_decides)
{
    struct sx_run sent = {.id = 7,
                          .task = -1,
                          .name = "map",
                          .key = {.kind = 1, .name_hash = 2, .exact_hash = 3, .inputs = 4},
                          .node = "n1",
                          .type = "",
                          .state = SX_STATE_TIMEOUT,
                          .seconds = 1.5,
                          .source = SX_RUN_IMPORTED},
                  received;
    json_object *message = json_object_new_object();

    sx_run_write(&sent, message);
    sx_run_read(&received, message);
    assert_true(received.id == 7 && received.task == -1 && received.seconds == 1.5);
    assert_memory_equal(&received.key, &sent.key, sizeof(sent.key));
    assert_string_equal(received.node, "n1");
    assert_int_equal(received.state, SX_STATE_TIMEOUT);
    assert_int_equal(received.source, SX_RUN_REPORTED);
    json_object_put(message);
}
