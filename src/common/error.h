#ifndef SEXTANT_COMMON_ERROR_H
#define SEXTANT_COMMON_ERROR_H

/* Why a call failed, worded for people. */
struct sx_error {
    char text[512];
};

/* Sets errno and, unless err is NULL, its text. Returns -1.
 * The arguments may include err->text, to put a prefix before it. */
void sx_error_set(struct sx_error *err, int errnum, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define sx_fail(...) (sx_error_set(__VA_ARGS__), -1)

/* Fails with ENOMEM. */
#define sx_fail_memory(err) sx_fail(err, ENOMEM, "out of memory")

#include <errno.h>

#endif
