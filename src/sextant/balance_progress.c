#include <math.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/units.h"
#include "sextant/balance_progress.h"
#include "proto/client.h"
#include "sextant/cli.h"

enum {
    WATCH_SECONDS = 2
};

static void print_counts(FILE *out, const struct sx_work_reply *reply)
{
    fprintf(out, "%d of %d items done", reply->done, reply->total);
    if (reply->failed > 0)
        fprintf(out, ", %d failed", reply->failed);
    if (reply->remaining > 0)
        fprintf(out, ", about %s to go", sx_units_duration(reply->remaining).text);
    fputc('\n', out);
}

void sx_balance_show_progress(const struct sx_work_reply *reply)
{
    fputs("sextant: ", stderr);
    print_counts(stderr, reply);
}

static void print_workers(const json_object *workers)
{
    if (sx_json_length(workers) > 0)
        printf("  %6s  %-16s %-5s %9s %6s  %s\n", "worker", "node", "state", "done", "speed",
               "busy");
    for (int i = 0; i < sx_json_length(workers); i++) {
        const json_object *worker = json_object_array_get_idx(workers, i);
        double speed = sx_json_number(worker, "speed", NAN);

        printf("  %6.0f  ", sx_json_number(worker, "worker", NAN));
        sx_escape_print_column(stdout, sx_json_string(worker, "node", ""), 16);
        printf(" %-5s %9.0f ", sx_json_string(worker, "state", ""),
               sx_json_number(worker, "done", NAN));
        if (isnan(speed))
            printf("%6s", "-");
        else
            printf("%6.2f", speed);
        printf("  %s\n", sx_units_duration(sx_json_number(worker, "busy_s", NAN)).text);
    }
}

static void print_status(json_object *answer, bool whole, bool json)
{
    struct sx_work_reply counts = {.total = json_object_get_int(sx_json_get(answer, "items")),
                                   .done = json_object_get_int(sx_json_get(answer, "done")),
                                   .failed = json_object_get_int(sx_json_get(answer, "failed")),
                                   .remaining = sx_json_number(answer, "remaining_s", NAN)};

    if (!json)
        print_counts(stdout, &counts);
    if (whole && json)
        sx_cli_print_json(json_object_get(answer));
    else if (whole)
        print_workers(sx_json_get(answer, "workers"));
    fflush(stdout);
}

int sx_balance_show_status(int64_t job, bool watch, bool json, struct sx_error *err)
{
    for (;; sleep(WATCH_SECONDS)) {
        json_object *answer = sx_client_call(sx_client_job_request("balance_status", job), err);

        if (!answer)
            return -1;

        bool last = !watch || json_object_get_boolean(sx_json_get(answer, "ended"));

        if (sx_json_get(answer, "items") || json)
            print_status(answer, last, json);
        else
            puts("No worker has begun yet.");
        json_object_put(answer);
        if (last)
            return 0;
    }
}
