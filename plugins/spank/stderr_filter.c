#include "plugins/spank/stderr_filter.h"

#include <stdio.h>
#include <string.h>

#include "advice/message.h"

#define REFUSED_ADVICE "error: " SX_ADVICE_PREFIX

static FILE *original;

static ssize_t write_lines(void *unused, const char *text, size_t size)
{
    (void)unused;
    for (const char *line = text, *end; line < text + size; line = end) {
        end = memchr(line, '\n', text + size - line);
        end = end ? end + 1 : text + size;
        if (!memmem(line, end - line, REFUSED_ADVICE, strlen(REFUSED_ADVICE)))
            fwrite(line, 1, end - line, original);
    }
    return fflush(original) == 0 ? (ssize_t)size : 0;
}

/* The plugin stays mapped, so the stream works until the process ends. */
void sx_stderr_filter_start(void)
{
    FILE *filtered =
        original ? NULL : fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_lines});

    if (!filtered)
        return;
    setvbuf(filtered, NULL, _IOLBF, 0);
    /* Slurm's log writes only to a stream that has a descriptor, which it polls first. */
    filtered->_fileno = fileno(stderr);
    original = stderr;
    stderr = filtered;
}
