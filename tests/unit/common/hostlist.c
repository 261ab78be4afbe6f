#include "test.h"

#include "common/hostlist.h"

TEST(a_hostlist_contains_names_of_the_width_that_it_is_written_in)
{
    static const char list[] = "gpu[08-10,12],n[8-11] r[1-2]n[1-4],login";
    static const char *const in[] = {"gpu08", "gpu10", "gpu12", "n8", "n11", "r2n4", "login"};
    static const char *const out[] = {"gpu8", "gpu11", "gpu010", "n08", "r3n1", "r1n", "log", ""};

    assert_true(sx_hostlist_is_valid(list));
    for (int i = 0; i < SX_COUNT(in); i++)
        assert_true(sx_hostlist_contains(list, in[i]));
    for (int i = 0; i < SX_COUNT(out); i++)
        assert_false(sx_hostlist_contains(list, out[i]));
}

TEST(malformed_hostlists_are_invalid_and_contain_nothing)
{
    static const char *const lists[] = {"", "n[1", "n[1-", "n[]", "n[a]", "n1]", "n*"};

    for (int i = 0; i < SX_COUNT(lists); i++)
        assert_false(sx_hostlist_is_valid(lists[i]) || sx_hostlist_contains(lists[i], "n1"));
}

TEST(a_hostlist_gives_its_first_host_and_its_prefix)
{
    static const struct {
        const char *list, *first;
        size_t prefix;
    } cases[] = {{"n3", "n3", 1},
                 {"gpu-1-2", "gpu-1-2", 3},
                 {"gpu[07-09,12],n3", "gpu07", 3},
                 {"r[1,2]n[3-4]-ib", "r1n3-ib", 1},
                 {"a,b", "a", 1},
                 {"n[1-", "n1", 1}};
    char host[16];

    for (int i = 0; i < SX_COUNT(cases); i++) {
        sx_hostlist_first(cases[i].list, host, sizeof(host));
        assert_string_equal(host, cases[i].first);
        assert_int_equal(sx_hostlist_prefix_length(cases[i].list), cases[i].prefix);
        assert_int_equal(sx_hostlist_is_single(cases[i].list), i < 2);
    }
    sx_hostlist_first("node[10-12]", host, 4);
    assert_string_equal(host, "nod");
}
