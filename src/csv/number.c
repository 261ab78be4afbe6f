#include "csv/number.h"

#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/units.h"

#define DIGITS "0123456789"

/* The length of the mark at text that may stand between groups of digits, or 0. */
static size_t group_mark(const char *text, char grouping)
{
    static const char *const marks[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};

    for (int i = 0; i < SX_COUNT(marks); i++)
        if (!strncmp(text, marks[i], strlen(marks[i])))
            return strlen(marks[i]);
    return *text == grouping;
}

/* The number if decimal is its decimal mark, and the other mark can only group. */
static double read_with(const char *text, char decimal)
{
    char bare[64], grouping = decimal == '.' ? ',' : '.';
    size_t sign = *text == '-' || *text == '+', digits = strspn(text + sign, DIGITS);
    size_t length = sign + digits, mark;
    bool may_group = digits >= 1 && digits <= 3 && text[sign] != '0';

    if (strlen(text) >= sizeof(bare))
        return NAN;
    memcpy(bare, text, length);
    text += length;
    while (may_group && (mark = group_mark(text, grouping)) && strspn(text + mark, DIGITS) == 3) {
        memcpy(bare + length, text + mark, 3);
        length += 3;
        text += mark + 3;
    }
    for (; *text; text++) {
        if (*text != decimal && !strchr(DIGITS "eE+-", *text))
            return NAN;
        bare[length++] = (char)(*text == decimal ? '.' : *text);
    }
    bare[length] = '\0';
    return sx_units_parse_number(bare);
}

/* The decimal mark of a number whose one mark has three digits after it, or 0. */
static char resolve_mark(const struct sx_csv_number_style *style, char mark)
{
    if (mark == style->grouping)
        return mark == '.' ? ',' : '.';
    if (style->decimal)
        return (char)(mark == style->decimal ? mark : 0);
    return (char)(mark == '.' || style->semicolons ? mark : 0);
}

double sx_csv_number_parse(struct sx_csv_number_style *style, const char *text, bool *ambiguous)
{
    const char *mark = strpbrk(text, ".,");
    double with_point = read_with(text, '.');

    *ambiguous = false;
    if (!mark)
        return with_point;

    double with_comma = read_with(text, ',');

    if (!isnan(with_point) && !isnan(with_comma)) {
        char decimal = resolve_mark(style, *mark);

        *ambiguous = !decimal;
        return decimal == '.' ? with_point : decimal == ',' ? with_comma : NAN;
    }

    char decimal = isnan(with_point) ? ',' : '.';

    if (strchr(text, decimal))
        style->decimal = decimal;
    if (*mark != decimal)
        style->grouping = *mark;
    return decimal == '.' ? with_point : with_comma;
}
