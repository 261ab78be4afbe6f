#include "common/hostlist.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

#include "common/ranges.h"

#define DIGITS "0123456789"
#define RANGE_PATTERN "[0-9]{1,9}(-[0-9]{1,9})?"
#define LIST_PATTERN "^([[:alnum:]_., -]|\\[" RANGE_PATTERN "(," RANGE_PATTERN ")*\\])+$"

enum {
    MAX_DIGITS = 9
};

bool sx_hostlist_is_valid(const char *list)
{
    regex_t pattern;

    if (regcomp(&pattern, LIST_PATTERN, REG_EXTENDED | REG_NOSUB) != 0)
        return false;

    bool valid = regexec(&pattern, list, 0, NULL, 0) == 0;

    regfree(&pattern);
    return valid;
}

/* A number is in 08-12 if it is written with two digits, and in 8-12 if it has no leading zero. */
static bool in_brackets(const char *at, const char *digits, int length)
{
    struct sx_range range;
    int number = 0;

    for (int i = 0; i < length; i++)
        number = 10 * number + (digits[i] - '0');
    while (*at == '[' || *at == ',') {
        int width = (int)strspn(++at, DIGITS);

        if (!sx_range_take(&at, &range))
            at += strcspn(at, ",]");
        else if (number >= range.first && number <= range.last &&
                 (length == width || (length > width && *digits != '0')))
            return true;
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each bracket of one item */
static bool item_matches(const char *item, const char *host)
{
    for (; *item && !strchr(", [", *item); item++, host++)
        if (*item != *host)
            return false;
    if (*item != '[')
        return !*host;

    const char *close = strchr(item, ']');

    for (int length = 1; close && length <= MAX_DIGITS && isdigit((unsigned char)host[length - 1]);
         length++)
        if (in_brackets(item, host, length) && item_matches(close + 1, host + length))
            return true;
    return false;
}

bool sx_hostlist_contains(const char *list, const char *host)
{
    while (*(list += strspn(list, ", "))) {
        if (item_matches(list, host))
            return true;
        while (*list && !strchr(", ", *list))
            list += *list == '[' ? strcspn(list, "]") : 1;
    }
    return false;
}

/* Moves to the bracket's end. */
static double count_in_brackets(const char **at)
{
    double count = 0;

    for (struct sx_range range; **at == '[' || **at == ','; *at += strcspn(*at, ",]")) {
        ++*at;
        if (sx_range_take(at, &range))
            count += (double)range.last - range.first + 1;
    }
    return count;
}

double sx_hostlist_count(const char *list)
{
    double count = 0;

    while (*(list += strspn(list, ", "))) {
        double hosts = 1;

        while (*list && !strchr(", ", *list)) {
            if (*list == '[')
                hosts *= count_in_brackets(&list);
            else
                list++;
        }
        count += hosts;
    }
    return count;
}

bool sx_hostlist_is_single(const char *list)
{
    return *list && !strpbrk(list, ", [");
}

void sx_hostlist_first(const char *list, char *host, size_t size)
{
    size_t length = 0;

    for (bool in_range = false; *list && length + 1 < size; list++) {
        if (in_range && strchr("-,", *list))
            list += strcspn(list, "]");
        if (strchr(", ", *list))
            break;
        if (*list == '[' || *list == ']')
            in_range = *list == '[';
        else
            host[length++] = *list;
    }
    host[length] = '\0';
}

size_t sx_hostlist_prefix_length(const char *list)
{
    size_t length = strcspn(list, "[,");

    while (length > 0 && strchr(DIGITS "-_", list[length - 1]))
        length--;
    return length;
}
