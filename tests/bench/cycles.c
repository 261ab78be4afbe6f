/* Plays a large, full cluster to the daemon in real time, and measures its cycles.
 *
 * Each node runs ten jobs, and has CPUs left that no task fits on. Half of the running jobs are the
 * pipelines' tasks. A job's CPUs stay free until a plan starts a task there, so no standby helps.
 * Cycles come when the sched plugin's timer says so. */

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/random.h"
#include "common/stats.h"
#include "proto/messages.h"
#include "proto/snapshot_stream.h"
#include "rules/cycle_timer.h"
#include "site.h"

#define LOCK_S 0.001 /* that a cycle is taken to hold slurmctld's locks for */
#define MAX_WARM_UP_S 90.0

enum {
    JOBS_PER_NODE = 10,
    JOB_CPUS = 6,
    NODES_PER_PIPELINE = 10,
    PARTITIONS = 10, /* of six types each; every tenth pipeline may use all nodes */
    STAGES = 3,
    STARTED = 50, /* of the first stage's tasks, at first */
    MAX_TASKS = 250,
    MAX_SAMPLES = 100000,
};
static const int stage_tasks[STAGES] = {MAX_TASKS, 199, 1};

struct site_pipeline {
    struct sx_job stages[STAGES];
    bool started[MAX_TASKS]; /* of the first stage */
    char tasks[STAGES][8 * MAX_TASKS], dependencies[STAGES][24];
};

static struct {
    int node_count, pipeline_count, slot_count;
    struct sx_node *nodes;
    struct node_names *names;
    struct site_pipeline *pipelines;
    struct sx_job *slots; /* [node][job]; the record of one that is free is 0 */
    double *freed;        /* when each was last */
    int64_t last_record;
    uint64_t random;
    struct sx_snapshot update;
    struct sx_snapshot_stream stream;
    int fd;
} site;

static struct {
    double latencies[MAX_SAMPLES], costs[MAX_SAMPLES], bytes;
    int latency_count, cycles, throttled, fewest_pipelines;
} figures;

/* What the outbox and the samplers have yet to send. */
static struct {
    pthread_mutex_t mutex;
    struct sx_run *runs;
    int count;
    atomic_bool stop;
} outbox = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void *must(void *pointer)
{
    if (!pointer)
        die(&(struct sx_error){"out of memory"});
    return pointer;
}

static void send_job(const struct sx_job *job)
{
    *(struct sx_job *)must(SX_PUSH(site.update.jobs, site.update.job_count)) = *job;
}

static struct sx_job job_of_kind(int kind)
{
    int64_t id = first_id + ++site.last_record;

    return (struct sx_job){.id = id,
                           .record = id,
                           .uid = 1000 + kind % 3000,
                           .task = -1,
                           .name = "job",
                           .key = {.kind = kind,
                                   .name_hash = 50000 + kind,
                                   .exact_hash = kind % 3 ? id : kind,
                                   .form = kind},
                           .cpus = JOB_CPUS,
                           .req_nodes = 1,
                           .req_cpus = JOB_CPUS,
                           .memory = 8000000000,
                           .partition = "main",
                           .limit = 14400,
                           .submitted = time(NULL) - 600,
                           .node_mask = -1};
}

static int partition_of_node(int node)
{
    return node % TYPES % PARTITIONS;
}

static void send_stage(struct site_pipeline *pipeline, int stage)
{
    struct sx_job *job = &pipeline->stages[stage];
    char *end = pipeline->tasks[stage];

    for (int task = 0; stage < STAGES - 1 && task < stage_tasks[stage]; task++)
        if (stage > 0 || !pipeline->started[task])
            end += sprintf(end, "%s%d", end == pipeline->tasks[stage] ? "" : ",", task);
    *end = '\0';
    if (stage > 0 || *job->tasks)
        send_job(job);
    else
        *(struct sx_record_id *)must(SX_PUSH(site.update.gone, site.update.gone_count)) =
            (struct sx_record_id){job->id, job->record};
}

static void start_job(int slot, struct sx_job job, double elapsed_s)
{
    job.state = SX_JOB_RUNNING;
    job.manageable = false;
    job.node_mask = -1;
    job.tasks = "";
    job.node = slot / JOBS_PER_NODE;
    job.start = time(NULL) - (int64_t)elapsed_s;
    site.slots[slot] = job;
    send_job(&job);
}

static void start_task(int slot, struct site_pipeline *pipeline, int task, double elapsed_s)
{
    struct sx_job job = pipeline->stages[0];

    pipeline->started[job.task = task] = true;
    job.record = first_id + ++site.last_record;
    start_job(slot, job, elapsed_s);
}

static void add_pipeline(int number)
{
    struct site_pipeline *pipeline = &site.pipelines[number];
    int kind = 2 + 2 * sx_random_below(&site.random, 1500);
    int64_t priority = 1 + sx_random_below(&site.random, 100000);

    for (int s = 0; s < STAGES; s++) {
        struct sx_job *job = &pipeline->stages[s];

        *job = job_of_kind(kind + 3000 * s);
        job->state = s > 0 ? SX_JOB_WAITING : SX_JOB_READY;
        job->manageable = job->in_pipeline = true;
        job->node_mask = number / PARTITIONS % 10 == 4 ? PARTITIONS : number % PARTITIONS;
        job->priority = priority;
        job->tasks = pipeline->tasks[s];
        job->dependency = pipeline->dependencies[s];
        if (s > 0)
            sprintf(pipeline->dependencies[s], "e%lld", (long long)job[-1].id);
    }
}

static void add_masks(void)
{
    char *mask = must(calloc(site.node_count + 1, 1));

    for (int partition = 0; partition <= PARTITIONS; partition++) {
        for (int n = 0; n < site.node_count; n++)
            mask[n] = partition == PARTITIONS || partition_of_node(n) == partition
                          ? SX_ELIGIBLE_NOW
                          : SX_ELIGIBLE_NEVER;
        if (sx_strtab_add(&site.update.node_masks, mask) < 0)
            must(NULL);
    }
    free(mask);
}

static void fill_site(int node_count)
{
    site.node_count = node_count;
    site.pipeline_count = node_count / NODES_PER_PIPELINE;
    site.slot_count = node_count * JOBS_PER_NODE;
    must(SX_NEW(site.nodes, node_count));
    must(SX_NEW(site.names, node_count));
    must(SX_NEW(site.pipelines, site.pipeline_count));
    must(SX_NEW(site.slots, site.slot_count));
    must(SX_NEW(site.freed, site.slot_count));
    for (int n = 0; n < node_count; n++) {
        site.names[n] = names_of(n);
        site.nodes[n] = (struct sx_node){.name = site.names[n].node,
                                         .type_id = site.names[n].type,
                                         .cpus = 64,
                                         .threads = 1,
                                         .memory = 256000000000,
                                         .billing = NAN};
    }
    add_masks();
    for (int p = 0; p < site.pipeline_count; p++)
        add_pipeline(p);
    for (int slot = 0; slot < site.slot_count; slot++) {
        int n = slot / JOBS_PER_NODE, own = slot % JOBS_PER_NODE;
        double elapsed_s = sx_random_below(&site.random, 300);

        if (own < STARTED / NODES_PER_PIPELINE)
            start_task(slot, &site.pipelines[n % site.pipeline_count],
                       n / site.pipeline_count * (STARTED / NODES_PER_PIPELINE) + own, elapsed_s);
        else
            start_job(
                slot,
                job_of_kind(1 + 2 * (int)(KINDS / 2.0 * pow(sx_random_unit(&site.random), 3))),
                elapsed_s);
    }
    for (int p = 0; p < site.pipeline_count; p++)
        for (int s = 0; s < STAGES; s++)
            send_stage(&site.pipelines[p], s);
}

static void end_a_job(double when)
{
    int slot = sx_random_below(&site.random, site.slot_count);

    while (!site.slots[slot].record)
        slot = (slot + 1) % site.slot_count;

    struct sx_job *job = &site.slots[slot];
    int type = job->node % TYPES;
    double seconds = (double)(60 + job->key.kind % 900) * (1 + type / 60.0) *
                     (0.9 + 0.2 * sx_random_unit(&site.random));
    struct sx_run run = {.id = job->id,
                         .uid = job->uid,
                         .task = job->task,
                         .name = job->name,
                         .key = job->key,
                         .node = site.names[job->node].node,
                         .type = site.names[job->node].type,
                         .nodes = 1,
                         .cpus = job->cpus,
                         .partition = job->partition,
                         .request = sx_job_resources(job),
                         .state = SX_STATE_COMPLETED,
                         .submit = (double)job->submitted,
                         .start = floor(sx_clock_wall() - seconds),
                         .end = sx_clock_wall(),
                         .seconds = seconds};

    pthread_mutex_lock(&outbox.mutex);
    *(struct sx_run *)must(SX_PUSH(outbox.runs, outbox.count)) = run;
    pthread_mutex_unlock(&outbox.mutex);
    for (int j = 0; j < site.update.job_count; j++)
        if (site.update.jobs[j].record == job->record)
            site.update.jobs[j] = site.update.jobs[--site.update.job_count];
    *(struct sx_record_id *)must(SX_PUSH(site.update.gone, site.update.gone_count)) =
        (struct sx_record_id){job->id, job->record};
    job->record = 0;
    site.freed[slot] = when;
}

static void *run_outbox(void *unused)
{
    int fd = connect_local();

    for (; !outbox.stop; usleep(1000000 / ENDS_PER_S)) {
        pthread_mutex_lock(&outbox.mutex);

        struct sx_run *runs = outbox.runs;
        int count = outbox.count;

        outbox.runs = NULL;
        outbox.count = 0;
        pthread_mutex_unlock(&outbox.mutex);
        if (count == 0)
            continue;

        json_object *request = sx_wire_request("reports"),
                    *reports = sx_json_set_array(request, "reports");

        for (int i = 0; i < count; i++) {
            json_object_put(call(fd, usage_of(&runs[i], runs[i].id)));
            add_report(reports, &runs[i]);
        }
        json_object_put(call(fd, request));
        free(runs);
    }
    return unused;
}

static void *run_advice(void *unused)
{
    int fd = connect_local();

    for (bool resync = true; !outbox.stop; resync = false, usleep(200000))
        poll_advice(fd, resync, NULL);
    return unused;
}

static json_object *call_daemon(void *unused, json_object *request)
{
    (void)unused;
    figures.bytes += (double)strlen(sx_json_text(request));
    return call(site.fd, request);
}

/* Returns the number of tasks that have started. */
static int follow(const struct sx_placements *placements)
{
    int started = 0;

    for (int i = 0; i < placements->count; i++) {
        const struct sx_placement *placement = &placements->items[i];
        struct site_pipeline *pipeline = &site.pipelines[(placement->id - first_id - 1) / STAGES];
        int slot = placement->node * JOBS_PER_NODE, end = slot + JOBS_PER_NODE;

        if (placement->action != SX_PLACEMENT_START)
            continue;
        while (slot < end && site.slots[slot].record)
            slot++;
        if (slot == end || placement->id != pipeline->stages[0].id ||
            pipeline->started[placement->task])
            die(&(struct sx_error){"a plan starts a task that cannot start"});
        start_task(slot, pipeline, placement->task, 0);
        if (figures.latency_count < MAX_SAMPLES)
            figures.latencies[figures.latency_count++] = sx_clock_steady() - site.freed[slot];
        if (i + 1 == placements->count || placement[1].id != placement->id ||
            placement[1].action != SX_PLACEMENT_START)
            send_stage(pipeline, 0);
        started++;
    }
    return started;
}

static void run_cycle(struct sx_cycle_timer *timer)
{
    struct sx_rules_status status = {
        .managing = true, .node_count = site.node_count, .running_count = site.slot_count};
    double began_cpu_s = sx_clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct sx_placements placements = {0};
    struct sx_snapshot update = site.update;
    int pipelines = 0;

    sx_cycle_timer_begin_cycle(timer);
    sx_cycle_timer_after_pass(timer, sx_clock_steady(), LOCK_S, status);
    sx_cycle_timer_charge_lock(timer, sx_clock_steady(), LOCK_S);
    update.now = sx_clock_wall();
    update.changes = site.stream.sequence > 0;
    update.throttled = timer->throttled;
    update.nodes = site.nodes;
    update.node_count = site.node_count;
    site.update = (struct sx_snapshot){.node_masks = update.node_masks};
    if (sx_snapshot_cache_merge(&site.stream.cache, &update) < 0)
        must(NULL);

    /* A daemon that has no cluster yet asks for it in parts. */
    struct sx_snapshot first = {.changes = true};
    json_object *answer =
        sx_snapshot_stream_send(&site.stream, update.changes ? &update : &first, call_daemon, NULL);

    if (sx_placements_read(&placements, answer, site.node_count) < 0)
        die(&(struct sx_error){"the answer has no placements"});
    if (follow(&placements) > 0)
        sx_cycle_timer_request_cycle(timer, sx_clock_steady(), 0);
    for (int i = 0; i < placements.job_count; i++)
        pipelines += placements.jobs[i].id == placements.jobs[i].pipeline;
    figures.fewest_pipelines = SX_MIN(figures.fewest_pipelines, pipelines);
    figures.throttled += update.throttled;
    figures.costs[figures.cycles++ % MAX_SAMPLES] = placements.cost;
    sx_cycle_timer_end_cycle(timer, sx_clock_steady(), true,
                             placements.cost + sx_clock_read(CLOCK_THREAD_CPUTIME_ID) - began_cpu_s,
                             0);
    json_object_put(answer);
    sx_placements_clear(&placements);
    free(update.jobs);
    free(update.gone);
    free(update.changed_nodes);
}

/* Jobs end as a Poisson process. */
static void play(struct sx_cycle_timer *timer, double seconds)
{
    double rate = (double)ENDS_PER_S * site.node_count / NODES;
    double next_end = sx_clock_steady(), end = next_end + seconds;

    memset(&figures, 0, sizeof(figures));
    figures.fewest_pipelines = site.pipeline_count;
    for (double now; (now = sx_clock_steady()) < end;) {
        double next_cycle = sx_cycle_timer_next_cycle(timer);

        if (next_end <= now) {
            end_a_job(next_end);
            sx_cycle_timer_request_cycle(timer, now, 0);
            next_end -= log(1 - sx_random_unit(&site.random)) / rate;
        } else if (next_cycle <= now) {
            run_cycle(timer);
        } else {
            usleep((useconds_t)(1e6 * (fmin(next_cycle, next_end) - now)));
        }
    }
    /* What is still free has waited at least until now. */
    for (int slot = 0; slot < site.slot_count && figures.latency_count < MAX_SAMPLES; slot++)
        if (!site.slots[slot].record)
            figures.latencies[figures.latency_count++] = sx_clock_steady() - site.freed[slot];
}

int main(int argc, char **argv)
{
    pthread_t threads[2];

    if (argc != 4)
        die(&(struct sx_error){"usage: cycles PID NODES SECONDS"});
    open_site(argv[1]);
    site.random = 1;
    site.fd = connect_local();
    fill_site((int)strtol(argv[2], NULL, 10));

    double seconds = strtod(argv[3], NULL), began = sx_clock_steady();
    struct sx_cycle_timer timer = sx_cycle_timer_start(began);

    run_cycle(&timer);

    double loaded_s = sx_clock_steady() - began;

    pthread_create(&threads[0], NULL, run_outbox, NULL);
    pthread_create(&threads[1], NULL, run_advice, NULL);
    do
        play(&timer, 2);
    while (figures.fewest_pipelines < site.pipeline_count &&
           sx_clock_steady() < began + MAX_WARM_UP_S);

    double planned_s = sx_clock_steady() - began, cpu_s = daemon_cpu_s();

    play(&timer, seconds);
    cpu_s = daemon_cpu_s() - cpu_s;
    outbox.stop = true;
    for (int i = 0; i < SX_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    printf("%5d %7.1f %5.0f %5d/%-4d %7.0f %7.0f %8.1f %9d %8.1f %8.1f %6.2f %5.0f\n",
           site.node_count, loaded_s, planned_s, figures.fewest_pipelines, site.pipeline_count,
           1000 * sx_stats_quantile(figures.latencies, figures.latency_count, 0.5),
           1000 * sx_stats_quantile(figures.latencies, figures.latency_count, 0.99),
           figures.cycles / seconds, figures.throttled,
           1000 * sx_stats_quantile(figures.costs, SX_MIN(figures.cycles, MAX_SAMPLES), 0.5),
           figures.bytes / figures.cycles / 1000, cpu_s / seconds, daemon_peak_mib());
    return EXIT_SUCCESS;
}
