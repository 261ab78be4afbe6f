#include "sextant/eta_jobs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/linereader.h"
#include "common/spawn.h"
#include "engine/eta_json.h"

/* Each takes a plan. */
enum {
    MAX_FORECASTS = 100
};

/* Only a command's first request waits for a new snapshot. */
static json_object *call_again(json_object *request, struct sx_error *err)
{
    sx_json_set_bool(request, "at_once", true);
    return sx_client_call(request, err);
}

static int64_t id_of(const json_object *row)
{
    return sx_client_job_id(sx_json_string(row, "id", ""));
}

static void copy(json_object *to, const json_object *from, const char *key)
{
    json_object_object_add(to, key, json_object_get(sx_json_get(from, key)));
}

static void append_rows(json_object *rows, const json_object *page)
{
    json_object *more = sx_json_get(page, "jobs");

    for (int i = 0; i < sx_json_length(more); i++)
        json_object_array_add(rows, json_object_get(json_object_array_get_idx(more, i)));
}

static json_object *list_snapshot(struct sx_error *err)
{
    json_object *all = sx_client_call(sx_client_job_request("jobs", 0), err);

    for (double next = sx_json_number(all, "next", 0); next > 0;) {
        json_object *request = sx_client_job_request("jobs", 0);

        sx_json_set_number(request, "after", next);

        json_object *page = call_again(request, err);

        if (!page) {
            json_object_put(all);
            return NULL;
        }
        append_rows(sx_json_get(all, "jobs"), page);
        next = sx_json_number(page, "next", 0);
        json_object_put(page);
    }
    if (all)
        json_object_object_del(all, "next");
    return all;
}

static int by_id(const void *left, const void *right)
{
    int64_t a = id_of(*(json_object *const *)left), b = id_of(*(json_object *const *)right);

    return (a > b) - (a < b);
}

/* The rows are in order of id. */
static json_object *find_row(json_object *rows, int64_t id)
{
    json_object *key = json_object_new_object();

    sx_json_set_string(key, "id", sx_eta_id_text(id, -1).text);

    json_object *row =
        sx_json_length(rows) > 0 ? json_object_array_bsearch(key, rows, by_id) : NULL;

    json_object_put(key);
    return row;
}

static enum sx_job_state state_of(const char *reason)
{
    if (!strcmp(reason, "DependencyNeverSatisfied"))
        return SX_JOB_DEP_NEVER;
    if (!strcmp(reason, "Dependency") || !strcmp(reason, "BeginTime"))
        return SX_JOB_WAITING;
    return strstr(reason, "Held") || strstr(reason, "held") ? SX_JOB_HELD : SX_JOB_READY;
}

/* From such as gres:gpu:2 or gres/gpu:a100:2. */
static double gpus_of(const char *gres)
{
    const char *gpu = strstr(gres, "gpu"),
               *count = gpu ? memrchr(gpu, ':', strcspn(gpu, ",")) : NULL;

    return gpu ? fmax(count ? strtod(count + 1, NULL) : 1, 1) : 0;
}

enum {
    ID,
    FULL_ID,
    NODES,
    CPUS,
    LIMIT,
    PARTITIONS,
    REASON,
    GRES,
    NAME,
    COLUMNS
};

#define SQUEUE_FORMAT "--format=%F|%i|%D|%C|%l|%P|%r|%b|%j"

/* Adds the line's job, unless it is among the listed or is more of the last one's array. */
static void describe(json_object *jobs, char *line, json_object *listed)
{
    char *cells[COLUMNS];
    int count = sx_json_length(jobs);

    for (int i = 0; i < COLUMNS; i++)
        cells[i] = i == NAME ? line : strsep(&line, "|");

    int64_t id = cells[NAME] ? sx_client_job_id(cells[ID]) : 0;

    if (id == 0 || find_row(listed, id) ||
        (count > 0 &&
         sx_json_number(json_object_array_get_idx(jobs, count - 1), "id", 0) == (double)id))
        return;

    json_object *job = sx_json_push_object(jobs);

    sx_json_set_number(job, "id", (double)id);
    sx_json_set_bool(job, "array", strchr(cells[FULL_ID], '_') != NULL);
    sx_json_set_number(job, "nodes", strtod(cells[NODES], NULL));
    sx_json_set_number(job, "cpus", strtod(cells[CPUS], NULL));
    sx_json_set_number(job, "limit", sx_units_parse_time(cells[LIMIT]));
    sx_json_set_string(job, "partition", strsep(&cells[PARTITIONS], ","));
    sx_json_set_number(job, "state", state_of(cells[REASON]));
    sx_json_set_number(job, "gpus", gpus_of(cells[GRES]));
    sx_json_set_string(job, "name", cells[NAME]);
}

static void count_ahead(json_object *jobs)
{
    int ready = 0;

    for (int i = 0; i < sx_json_length(jobs); i++) {
        json_object *job = json_object_array_get_idx(jobs, i);

        sx_json_set_number(job, "ahead", ready);
        sx_json_set_number(job, "count", sx_json_length(jobs));
        ready += sx_json_number(job, "state", 0) == SX_JOB_READY;
    }
}

/* The user's pending jobs that are not among the listed, as the daemon takes them; or NULL. */
static json_object *ask_squeue(json_object *listed, struct sx_error *err)
{
    char user[32], *line;
    struct sx_child child;

    snprintf(user, sizeof(user), "--user=%u", geteuid());
    if (sx_child_start(&child,
                       (const char *const[]){"squeue", "--noheader", "--all", "--states=PENDING",
                                             "--sort=i", user, SQUEUE_FORMAT, NULL},
                       err) < 0)
        return NULL;

    struct sx_linereader *reader = sx_linereader_adopt(child.output, err);
    json_object *jobs = json_object_new_array();
    int rc = reader ? 1 : -1;

    while (rc > 0 && (rc = sx_linereader_line(reader, &line, err)) > 0)
        describe(jobs, line, listed);
    sx_linereader_close(reader);
    if (sx_child_finish(&child, rc < 0, err) < 0 || rc < 0) {
        json_object_put(jobs);
        return NULL;
    }
    count_ahead(jobs);
    return jobs;
}

/* Adds a row for each of the jobs, or with an id other than 0 for that one alone. */
static int add_unlisted(json_object *rows, json_object *jobs, int64_t id, struct sx_error *err)
{
    for (int i = 0; i < sx_json_length(jobs);) {
        json_object *request = sx_client_job_request("jobs", 0);
        json_object *some = sx_json_set_array(request, "unlisted");

        for (; i < sx_json_length(jobs) && sx_json_length(some) < SX_ETA_PAGE_JOBS; i++) {
            json_object *job = json_object_array_get_idx(jobs, i);

            if (id == 0 || sx_json_number(job, "id", 0) == (double)id)
                json_object_array_add(some, json_object_get(job));
        }

        json_object *page = call_again(request, err);

        if (!page)
            return -1;
        append_rows(rows, page);
        json_object_put(page);
    }
    return 0;
}

/* Fills in the rows of all stages of the row's pipeline. */
static void add_forecast(json_object *rows, json_object *first)
{
    struct sx_error err;
    json_object *answer = call_again(sx_client_job_request("eta", id_of(first)), &err);
    json_object *stages = sx_json_get(answer, "stages");

    sx_json_set_string(first, "reason", answer ? "it has just left the queue" : err.text);
    for (int i = 0; i < sx_json_length(stages); i++) {
        json_object *stage = json_object_array_get_idx(stages, i),
                    *row = find_row(rows, id_of(stage));
        bool known = !isnan(sx_json_number(sx_json_get(stage, "remaining_s"), "p50", NAN));

        if (!row)
            continue;
        copy(row, stage, "start_s");
        copy(row, stage, "remaining_s");
        copy(row, answer, "wait_basis");
        sx_json_set_string(row, "runtime_basis", sx_json_string(stage, "basis", NULL));
        sx_json_set_string(row, "reason",
                           known ? NULL
                                 : sx_json_string(answer, "reason", "it is not expected to run"));
    }
    json_object_put(answer);
}

static void add_forecasts(json_object *rows)
{
    for (int i = 0, forecasts = 0; i < sx_json_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);

        if (sx_json_string(row, "reason", NULL) ||
            !isnan(sx_json_number(sx_json_get(row, "remaining_s"), "p50", NAN)))
            continue;
        if (forecasts++ < MAX_FORECASTS)
            add_forecast(rows, row);
        else
            sx_json_set_string(row, "reason", "you have many pipelines; ask for it by its id");
    }
}

static bool is_partial(const json_object *answer)
{
    return json_object_get_boolean(sx_json_get(answer, "partial"));
}

json_object *sx_eta_jobs_all(struct sx_error *err)
{
    json_object *all = list_snapshot(err), *rows = sx_json_get(all, "jobs");

    add_forecasts(rows);
    if (!is_partial(all))
        return all;

    json_object *jobs = ask_squeue(rows, err);
    int rc = jobs ? add_unlisted(rows, jobs, 0, err) : -1;

    json_object_put(jobs);
    json_object_array_sort(rows, by_id);
    if (rc == 0)
        return all;
    json_object_put(all);
    return NULL;
}

json_object *sx_eta_jobs_unlisted(int64_t id)
{
    struct sx_error err;
    json_object *request = sx_client_job_request("jobs", 0);

    sx_json_set_array(request, "unlisted");

    json_object *answer = call_again(request, &err), *rows = sx_json_get(answer, "jobs");
    json_object *listed = is_partial(answer) ? list_snapshot(&err) : NULL;
    json_object *jobs = listed ? ask_squeue(sx_json_get(listed, "jobs"), &err) : NULL, *row = NULL;

    if (jobs && add_unlisted(rows, jobs, id, &err) == 0 &&
        (row = json_object_get(find_row(rows, id)))) {
        copy(row, answer, "waits_learned");
        copy(row, answer, "partial");
        sx_json_set_string(row, "pipeline", sx_json_string(row, "id", NULL));
        sx_json_set_bool(row, "ended", false);
        sx_json_set_array(row, "stages");
        json_object_array_add(sx_json_set_array(row, "critical_path"),
                              json_object_get(sx_json_get(row, "id")));
    }
    json_object_put(jobs);
    json_object_put(listed);
    json_object_put(answer);
    return row;
}
