#include "site.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/random.h"
#include "job/usage.h"

#define TIMEOUT_S 60.0

struct sx_config config;
pid_t daemon_pid;
int64_t first_id;

void open_site(const char *pid)
{
    struct sx_error err;

    if (sx_config_load(&config, NULL, &err) < 0)
        die(&err);
    signal(SIGPIPE, SIG_IGN);
    daemon_pid = (pid_t)strtol(pid, NULL, 10);
    first_id = 200000000 + time(NULL) % 100000 * 10000;
}

void die(const struct sx_error *err)
{
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, err->text);
    exit(EXIT_FAILURE);
}

int connect_local(void)
{
    struct sx_error err;
    int fd = sx_auth_connect_local(&config, &err);

    if (fd < 0)
        die(&err);
    return fd;
}

json_object *call(int fd, json_object *request)
{
    struct sx_error err;
    json_object *answer = sx_wire_call(fd, request, sx_clock_steady() + TIMEOUT_S, &err);

    if (!answer)
        die(&err);
    json_object_put(request);
    return answer;
}

double daemon_cpu_s(void)
{
    clockid_t clock;

    return clock_getcpuclockid(daemon_pid, &clock) == 0 ? sx_clock_read(clock) : NAN;
}

double daemon_peak_mib(void)
{
    char path[64], line[256];
    double kib = NAN;

    snprintf(path, sizeof(path), "/proc/%d/status", (int)daemon_pid);

    FILE *file = fopen(path, "r");

    while (file && fgets(line, sizeof(line), file))
        if (!strncmp(line, "VmHWM:", 6))
            kib = strtod(line + 6, NULL);
    if (file)
        fclose(file);
    return kib / 1024;
}

struct node_names names_of(int node)
{
    struct node_names names;

    snprintf(names.node, sizeof(names.node), "n%d", node);
    snprintf(names.type, sizeof(names.type), "t%d|64|256000||main", node % TYPES);
    return names;
}

struct sx_run run_of(int number, struct node_names *names)
{
    bool plain = number % 2;
    int64_t id = first_id + (plain ? number : number - number % 2000 + number % 20);
    uint64_t job = sx_random_stream(1, id), task = sx_random_stream(2, first_id + number);
    int kind = 2 + 2 * (int)(KINDS / 2.0 * pow(sx_random_unit(&job), 3)) - plain;
    int type = (kind + sx_random_below(&task, kind % 20 < 2 ? TYPES : 6)) % TYPES;
    double seconds = (60 + kind % 900) * (1 + type / 60.0) * (0.9 + 0.2 * sx_random_unit(&task));
    double now = sx_clock_wall(), fate = sx_random_unit(&task);
    int64_t exact_hash = kind % 3 ? id : kind;

    *names = names_of(type + TYPES * sx_random_below(&task, NODES / TYPES));
    return (struct sx_run){
        .id = id,
        .uid = 1000 + kind % 3000,
        .task = plain ? -1 : number % 2000 / 20,
        .name = "job",
        .key = {.kind = kind,
                .name_hash = 50000 + kind,
                .exact_hash = exact_hash,
                .work_hash = exact_hash,
                .form = kind},
        .node = names->node,
        .type = names->type,
        .nodes = 1,
        .cpus = 4,
        .partition = "main",
        .request = {.nodes = 1, .cpus = 4, .memory_bytes = 8e9, .time_limit_s = 14400},
        .state = fate < 0.01   ? SX_STATE_TIMEOUT
                 : fate < 0.03 ? SX_STATE_FAILED
                               : SX_STATE_COMPLETED,
        .submit = floor(now - seconds - 300),
        .start = floor(now - seconds),
        .end = now,
        .seconds = seconds};
}

void add_report(json_object *reports, const struct sx_run *run)
{
    json_object *report = sx_json_push_object(reports);

    sx_json_set_string(report, "report", "ending");
    sx_run_write(run, report);
}

json_object *usage_of(const struct sx_run *run, uint64_t seed)
{
    json_object *request = sx_wire_request("usage");
    struct sx_usage_point points[SX_USAGE_MAX_POINTS];
    struct sx_usage usage = {.id = run->id,
                             .uid = run->uid,
                             .task = run->task,
                             .node = run->node,
                             .cpus = run->cpus,
                             .start = run->start,
                             .seconds = run->seconds,
                             .cpu_seconds = 3.5 * run->seconds,
                             .peak_bytes = 1e9 + 4096.0 * sx_random_below(&seed, 1000)};

    for (int i = 0; i < SX_COUNT(points); i++) {
        points[i].t = i * run->seconds / SX_COUNT(points);
        for (int channel = 0; channel < SX_CHANNELS; channel++)
            points[i].value[channel] = sx_random_unit(&seed);
    }
    sx_fields_write(sx_usage_fields, &usage, request);
    sx_fields_write_all(sx_usage_point_fields, points, SX_COUNT(points), sizeof(*points),
                        sx_json_set_array(request, "points"));
    return request;
}

int poll_advice(int fd, bool resync, void (*take)(const json_object *answer))
{
    int count = 0;

    for (bool more = true; more; resync = false) {
        json_object *request = sx_wire_request("advice");

        sx_json_set_bool(request, "resync", resync);

        json_object *answer = call(fd, request);

        count += sx_json_length(sx_json_get(answer, "profiles"));
        if (take)
            take(answer);
        more = json_object_get_boolean(sx_json_get(answer, "more"));
        json_object_put(answer);
    }
    return count;
}
