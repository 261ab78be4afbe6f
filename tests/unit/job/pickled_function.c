#include "test.h"

#include <stdio.h>
#include <string.h>

#include "common/token.h"
#include "job/pickled_function.h"

/* The strings are in the order in which cloudpickle 3.1 writes them. */
TEST(a_pickles_function_is_named_however_it_was_pickled)
{
    static const char *const cases[][2] = {
        {"function json dumps args", "dumps"},
        {"function functools partial cloudpickle.cloudpickle _make_function _builtin_type CodeType "
         "x /a/main.py train cell __package__ args",
         "train"},
        {"function cloudpickle.cloudpickle _make_function _builtin_type CodeType /a/main.py "
         "<listcomp> open x train __package__",
         "train"},
        {"function cloudpickle.cloudpickle _make_skeleton_class builtins type Trainer object",
         "Trainer"},
        {"args json dumps", ""},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        char pickle[512] = "\x80\x05\x8c\xff", name[SX_MAX_LABEL];
        size_t size = strlen(pickle);
        const char *words = cases[i][0];

        for (struct sx_token word; sx_token_next(&words, " ", &word);)
            size += snprintf(pickle + size, sizeof(pickle) - size, "\x8c%c%.*s\x94R", word.length,
                             word.length, word.text);
        assert_int_equal(sx_pickled_function(pickle, size, name), *cases[i][1] != '\0');
        assert_string_equal(name, cases[i][1]);
        while (size-- > 0)
            assert_true(sx_pickled_function(pickle, size, name) == (*name != '\0'));
    }
}
