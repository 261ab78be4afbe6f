#include <stdarg.h>
#include <string.h>

#include "common/clock.h"
#include "common/text.h"
#include "sextantd/daemon.h"

/* A fault that lasts, such as a full disk, is logged this often and not at each occurrence. */
#define REPEAT_SECONDS 60

void sx_log(const char *format, ...)
{
    static char last[1024];
    static double last_time;
    char text[sizeof(last)], stamp[32];
    time_t now = time(NULL);
    struct tm local;
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    strftime(stamp, sizeof(stamp), "%FT%T", localtime_r(&now, &local));
    flockfile(stderr);
    if (strcmp(text, last) != 0 || sx_clock_steady() > last_time + REPEAT_SECONDS) {
        memcpy(last, text, sizeof(last));
        last_time = sx_clock_steady();
        fprintf(stderr, "%s sextantd: ", stamp);
        sx_text_print(stderr, text);
        fputc('\n', stderr);
    }
    funlockfile(stderr);
}
