#include "test.h"

#include "proto/messages.h"

TEST(messages_that_point_outside_are_refused)
{
    json_object *object = json_tokener_parse("{\"hosts\": [{}], \"jobs\": [{\"node\": 1}], "
                                             "\"steered\": [], \"orders\": [{\"node\": 1}]}");
    struct sx_snapshot snapshot;
    struct sx_placements orders;

    assert_int_equal(sx_snapshot_read(&snapshot, object), -1);
    assert_int_equal(sx_placements_read(&orders, object, 1), -1);
    sx_placements_clear(&orders);
    assert_int_equal(sx_placements_read(&orders, object, 2), 0);
    sx_placements_clear(&orders);
    sx_snapshot_clear(&snapshot);
    json_object_put(object);
}
