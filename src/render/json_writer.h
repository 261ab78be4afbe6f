#ifndef SEXTANT_RENDER_JSON_WRITER_H
#define SEXTANT_RENDER_JSON_WRITER_H

#include <stdbool.h>
#include <stdio.h>

/* Writes JSON as it goes. A million jobs as json-c objects would take gigabytes.
 * Start with {out}. key is NULL in an array and at the top. */
struct sx_json_writer {
    FILE *out;
    bool needs_comma; /* a comma is due */
};

/* bracket is one of { [ ] }. */
void sx_json_write_open(struct sx_json_writer *writer, const char *key, char bracket);
void sx_json_write_close(struct sx_json_writer *writer, char bracket);

/* To six decimals. NaN is null. */
void sx_json_write_number(struct sx_json_writer *writer, const char *key, double value);

/* NULL is null. Bytes that are not UTF-8 become U+FFFD. */
void sx_json_write_string(struct sx_json_writer *writer, const char *key, const char *text);

void sx_json_write_bool(struct sx_json_writer *writer, const char *key, bool value);

#endif
