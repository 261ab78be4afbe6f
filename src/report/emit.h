#ifndef SEXTANT_EMIT_H
#define SEXTANT_EMIT_H

#include <stdbool.h>
#include <stdio.h>

/* Writes JSON as it goes. A million jobs as json-c objects would take gigabytes.
 * Start with {out}. key is NULL in an array and at the top. */
struct sx_emitter {
    FILE *out;
    bool follows; /* a comma is due */
};

/* bracket is one of { [ ] }. */
void sx_emit_open(struct sx_emitter *emitter, const char *key, char bracket);
void sx_emit_close(struct sx_emitter *emitter, char bracket);

/* To six decimals. NaN is null. */
void sx_emit_number(struct sx_emitter *emitter, const char *key, double value);

/* NULL is null. Bytes that are not UTF-8 become U+FFFD. */
void sx_emit_text(struct sx_emitter *emitter, const char *key, const char *text);

void sx_emit_bool(struct sx_emitter *emitter, const char *key, bool value);

#endif
