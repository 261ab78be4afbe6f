#include "test.h"

#include "job/input_sizes.h"

TEST(sizes_survive_their_encoding)
{
    uint64_t random = 1;
    struct sx_input_size items[500];
    struct sx_input_sizes sizes = {.items = items, .count = SX_COUNT(items)}, read;

    for (int i = 0, index = 0; i < sizes.count; i++)
        items[sizes.count - 1 - i] = (struct sx_input_size){
            index += 1 + sx_random_below(&random, 2), floor(exp(35 * sx_random_unit(&random))) - 1};

    char *text = sx_input_sizes_encode(&sizes);

    require(text && sx_input_sizes_decode(text, &read) == 0);
    for (int i = 0; i < sizes.count; i++)
        assert_near(sx_input_sizes_find(&read, 7, items[i].index), items[i].bytes,
                    0.006 * (items[i].bytes + 1));
    assert_true(isnan(sx_input_sizes_find(&read, 0, 0)));
    free(read.items);
    free(text);
}

TEST(malformed_sizes_are_refused)
{
    static const char *const bad[] = {"",        "X;0:00", "A;0:0",           "A;5:00;2:00",
                                      "A;-1:00", "A;0:!!", "A;99999999999:00"};

    for (int i = 0; i < SX_COUNT(bad); i++) {
        struct sx_input_sizes sizes;

        assert_int_equal(sx_input_sizes_decode(bad[i], &sizes), -1);
        free(sizes.items);
    }
}
