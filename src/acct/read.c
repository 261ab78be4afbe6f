#include "acct/read.h"

#include <ctype.h>

int sx_reading_reject(const struct sx_reading *reading, long line, struct sx_error *err)
{
    sx_error_set(err, EBADMSG, "line %ld%s: %s", line, reading->lenient ? " is left out" : "",
                 err->text);
    if (reading->lenient && reading->warn)
        reading->warn(err->text);
    return reading->lenient ? 0 : -1;
}

int sx_accounts_read(struct sx_accounts *accounts, struct sx_stream *stream,
                     const struct sx_reading *reading, struct sx_error *err)
{
    const char *bytes;
    int count = sx_stream_peek(stream, &bytes, err), at = 0;

    if (count < 0)
        return -1;
    while (at < count && isspace((unsigned char)bytes[at]))
        at++;

    bool json = at < count && bytes[at] == '{';

    if ((json ? sx_accounts_read_json : sx_accounts_read_table)(accounts, stream, reading, err) < 0)
        return -1;

    long orphan = sx_accounts_finish(accounts);

    if (orphan <= 0)
        return orphan < 0 ? sx_fail_memory(err) : 0;
    sx_error_set(err, EINVAL, "this step's job has no row of its own");
    return sx_reading_reject(reading, orphan, err);
}
