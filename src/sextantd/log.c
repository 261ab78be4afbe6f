#include <stdarg.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/hash.h"
#include "common/escape.h"
#include "sextantd/daemon.h"

/* A fault that lasts, such as a full disk, is logged this often and not at each occurrence. */
#define REPEAT_INTERVAL_S 60

/* Remembers the latest 32 distinct lines, as several faults may alternate. */
static bool should_log(const char *text)
{
    static struct logged_line {
        uint64_t hash;
        double time;
    } lines[32];
    struct logged_line line = {sx_hash_text(SX_HASH_START, text), sx_clock_steady()},
                       *oldest = lines;

    for (int i = 0; i < SX_COUNT(lines); i++) {
        if (lines[i].hash == line.hash && line.time < lines[i].time + REPEAT_INTERVAL_S)
            return false;
        oldest = lines[i].time < oldest->time ? &lines[i] : oldest;
    }
    *oldest = line;
    return true;
}

void sx_log(const char *format, ...)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    char text[1024], stamp[32];
    time_t now = time(NULL);
    struct tm local;
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    strftime(stamp, sizeof(stamp), "%FT%T", localtime_r(&now, &local));
    pthread_mutex_lock(&mutex);
    if (should_log(text)) {
        fprintf(stderr, "%s sextantd: ", stamp);
        sx_escape_print(stderr, text);
        fputc('\n', stderr);
    }
    pthread_mutex_unlock(&mutex);
}
