#include "common/token.h"

#include <stdio.h>
#include <string.h>

bool sx_token_next(const char **list, const char *separators, struct sx_token *token)
{
    token->text = *list + strspn(*list, separators);
    token->length = (int)strcspn(token->text, separators);
    *list = token->text + token->length;
    return token->length > 0;
}

struct sx_token sx_token_of(const char *text)
{
    return (struct sx_token){text, (int)strlen(text)};
}

void sx_token_append(char *list, size_t size, const char *separator, struct sx_token token)
{
    size_t used = strlen(list);

    snprintf(list + used, size - used, "%s%.*s", used ? separator : "", token.length, token.text);
}

bool sx_token_equals(struct sx_token token, const char *text)
{
    return !strncmp(token.text, text, token.length) && !text[token.length];
}

bool sx_token_is_in(struct sx_token token, const char *list)
{
    for (struct sx_token other; sx_token_next(&list, ",", &other);)
        if (other.length == token.length && !memcmp(other.text, token.text, token.length))
            return true;
    return false;
}

bool sx_token_all_in(const char *wanted, const char *separators, const char *list)
{
    for (struct sx_token token; sx_token_next(&wanted, separators, &token);)
        if (!sx_token_is_in(token, list))
            return false;
    return true;
}

bool sx_token_any_in(const char *wanted, const char *separators, const char *list)
{
    for (struct sx_token token; sx_token_next(&wanted, separators, &token);)
        if (sx_token_is_in(token, list))
            return true;
    return false;
}
