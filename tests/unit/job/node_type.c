#include "job/node_type.h"

#include "test.h"

/* Databases hold these texts. */
TEST(ids_keep_their_stored_form)
{
    struct sx_node_type type = {
        .features = "a,b", .cpus = 8, .memory_mib = 4096, .gres = "gpu:t4:2", .partitions = "p,q"};
    struct sx_strtab strings = {0};
    char id[SX_MAX_TYPE_ID];

    sx_node_type_format_id(&type, id);
    assert_string_equal(id, "a,b|8|4096|gpu:t4:2|p,q");
    assert_string_equal(sx_node_type_refine_id(id, NULL, 0, &strings), id);
    assert_string_equal(sx_node_type_refine_id(id, NULL, 2, &strings), "a,b|8|4096|gpu:t4:2|p,q|2");
    assert_string_equal(sx_node_type_refine_id(id, "big", 2, &strings), "|||||big");
    assert_string_equal(sx_node_type_refine_id("a|8|1||p|1", NULL, 2, &strings), "a|8|1||p|1");
    sx_strtab_clear(&strings);
}

TEST(an_id_parses_to_the_fields_that_give_it)
{
    static const char *const cases[][2] = {{"a,b|8|4096|gpu:2|p", "a,b|8|4096|gpu:2|p"},
                                           {"|2|1||", "|2|1||"},
                                           {"unknown", "unknown|0|0||"}};
    struct sx_strtab strings = {0};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_node_type type;
        char id[SX_MAX_TYPE_ID];

        assert_int_equal(sx_node_type_parse(&type, cases[i][0], &strings), 0);
        assert_string_equal(type.id, cases[i][0]);
        sx_node_type_format_id(&type, id);
        assert_string_equal(id, cases[i][1]);
    }
    sx_strtab_clear(&strings);
}
