#include "advice/profile_cache.h"

#include "test.h"

static void add(struct sx_profile_cache *cache, struct sx_profile_key key, int runs)
{
    json_object *profile = json_object_new_object(), *sent = json_object_new_object();

    require(sx_kind_profile_write(&(struct sx_kind_profile){.key = key, .runs = runs}, profile) ==
            0);
    sx_fields_write(sx_profile_key_fields, &key, sent);
    sx_json_set_string(sent, "text", sx_json_text(profile));
    sx_profile_cache_add(cache, sx_profile_entry_create(sent));
    json_object_put(profile);
    json_object_put(sent);
}

static struct sx_kind_profile *find(struct sx_profile_cache *cache, int64_t kind)
{
    struct sx_kind_profile *profile =
        sx_profile_cache_find(cache, (struct sx_profile_key){1, kind});

    require(profile);
    return profile;
}

TEST(using_profiles_costs_bounded_memory_and_loses_none)
{
    struct sx_profile_cache cache = {0};
    int kinds = SX_MAX_UNPACKED_PROFILES + 50;

    require(sx_strtab_add(&cache.type_ids, "type") == 0);
    for (int kind = 1; kind <= kinds; kind++)
        add(&cache, (struct sx_profile_key){1, kind}, kind);

    size_t bytes = cache.bytes;

    for (int kind = 1; kind <= kinds; kind++)
        find(&cache, kind)->explorations = 2;
    assert_int_equal(cache.bytes, bytes);
    add(&cache, (struct sx_profile_key){1, 1, 7}, 1);
    assert_int_equal(cache.unpacked_count, SX_MAX_UNPACKED_PROFILES);
    add(&cache, (struct sx_profile_key){1, 2}, 9);
    for (int kind = 1; kind <= kinds; kind++) {
        assert_int_equal(find(&cache, kind)->runs, kind == 2 ? 9 : kind);
        assert_int_equal(find(&cache, kind)->explorations, 2);
        sx_profile_cache_forget(&cache, 1, kind);
    }
    assert_null(sx_profile_cache_find(&cache, (struct sx_profile_key){1, 1, 7}));
    assert_int_equal(cache.bytes + cache.unpacked_count, 0);
    sx_strtab_clear(&cache.type_ids);
}
