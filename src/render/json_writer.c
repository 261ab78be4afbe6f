#include "render/json_writer.h"

#include <math.h>
#include <string.h>
#include <unistr.h>

static void put_text(FILE *out, const char *text)
{
    putc_unlocked('"', out);
    while (*text) {
        size_t plain = 0;
        ucs4_t code;

        while (text[plain] >= ' ' && text[plain] < 127 && text[plain] != '"' && text[plain] != '\\')
            plain++;
        fwrite_unlocked(text, 1, plain, out);
        if (!*(text += plain))
            break;

        int length = u8_strmbtouc(&code, (const uint8_t *)text);

        if (length <= 0 || code < 0xa0)
            fprintf(out, "\\u%04x", length <= 0 ? 0xfffd : code);
        else
            fwrite_unlocked(text, 1, length, out);
        text += length <= 0 ? 1 : length;
    }
    putc_unlocked('"', out);
}

static void put_key(struct sx_json_writer *writer, const char *key)
{
    if (writer->needs_comma)
        putc_unlocked(',', writer->out);
    writer->needs_comma = true;
    if (key) {
        put_text(writer->out, key);
        putc_unlocked(':', writer->out);
    }
}

void sx_json_write_open(struct sx_json_writer *writer, const char *key, char bracket)
{
    put_key(writer, key);
    putc_unlocked(bracket, writer->out);
    writer->needs_comma = false;
}

void sx_json_write_close(struct sx_json_writer *writer, char bracket)
{
    putc_unlocked(bracket, writer->out);
    writer->needs_comma = true;
}

void sx_json_write_begin_list(struct sx_json_writer *writer, const char *key)
{
    sx_json_write_open(writer, NULL, '{');
    sx_json_write_open(writer, key, '[');
}

void sx_json_write_end_list(struct sx_json_writer *writer)
{
    fputs_unlocked("]}\n", writer->out);
}

/* printf would take most of the time of a large report. */
void sx_json_write_number(struct sx_json_writer *writer, const char *key, double value)
{
    char digits[32], *end = digits + sizeof(digits), *at = end;

    put_key(writer, key);
    if (!(value >= 0 && value < 1e18)) {
        fprintf(writer->out, isfinite(value) ? "%.15g" : "null", value);
        return;
    }

    long long whole = (long long)value, millionths = llround((value - (double)whole) * 1e6);

    whole += millionths / 1000000;
    millionths %= 1000000;
    for (int place = 0; place < 6; place++, millionths /= 10)
        if (at < end || millionths % 10)
            *--at = (char)('0' + millionths % 10);
    if (at < end)
        *--at = '.';
    do
        *--at = (char)('0' + whole % 10);
    while (whole /= 10);
    fwrite_unlocked(at, 1, end - at, writer->out);
}

void sx_json_write_string(struct sx_json_writer *writer, const char *key, const char *text)
{
    put_key(writer, key);
    if (text)
        put_text(writer->out, text);
    else
        fputs_unlocked("null", writer->out);
}

void sx_json_write_bool(struct sx_json_writer *writer, const char *key, bool value)
{
    put_key(writer, key);
    fputs_unlocked(value ? "true" : "false", writer->out);
}

/* NOLINTNEXTLINE(misc-no-recursion): json-c limits the depth of what it parses */
void sx_json_write_value(struct sx_json_writer *writer, const char *key, json_object *value)
{
    if (json_object_is_type(value, json_type_object)) {
        sx_json_write_open(writer, key, '{');
        json_object_object_foreach (value, name, member)
            sx_json_write_value(writer, name, member);
        sx_json_write_close(writer, '}');
    } else if (json_object_is_type(value, json_type_array)) {
        sx_json_write_open(writer, key, '[');
        for (int i = 0; i < sx_json_length(value); i++)
            sx_json_write_value(writer, NULL, json_object_array_get_idx(value, i));
        sx_json_write_close(writer, ']');
    } else if (json_object_is_type(value, json_type_string)) {
        sx_json_write_string(writer, key, json_object_get_string(value));
    } else {
        put_key(writer, key);
        fputs_unlocked(sx_json_text(value), writer->out);
    }
}
