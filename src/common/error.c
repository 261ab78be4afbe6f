#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

void sx_error_set(struct sx_error *err, int errnum, const char *format, ...)
{
    if (err) {
        struct sx_error fresh;
        va_list args;

        va_start(args, format);
        vsnprintf(fresh.text, sizeof(fresh.text), format, args);
        va_end(args);
        *err = fresh;
    }
    errno = errnum;
}
