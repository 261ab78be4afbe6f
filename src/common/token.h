#ifndef SEXTANT_COMMON_TOKEN_H
#define SEXTANT_COMMON_TOKEN_H

#include <stdbool.h>
#include <stddef.h>

/* A part of a string, which it points into. Unlike strtok(), these change and allocate nothing. */
struct sx_token {
    const char *text;
    int length;
};

/* Takes the next token off a list, in which any of the separators ends one. False at the end. */
bool sx_token_next(const char **list, const char *separators, struct sx_token *token);

struct sx_token sx_token_of(const char *text);

/* Adds the token to a list that has room for size bytes, after the separator unless it is the
 * first. What does not fit is cut off. */
void sx_token_append(char *list, size_t size, const char *separator, struct sx_token token);

bool sx_token_equals(struct sx_token token, const char *text);

/* Whether a comma-separated list holds the token. */
bool sx_token_is_in(struct sx_token token, const char *list);

/* Whether a comma-separated list holds each token of wanted, or at least one. */
bool sx_token_all_in(const char *wanted, const char *separators, const char *list);
bool sx_token_any_in(const char *wanted, const char *separators, const char *list);

#endif
