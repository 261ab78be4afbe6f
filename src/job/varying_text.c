#include "job/varying_text.h"

#include <string.h>

#include "common/array.h"
#include "common/hash.h"

enum {
    MIN_ID_LENGTH = 8,
    LONG_ID_LENGTH = 16 /* no word with a number after it is as long */
};

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

/* The length of a month's name at the start of text, or 0. */
static size_t month_at(const char *text, const char *end)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    size_t length = 0;

    while (text + length < end && isalpha((unsigned char)text[length]))
        length++;
    for (int i = 0; i < SX_COUNT(months); i++)
        if ((length == 3 || length == strlen(months[i])) && !strncasecmp(text, months[i], length))
            return length;
    return 0;
}

/* Passes a number, date or time that starts here, such as 7, 2026-12-25T10:30, 25dec or Dec_25. */
static const char *skip_figure(const char *text, const char *end)
{
    const char *after = text;
    bool digits = false;

    for (const char *at = text; at < end;) {
        size_t part = is_digit(*at) ? 1 : month_at(at, end);

        if (part == 0)
            break;
        digits |= is_digit(*at);
        after = at += part;
        if (at < end && strchr("-_.:/T", *at))
            at++;
    }
    return digits ? after : text;
}

bool sx_is_uuid_at(const char *text, const char *end)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

    if (end - text < SX_UUID_LENGTH)
        return false;
    for (int i = 0; i < SX_UUID_LENGTH; i++)
        if (shape[i] == 'x' ? !isxdigit((unsigned char)text[i]) : text[i] != '-')
            return false;
    return true;
}

/* Passes a random id that starts at this place of the text. The end of data20260102 is none. */
static const char *skip_id(const char *text, const char *at, const char *end)
{
    const char *after = at;
    int letters = 0, changes = 0;

    if (at > text && isxdigit((unsigned char)at[-1]))
        return at;
    if (sx_is_uuid_at(at, end))
        return at + SX_UUID_LENGTH;
    for (; after < end && isxdigit((unsigned char)*after); after++) {
        letters += !is_digit(*after);
        changes += after > at && is_digit(*after) != is_digit(after[-1]);
    }
    if (after - at < MIN_ID_LENGTH || letters == 0 ||
        (after < end && isalpha((unsigned char)*after)))
        return at;
    return changes > 1 || after - at >= LONG_ID_LENGTH || at == text ||
                   !isalpha((unsigned char)at[-1])
               ? after
               : at;
}

bool sx_has_random_id(const char *text, const char *end)
{
    for (const char *at = text; end - at >= MIN_ID_LENGTH; at++)
        if (skip_id(text, at, end) > at)
            return true;
    return false;
}

uint64_t sx_hash_ignoring(uint64_t hash, const char *text, const char *end,
                          enum sx_ignored_text ignored)
{
    for (const char *at = text; at < end;) {
        bool may_start = is_digit(*at) || at == text || !isalpha((unsigned char)at[-1]);
        const char *after = ignored == SX_IGNORE_FIGURES_AND_IDS ? skip_id(text, at, end) : at;

        if (after == at && ignored != SX_IGNORE_NOTHING && may_start)
            after = skip_figure(at, end);
        hash = sx_hash_byte(hash, after > at ? '#' : (unsigned char)*at);
        at = after > at ? after : at + 1;
    }
    return sx_hash_byte(hash, 0);
}
