#include "job/snapshot.h"

#include <stdlib.h>

void sx_snapshot_clear(struct sx_snapshot *snapshot)
{
    free(snapshot->nodes);
    free(snapshot->jobs);
    free(snapshot->omitted);
    sx_strtab_clear(&snapshot->node_masks);
    sx_strtab_clear(&snapshot->strings);
    json_object_put(snapshot->source);
    *snapshot = (struct sx_snapshot){0};
}

bool sx_snapshot_omits(const struct sx_snapshot *snapshot, int64_t uid)
{
    for (int i = 0; i < snapshot->omitted_count; i++)
        if (snapshot->omitted[i] == uid)
            return true;
    return false;
}
