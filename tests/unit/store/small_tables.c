#include "fixture.h"
#include "store/gains.h"
#include "store/inputs.h"
#include "store/query.h"
#include "store/switches.h"

static int count_sizes(struct sx_store *store, int64_t uid, int64_t inputs)
{
    struct sx_input_set set = {0};
    bool found = sx_store_find_input_sizes(store, uid, inputs, &set);
    int count = set.stated.count;

    sx_input_set_clear(&set);
    return found ? count : -1;
}

STORE_TEST(input_sizes_come_back_to_their_owner_until_they_are_purged)
{
    require(sx_store_add_input_sizes(*state, 1000, 17, "R;0:AbCd", 5, NULL) == 0);
    require(sx_store_add_input_sizes(*state, 1000, 18, "no sizes", 9, NULL) == 0);
    assert_int_equal(count_sizes(*state, 1000, 17), 2);
    assert_int_equal(count_sizes(*state, 1000, 18), -1);
    assert_int_equal(count_sizes(*state, 7, 17), -1);
    assert_int_equal(store_purge(*state, 6), 1);
    assert_int_equal(count_sizes(*state, 1000, 17), -1);
}

STORE_TEST(a_user_keeps_only_the_latest_long_input_sizes)
{
    char text[1205] = "A;0:";

    memset(text + 4, 'A', 1200);
    require(sx_store_add_input_sizes(*state, 7, 1, text, 0, NULL) == 0);
    for (int i = 1; i <= 1001; i++)
        require(sx_store_add_input_sizes(*state, 1000, i, text, i, NULL) == 0);
    assert_int_equal(count_sizes(*state, 1000, 1), -1);
    assert_int_equal(count_sizes(*state, 1000, 2), 600);
    assert_int_equal(count_sizes(*state, 7, 1), 600);
}

STORE_TEST(gains_add_up_by_mode_and_unknown_is_not_zero)
{
    static const double saved_s[] = {30, -3, -10, NAN};
    struct sx_store_gain_totals totals;

    for (int i = 0; i < SX_COUNT(saved_s); i++) {
        struct sx_gain gain = {.pipeline = i,
                               .saved_s = saved_s[i],
                               .stock_s = isnan(saved_s[i]) ? NAN : 100,
                               .seen = i};

        require(sx_store_add_gain(*state, &gain, NULL) >= 0);
    }
    require(sx_store_sum_gains(*state, false, &totals, NULL) >= 0);
    assert_true(totals.pipelines == 3 && totals.unknown == 1 && totals.losses == 1);
    assert_true(totals.saved_s == 17 && totals.stock_s == 300);
    require(sx_store_sum_gains(*state, true, &totals, NULL) >= 0);
    assert_true(totals.pipelines == 0 && isnan(totals.saved_s));
    assert_int_equal(store_purge(*state, 2), 2);
}

STORE_TEST(a_pause_is_stored)
{
    for (int i = 0; i < 3; i++) {
        assert_int_equal(sx_store_is_paused(*state, NULL), i % 2);
        require(sx_store_set_paused(*state, i % 2 == 0, NULL) >= 0);
    }
}

STORE_TEST(a_parameter_or_a_column_without_a_field_is_an_error)
{
    static const struct sx_field fields[] = {{.name = "n", .type = SX_FIELD_INT}, {0}};
    int n = 1;

    assert_int_equal(sx_store_read(*state, "SELECT :m AS n", fields, &n, NULL), -1);
    assert_int_equal(sx_store_read(*state, "SELECT :n AS m", fields, &n, NULL), -1);
    assert_int_equal(errno, EINVAL);
    assert_int_equal(sx_store_read(*state, "SELECT :n + 1 AS n", fields, &n, NULL), 1);
    assert_int_equal(n, 2);
}
