#ifndef SEXTANT_PLUGINS_COMMON_HINTS_H
#define SEXTANT_PLUGINS_COMMON_HINTS_H

#include <strings.h>

#include "common/array.h"

/* The variables of a job's control environment in which the SPANK plugin passes on sbatch's
 * options. The job_submit plugin takes them out again. */
#define SX_HINT_MODE "SEXTANT_MODE"
#define SX_HINT_KIND "SEXTANT_KIND"
#define SX_HINT_FUNCTION "SEXTANT_FUNCTION" /* that submitit submits */
#define SX_HINT_RUNTIME "SEXTANT_RUNTIME"   /* seconds */
#define SX_HINT_DEADLINE "SEXTANT_DEADLINE" /* seconds */
#define SX_HINT_SIZES "SEXTANT_SIZES"       /* see src/job/input_set.h */
#define SX_HINT_PRINT "SEXTANT_PRINT"       /* an enum sx_print */

/* The user's variable, which asks for advice or refuses it. */
#define SX_ADVICE_VARIABLE "SEXTANT_ADVICE"

/* Whether sbatch is to print advice. */
enum sx_print {
    SX_PRINT_UNASKED,  /* only if the site always does */
    SX_PRINT_TERMINAL, /* stderr is one */
    SX_PRINT_ALWAYS,
    SX_PRINT_NEVER,
};

/* What the variable says; SX_PRINT_UNASKED for NULL and for any other word. */
static inline enum sx_print sx_hints_print_named(const char *value)
{
    static const char *const words[] = {"always", "yes", "on", "1", "never", "no", "off", "0"};

    for (int i = 0; value && i < SX_COUNT(words); i++)
        if (!strcasecmp(value, words[i]))
            return i < SX_COUNT(words) / 2 ? SX_PRINT_ALWAYS : SX_PRINT_NEVER;
    return SX_PRINT_UNASKED;
}

#endif
