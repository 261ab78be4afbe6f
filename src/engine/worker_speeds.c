#include "engine/worker_speeds.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/strtab.h"

int sx_worker_speeds_by_type(const char **types, const double *effects, int count,
                             struct sx_type_speed *speeds)
{
    struct sx_strtab numbers = {0};
    int *workers = SX_NEW(workers, count);

    for (int w = 0; workers && w < count; w++) {
        int t = isnan(effects[w]) || !types[w] ? -1 : sx_strtab_add(&numbers, types[w]);

        if (t >= 0 && workers[t]++ == 0)
            speeds[t] = (struct sx_type_speed){.type = types[w], .effect = effects[w]};
        else if (t >= 0)
            speeds[t].effect += (effects[w] - speeds[t].effect) / workers[t];
    }
    count = numbers.count > 1 ? numbers.count : 0;
    sx_strtab_clear(&numbers);
    free(workers);
    return count;
}

int sx_worker_speeds_observe(struct sx_model *model, const struct sx_type_speed *speed)
{
    int type = sx_model_type(model, speed->type);

    return type < 0 ? -1 : sx_model_set_user_prior(model, speed->uid, type, speed->effect);
}
