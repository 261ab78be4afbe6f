#include "config.h"

#include <math.h>

#include "common/clock.h"
#include "sextantd/daemon.h"

int sx_handle_status(struct sx_call *call)
{
    const struct sx_daemon *daemon = call->daemon;
    double now = sx_clock_wall(),
           silence = daemon->snapshot.now > 0 ? now - daemon->snapshot.now : NAN;

    sx_json_set_string(call->answer, "version", PACKAGE_VERSION);
    sx_json_set_number(call->answer, "uptime_s", round(now - daemon->started));
    sx_json_set_number(call->answer, "last_snapshot_s", round(10 * silence) / 10);
    sx_json_set_number(call->answer, "pipelines", daemon->steered);
    sx_json_set_number(call->answer, "runs", (double)daemon->runs);
    sx_json_set_number(call->answer, "plans", (double)daemon->plans);
    for (int i = 0; sx_parts[i]; i++)
        if (sx_parts[i]->status)
            sx_parts[i]->status(call);
    return 0;
}
