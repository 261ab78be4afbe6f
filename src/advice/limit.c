#include "advice/limit.h"

#include <math.h>
#include <stdio.h>

#define MEBIBYTE 1048576.0
#define GIBIBYTE (1024 * MEBIBYTE)
#define LARGE (8 * GIBIBYTE) /* above which memory is written in G */
#define TIME_MARGIN 1.5
#define MEMORY_MARGIN 1.25

/* Rounds up to two significant digits. */
static double round_up(double value)
{
    double step = value < 100 ? 1 : pow(10, floor(log10(value)) - 1);

    return ceil(value / step) * step;
}

double sx_limit_time_need(double seconds, bool timed_out)
{
    return timed_out ? 2 * seconds / TIME_MARGIN : seconds;
}

double sx_limit_memory_need(double bytes, bool ran_out)
{
    return ran_out ? 2 * bytes / MEMORY_MARGIN : bytes;
}

double sx_limit_time(double seconds)
{
    return fmax(TIME_MARGIN * seconds, seconds + 120);
}

double sx_limit_memory(double bytes)
{
    return fmax(MEMORY_MARGIN * bytes, bytes + 64 * MEBIBYTE);
}

double sx_limit_time_rounded(double seconds)
{
    double step = seconds > 6 * 3600 ? 30 * 60 : seconds > 3600 ? 10 * 60 : 60;

    return ceil(seconds / step) * step;
}

double sx_limit_memory_rounded(double bytes)
{
    double unit = bytes > LARGE ? GIBIBYTE : MEBIBYTE;

    return round_up(bytes / unit) * unit;
}

struct sx_shortstr sx_limit_time_option_exact(double seconds)
{
    struct sx_shortstr label;
    int minutes = (int)fmin(seconds / 60, 3e8);

    if (minutes >= 24 * 60)
        snprintf(label.text, sizeof(label.text), "--time=%d-%02d:%02d:00", minutes / 1440,
                 minutes / 60 % 24, minutes % 60);
    else
        snprintf(label.text, sizeof(label.text), "--time=%d:%02d:00", minutes / 60, minutes % 60);
    return label;
}

struct sx_shortstr sx_limit_memory_option_exact(double bytes, enum sx_memory_per per)
{
    static const char *const names[] = {"--mem", "--mem", "--mem-per-cpu", "--mem-per-gpu"};
    struct sx_shortstr label;
    bool large = bytes > LARGE && fmod(bytes, GIBIBYTE) == 0;

    snprintf(label.text, sizeof(label.text), "%s=%.0f%c", names[per],
             floor(bytes / (large ? GIBIBYTE : MEBIBYTE)), large ? 'G' : 'M');
    return label;
}

struct sx_shortstr sx_limit_time_option(double seconds)
{
    return sx_limit_time_option_exact(sx_limit_time_rounded(seconds));
}

struct sx_shortstr sx_limit_memory_option(double bytes)
{
    return sx_limit_memory_option_per(bytes, SX_MEMORY_PER_NODE);
}

struct sx_shortstr sx_limit_memory_option_per(double bytes, enum sx_memory_per per)
{
    return sx_limit_memory_option_exact(sx_limit_memory_rounded(bytes), per);
}
