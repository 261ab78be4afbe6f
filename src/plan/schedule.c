#include "plan/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"

int sx_schedule_init(struct sx_schedule *schedule, int count)
{
    *schedule = (struct sx_schedule){.count = count};
    return SX_NEW(schedule->order, count) && SX_NEW(schedule->node, count) ? 0 : -1;
}

void sx_schedule_copy(struct sx_schedule *to, const struct sx_schedule *from)
{
    memcpy(to->order, from->order, from->count * sizeof(*to->order));
    memcpy(to->node, from->node, from->count * sizeof(*to->node));
}

void sx_schedule_clear(struct sx_schedule *schedule)
{
    free(schedule->order);
    free(schedule->node);
    *schedule = (struct sx_schedule){0};
}
