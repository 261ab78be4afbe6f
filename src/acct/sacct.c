#include "acct/sacct.h"

#include <stdlib.h>

#include "acct/columns.h"
#include "common/array.h"
#include "common/spawn.h"

int sx_sacct_run(struct sx_accounts *accounts, const char *const *arguments,
                 const struct sx_reading *reading, struct sx_error *err)
{
    /* The delimiter is one that nobody types. The user's own settings must not change the form. */
    const char *const fixed[] = {"env",
                                 "-u",
                                 "SACCT_FORMAT",
                                 "SLURM_TIME_FORMAT=%s",
                                 "SLURM_BITSTR_LEN=0",
                                 "sacct",
                                 "--parsable2",
                                 "--noconvert",
                                 "--delimiter=\x1f\x1e",
                                 "--format",
                                 sx_columns_wanted};
    const char **command;
    struct sx_child child;
    int count = 0;

    while (arguments[count])
        count++;
    if (!SX_NEW(command, SX_COUNT(fixed) + count + 1))
        return sx_fail_memory(err);
    for (int i = 0; i < SX_COUNT(fixed) + count; i++)
        command[i] = i < SX_COUNT(fixed) ? fixed[i] : arguments[i - SX_COUNT(fixed)];

    int rc = sx_child_start(&child, command, err);

    free(command);
    if (rc < 0)
        return -1;

    struct sx_stream *stream = sx_stream_adopt(child.output, err);

    rc = stream ? sx_accounts_read(accounts, stream, reading, err) : -1;
    sx_stream_close(stream);
    return sx_child_finish(&child, rc < 0, err) < 0 ? -1 : rc;
}
