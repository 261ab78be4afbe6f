#include "job/pickled_function.h"

#include <stdio.h>
#include <string.h>

#include "common/token.h"

/* From protocol 4 on, a short string is the first code, its length, its text and the second. */
#define SHORT_STRING '\x8c'
#define MEMOIZE '\x94'

#define WRAPPERS                                                                                   \
    "functools,partial,cloudpickle.cloudpickle,cloudpickle.cloudpickle_fast,builtins,type"

struct pickle_cursor {
    const char *at, *end;
};

/* It is empty at the end. */
static struct sx_token next_string(struct pickle_cursor *pickle)
{
    for (; pickle->end - pickle->at > 3; pickle->at++) {
        struct sx_token text = {pickle->at + 2, (unsigned char)pickle->at[1]};

        if (*pickle->at == SHORT_STRING && text.length > 0 &&
            text.length < pickle->end - text.text && text.text[text.length] == MEMOIZE &&
            !memchr(text.text, '\0', text.length)) {
            pickle->at = text.text + text.length;
            return text;
        }
    }
    return (struct sx_token){"", 0};
}

/* A function of the main script is pickled as its code, in which the name follows the file's. That
 * of a comprehension within it, such as <listcomp>, comes first. */
static struct sx_token name_in_code(struct pickle_cursor *pickle)
{
    struct sx_token name = {"", 0}, last = name;

    for (struct sx_token text;
         (text = next_string(pickle)).length > 0 && !sx_token_equals(text, "__package__");
         last = text)
        if (last.length > 3 && !memcmp(last.text + last.length - 3, ".py", 3))
            name = text;
    return name.length > 0 && *name.text != '<' ? name : last;
}

bool sx_pickled_function(const char *pickle, size_t size, char name[SX_MAX_LABEL])
{
    struct pickle_cursor cursor = {pickle, pickle + size};
    struct sx_token text;

    while ((text = next_string(&cursor)).length > 0 && !sx_token_equals(text, "function"))
        continue;
    while (sx_token_is_in(text = next_string(&cursor), WRAPPERS))
        continue;
    if (sx_token_equals(text, "_make_skeleton_class"))
        while (sx_token_is_in(text = next_string(&cursor), WRAPPERS))
            continue;
    else if (sx_token_is_in(text, "_make_function,_builtin_type"))
        text = name_in_code(&cursor);
    else /* it is a module, and the function follows */
        text = next_string(&cursor);
    snprintf(name, SX_MAX_LABEL, "%.*s", text.length, text.text);
    return text.length > 0;
}
