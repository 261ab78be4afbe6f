#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "sextantd/history.h"
#include "sextantd/inputs.h"
#include "sextantd/job_scores.h"

/* An import lets go of the lock after so many runs, as each timeout among them takes a fit. */
enum {
    IMPORT_STEP = 100
};

/* A node that the cluster does not have now counts as a type of its own. */
static struct sx_history_entry imported(struct sx_daemon *daemon, const json_object *record)
{
    struct sx_history_entry run = {.size = NAN, .counted = NAN, .seen = sx_clock_wall()};

    sx_fields_read(sx_job_end_fields, &run.ending, record);
    if (!(run.ending.type = sx_job_scores_type_of(daemon, run.ending.node)))
        run.ending.type = "unknown";
    return run;
}

int sx_handle_import(struct sx_rpc *rpc)
{
    json_object *records = sx_json_get(rpc->request, "runs");
    struct sx_history_entry runs[IMPORT_STEP];
    int rc = 0, added = 0, total = sx_json_length(records);

    for (int first = 0; rc >= 0 && (first == 0 || first < total); first += IMPORT_STEP) {
        int count = SX_MIN(total - first, IMPORT_STEP);

        if (rpc->daemon->engine->snapshot.node_count == 0)
            return sx_fail(&rpc->err, EAGAIN,
                           "slurmctld has not told sextantd of its nodes yet; is Sextant's sched "
                           "plugin loaded?");
        for (int i = 0; i < count; i++)
            runs[i] = imported(rpc->daemon, json_object_array_get_idx(records, first + i));
        added += rc = sx_history_add(rpc->daemon, runs, count, &rpc->err);
        sx_rpc_unlock(rpc);
        sx_rpc_lock(rpc);
    }
    sx_json_set_number(rpc->answer, "added", added);
    return rc < 0 ? -1 : 0;
}

/* If this fails, the plugin keeps the reports and sends them again. */
int sx_handle_reports(struct sx_rpc *rpc)
{
    json_object *reports = sx_json_get(rpc->request, "reports");
    struct sx_history_entry *runs = SX_NEW(runs, sx_json_length(reports));
    int rc = runs ? 0 : sx_fail_memory(&rpc->err), count = 0;

    for (int i = 0; rc >= 0 && i < sx_json_length(reports); i++) {
        json_object *report = json_object_array_get_idx(reports, i);
        const char *type = sx_json_string(report, "report", "");
        struct sx_job_end ending;

        if (!strcmp(type, "inputs")) {
            rc = sx_inputs_add(rpc->daemon, report, &rpc->err);
        } else if (!strcmp(type, "ending")) {
            sx_fields_read(sx_job_end_fields, &ending, report);
            runs[count++] = sx_history_run(rpc->daemon, &ending);
        }
    }
    if (rc >= 0)
        rc = sx_history_add(rpc->daemon, runs, count, &rpc->err);
    sx_json_set_number(rpc->answer, "stored", sx_json_length(reports));
    free(runs);
    return rc < 0 ? -1 : 0;
}
