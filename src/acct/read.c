#include "acct/read.h"

#include <ctype.h>

int sx_acct_reject_row(const struct sx_acct_read_opts *opts, long line, struct sx_error *err)
{
    sx_error_set(err, EBADMSG, "line %ld%s: %s", line, opts->lenient ? " is left out" : "",
                 err->text);
    if (opts->lenient && opts->warn)
        opts->warn(err->text);
    if (opts->bad_rows)
        ++*opts->bad_rows;
    return opts->lenient ? 0 : -1;
}

int sx_acct_read(struct sx_acct_jobs *jobs, struct sx_linereader *lines,
                 const struct sx_acct_read_opts *opts, struct sx_error *err)
{
    const char *bytes;
    int count = sx_linereader_peek(lines, &bytes, err), at = 0;

    if (count < 0)
        return -1;
    while (at < count && isspace((unsigned char)bytes[at]))
        at++;

    bool json = at < count && bytes[at] == '{';

    if ((json ? sx_acct_read_json : sx_acct_read_text)(jobs, lines, opts, err) < 0)
        return -1;

    long orphan = sx_acct_jobs_finish(jobs);

    if (orphan <= 0)
        return orphan < 0 ? sx_fail_memory(err) : 0;
    sx_error_set(err, EINVAL, "this step's job has no row of its own");
    return sx_acct_reject_row(opts, orphan, err);
}
