#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "sextantd/history.h"
#include "sextantd/inputs.h"
#include "sextantd/verdicts.h"

/* An import lets go of the lock after so many runs, as each timeout among them takes a fit. */
enum {
    IMPORT_STEP = 100
};

/* A node that the cluster does not have now counts as a type of its own. */
static struct sx_run imported(struct sx_daemon *daemon, const json_object *record)
{
    struct sx_run run = {.size = NAN, .counted = NAN, .seen = sx_clock_wall()};

    sx_record_read(sx_ending_fields, &run.ending, record);
    if (!(run.ending.type = sx_verdicts_type_of(daemon, run.ending.node)))
        run.ending.type = "unknown";
    return run;
}

int sx_handle_import(struct sx_call *call)
{
    json_object *records = sx_json_get(call->request, "runs");
    struct sx_run runs[IMPORT_STEP];
    int rc = 0, added = 0, total = sx_json_length(records);

    for (int first = 0; rc >= 0 && (first == 0 || first < total); first += IMPORT_STEP) {
        int count = SX_MIN(total - first, IMPORT_STEP);

        if (call->daemon->snapshot.host_count == 0)
            return sx_fail(&call->err, EAGAIN,
                           "slurmctld has not told sextantd of its nodes yet; is Sextant's sched "
                           "plugin loaded?");
        for (int i = 0; i < count; i++)
            runs[i] = imported(call->daemon, json_object_array_get_idx(records, first + i));
        added += rc = sx_history_add(call->daemon, runs, count, &call->err);
        sx_call_unlock(call);
        sx_call_lock(call);
    }
    sx_json_set_number(call->answer, "added", added);
    return rc < 0 ? -1 : 0;
}

/* If this fails, the plugin keeps the reports and sends them again. */
int sx_handle_reports(struct sx_call *call)
{
    json_object *reports = sx_json_get(call->request, "reports");
    struct sx_run *runs = SX_NEW(runs, sx_json_length(reports));
    int rc = runs ? 0 : sx_fail_memory(&call->err), count = 0;

    for (int i = 0; rc >= 0 && i < sx_json_length(reports); i++) {
        json_object *report = json_object_array_get_idx(reports, i);
        const char *type = sx_json_string(report, "report", "");
        struct sx_ending ending;

        if (!strcmp(type, "inputs")) {
            rc = sx_inputs_add(call->daemon, report, &call->err);
        } else if (!strcmp(type, "ending")) {
            sx_record_read(sx_ending_fields, &ending, report);
            runs[count++] = sx_history_run(call->daemon, &ending);
        }
    }
    if (rc >= 0)
        rc = sx_history_add(call->daemon, runs, count, &call->err);
    sx_json_set_number(call->answer, "stored", sx_json_length(reports));
    free(runs);
    return rc < 0 ? -1 : 0;
}
