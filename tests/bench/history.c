/* The daemon's start with a long history, and its intake of reports. */

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "advice/node_group.h"
#include "advice/profile_cache.h"
#include "common/array.h"
#include "common/clock.h"
#include "proto/spool.h"
#include "site.h"

#define MAX_DELIVERY_S 30.0 /* as in the sampler */

enum {
    STEADY_S = 60,
    QUIET_S = 10,
    BURST_RUNS = 50000,
    BATCH_RUNS = 180, /* that the outbox sends at once */
    MAX_WAITS = 100000,
};

static void send_nodes(int fd)
{
    json_object *request = sx_wire_request("snapshot"),
                *nodes = sx_json_set_array(request, "nodes");

    sx_json_set_number(request, "now", sx_clock_wall());
    for (int i = 0; i < NODES; i++) {
        json_object *node = sx_json_push_object(nodes);

        sx_json_set_string(node, "name", names_of(i).node);
        sx_json_set_string(node, "type_id", names_of(i).type);
        sx_json_set_number(node, "cpus", 64);
        sx_json_set_number(node, "threads", 1);
    }
    json_object_put(call(fd, request));
}

/* A request of slurmctld's that costs nothing, every 10 ms: it waits for the lock as a cycle would.
 */
static struct {
    pthread_t thread;
    atomic_bool stop;
    double waits[MAX_WAITS];
    int count;
    double began, cpu_s;
} probe;

static void *run_probe(void *unused)
{
    int fd = connect_local();

    for (; !probe.stop && probe.count < MAX_WAITS; usleep(10000)) {
        double began = sx_clock_steady();

        json_object_put(call(fd, sx_wire_request("limits")));
        probe.waits[probe.count++] = sx_clock_steady() - began;
    }
    close(fd);
    return unused;
}

static void start_probe(void)
{
    probe.began = sx_clock_steady();
    probe.cpu_s = daemon_cpu_s();
    probe.stop = false;
    probe.count = 0;
    pthread_create(&probe.thread, NULL, run_probe, NULL);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

static void print_probe(const char *what)
{
    double took_s = sx_clock_steady() - probe.began, cpu_s = daemon_cpu_s() - probe.cpu_s;

    probe.stop = true;
    pthread_join(probe.thread, NULL);
    sx_array_sort(probe.waits, probe.count, sizeof(*probe.waits), by_value);
    printf("%s: %.1f s, at %.2f of a core and %.0f MiB at most; slurmctld waited %.0f ms at p99, "
           "and %.0f ms at most\n",
           what, took_s, cpu_s / took_s, daemon_peak_mib(),
           1000 * probe.waits[probe.count * 99 / 100],
           1000 * probe.waits[SX_MAX(probe.count, 1) - 1]);
}

static struct sx_profile_cache cache;

/* As job_submit does. */
static void cache_profiles(const json_object *answer)
{
    json_object *groups = sx_json_get(answer, "groups"),
                *profiles = sx_json_get(answer, "profiles");

    for (int i = 0; i < sx_json_length(groups); i++) {
        struct sx_node_group group;

        sx_fields_read(sx_node_group_fields, &group, json_object_array_get_idx(groups, i));
        (void)sx_strtab_add(&cache.type_ids, group.type.id);
    }
    for (int i = 0; i < sx_json_length(profiles); i++)
        sx_profile_cache_add(&cache,
                             sx_profile_entry_create(json_object_array_get_idx(profiles, i)));
}

static void measure_cache(void)
{
    double began = sx_clock_steady();
    int found = 0;

    for (int kind = 1; kind <= KINDS; kind++) {
        const struct sx_kind_profile *profile =
            sx_profile_cache_find(&cache, (struct sx_profile_key){1000 + kind % 3000, kind});

        found += profile && profile->count == TYPES;
    }
    printf("In %zu MiB it had estimates on every type for %d kinds, each unpacked in %.2f ms\n",
           cache.bytes >> 20, found, 1000 * (sx_clock_steady() - began) / SX_MAX(found, 1));
}

static void measure_start(int fd, double began)
{
    json_object *status = call(fd, sx_wire_request("status")), *request = sx_wire_request("advise");

    printf("With %.0f runs it answered after %.1f s, and %.1f s of CPU time\n",
           sx_json_number(status, "runs", 0), sx_clock_wall() - began, daemon_cpu_s());
    json_object_put(status);
    send_nodes(fd);
    sx_json_set_number(request, "job", 2);
    json_object_put(call(fd, request));
    printf("It had advised on the oldest job after %.1f s\n", sx_clock_wall() - began);

    int count = poll_advice(fd, true, cache_profiles);

    printf("A new slurmctld had all forms and %d profiles after %.1f s\n", count,
           sx_clock_wall() - began);
    measure_cache();
}

static void measure_ends(int fd)
{
    int profiles = 0;

    start_probe();
    for (int i = 0; i < STEADY_S * ENDS_PER_S; i++) {
        struct node_names names;
        struct sx_run run = run_of(i, &names);
        json_object *request = sx_wire_request("reports");

        add_report(sx_json_set_array(request, "reports"), &run);
        json_object_put(call(fd, usage_of(&run, i)));
        json_object_put(call(fd, request));
        if (i % (ENDS_PER_S / 5) == 0)
            profiles += poll_advice(fd, false, NULL);
        usleep(
            (useconds_t)(1e6 * fmax(probe.began + (i + 1.0) / ENDS_PER_S - sx_clock_steady(), 0)));
    }
    print_probe("3,000 job ends with their steps");
    printf("%d profiles were built meanwhile\n", profiles);
}

/* Polls as the plugin does, until no profile has come for a while. */
static void measure_profiles(int fd)
{
    double began = sx_clock_steady(), last = began, cpu_s = daemon_cpu_s();
    int built = 0;

    poll_advice(fd, true, NULL);
    for (; sx_clock_steady() < last + QUIET_S; usleep(200000)) {
        int count = poll_advice(fd, false, NULL);

        built += count;
        last = count > 0 ? sx_clock_steady() : last;
    }
    printf(
        "%d missing profiles were built in %.0f s, with %.0f s of CPU time and %.0f MiB at most\n",
        built, last - began, daemon_cpu_s() - cpu_s, daemon_peak_mib());
}

static void measure_burst(int fd)
{
    double stored = 0;

    start_probe();
    for (int i = 0; i < BURST_RUNS;) {
        json_object *request = sx_wire_request("reports");
        json_object *reports = sx_json_set_array(request, "reports");

        do {
            struct node_names names;
            struct sx_run run = run_of(i++, &names);

            add_report(reports, &run);
        } while (i % BATCH_RUNS && i < BURST_RUNS);

        json_object *answer = call(fd, request);

        stored += sx_json_number(answer, "stored", 0);
        json_object_put(answer);
    }
    print_probe("50,000 job ends at once");
    printf("Stored runs: %.0f\n", stored);
}

static struct {
    const char *folder;
    pthread_barrier_t ready;
    atomic_int left_waiting;
    json_object *reports[NODES];
} samplers;

struct node_folder {
    char text[1024];
};

static struct node_folder folder_of(int node)
{
    struct node_folder folder;

    snprintf(folder.text, sizeof(folder.text), "%s/%d", samplers.folder, node);
    return folder;
}

static int flush_node(int node, double deadline)
{
    return sx_spool_flush(&config, folder_of(node).text, deadline, NULL);
}

static void *run_sampler(void *context)
{
    json_object **report = context;
    int node = (int)(report - samplers.reports);

    /* Real nodes do not take the daemon's CPUs. */
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    pthread_barrier_wait(&samplers.ready);

    double began = sx_clock_steady();

    (void)sx_spool_post(&config, folder_of(node).text, *report, began + SX_SPOOL_FIRST_TRY_S, NULL);
    samplers.left_waiting += flush_node(node, began + MAX_DELIVERY_S) < 0;
    json_object_put(*report);
    return NULL;
}

/* One job's step ends on all nodes. Each has a thread, a folder and a TCP connection of its own.
 * Their munged listens beside the folder. */
static void measure_steps(const char *folder, double frozen_s)
{
    static pthread_t threads[NODES];
    struct node_names names;
    struct sx_run run = run_of(1, &names);
    struct rlimit files;
    pthread_attr_t small;

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    mkdir(samplers.folder = folder, 0700);
    snprintf(config.munge_socket, sizeof(config.munge_socket), "%s.munge.socket", folder);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&samplers.ready, NULL, NODES + 1);
    for (int i = 0; i < NODES; i++) {
        names = names_of(i);
        samplers.reports[i] = usage_of(&run, i);
        if (pthread_create(&threads[i], &small, run_sampler, &samplers.reports[i]) != 0)
            die(&(struct sx_error){"cannot start 5,000 threads"});
    }

    double began = sx_clock_steady(), cpu_s = daemon_cpu_s();

    if (frozen_s > 0)
        kill(daemon_pid, SIGSTOP);
    pthread_barrier_wait(&samplers.ready);
    usleep((useconds_t)(1e6 * frozen_s));
    kill(daemon_pid, SIGCONT);
    for (int i = 0; i < NODES; i++)
        pthread_join(threads[i], NULL);
    printf("5,000 steps, with the daemon frozen for %.0f s: %.1f s, and %.1f s of its CPU time; %d "
           "were left on their nodes for the next step to send\n",
           frozen_s, sx_clock_steady() - began, daemon_cpu_s() - cpu_s, samplers.left_waiting);
    for (int i = 0; i < NODES; i++)
        (void)flush_node(i, sx_clock_steady() + MAX_DELIVERY_S);
}

int main(int argc, char **argv)
{
    struct sx_error err = {"usage: history start PID BEGAN | profiles PID | ends PID | burst PID | "
                           "steps PID FOLDER FROZEN_SECONDS"};

    if (argc < 3)
        die(&err);
    open_site(argv[2]);

    int fd = connect_local();

    if (!strcmp(argv[1], "start") && argc == 4) {
        measure_start(fd, strtod(argv[3], NULL));
        return EXIT_SUCCESS;
    }
    send_nodes(fd);
    if (!strcmp(argv[1], "ends"))
        measure_ends(fd);
    else if (!strcmp(argv[1], "profiles"))
        measure_profiles(fd);
    else if (!strcmp(argv[1], "burst"))
        measure_burst(fd);
    else if (!strcmp(argv[1], "steps") && argc == 5)
        measure_steps(argv[3], strtod(argv[4], NULL));
    else
        die(&err);
    return EXIT_SUCCESS;
}
