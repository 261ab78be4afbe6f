#include "sextantd/advice_berths.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hash.h"
#include "probe/types.h"
#include "sextantd/nodes.h"

/* A wait is a rough figure, so it rests on a sample. */
enum {
    WATCHED_NODES = 16, /* of a berth */
    WATCHED_JOBS = 200  /* in the queue */
};

struct census {
    struct sx_berths *berths;
    struct sx_daemon *daemon;
    struct sx_cluster cluster;
    struct sx_names sorts;
    int host[SX_MOST_BERTHS]; /* one of each berth's */
    int64_t common_end;       /* of a reservation that has all hosts, or 0 */
    bool failed;
};

int64_t sx_berths_type_key(const char *type)
{
    return sx_hash_key(sx_hash_text(SX_HASH_START, type));
}

static const char *keep(struct census *census, const char *text)
{
    int number = sx_names_add(&census->berths->texts, text);

    census->failed |= number < 0;
    return number < 0 ? "" : census->berths->texts.text[number];
}

/* The number of the host's berth, which is added if new; or -1. */
static int berth_of(struct census *census, int number)
{
    const struct sx_host *host = &census->daemon->snapshot.hosts[number];
    struct sx_berths *berths = census->berths;
    char sort[1100];

    snprintf(sort, sizeof(sort), "%s\n%s", host->type, host->described);

    int berth = *host->name ? sx_names_add(&census->sorts, sort) : -1;

    if (berth != berths->count || berth >= SX_MOST_BERTHS)
        return berth < berths->count ? berth : -1;
    berths->items[berths->count++] = (struct sx_berth){
        .type = sx_berths_type_key(host->type),
        .label = keep(census, sx_nodes_label(census->daemon, host->type)),
        .node = keep(census, host->name),
        .described = keep(census, host->described),
        .features = keep(census, sx_types_field(host->described, SX_TYPE_FEATURES).text),
        .gres = keep(census, sx_types_field(host->described, SX_TYPE_GRES).text),
        .partitions = keep(census, sx_types_field(host->described, SX_TYPE_PARTITIONS).text),
        .cpus = host->cpus,
        .threads = host->threads,
        .gpus = host->gpus,
        .memory = host->memory > 0 ? (double)host->memory : NAN,
        .price = sx_nodes_price(census->daemon, host->type),
        .turn = NAN,
        .drain = NAN,
    };
    berths->model_types[berth] = census->cluster.sites[number].node.type;
    berths->roster = sx_hash_key(sx_hash_text(berths->roster, host->type));
    census->host[berth] = number;
    return berth;
}

/* Such as next month's maintenance, which sets no type apart. */
static int64_t find_common_end(const struct sx_snapshot *snapshot)
{
    int64_t end = 0;

    for (const struct sx_host *at = snapshot->hosts; at < snapshot->hosts + snapshot->host_count;
         at++) {
        if (!*at->name || at->closed)
            continue;
        if (!at->reopens)
            return 0;
        end = SX_MAX(end, at->reopens);
    }
    return end;
}

static void count_node(struct census *census, struct sx_berth *berth, int host)
{
    const struct sx_site *site = &census->cluster.sites[host];
    double first = NAN, last = 0;

    berth->reserved_nodes += census->daemon->snapshot.hosts[host].reopens != census->common_end;
    berth->spare_cpus += site->free.slots;
    berth->idle_nodes += site->tenant_count == 0;
    if (site->free.slots > berth->free_cpus) {
        berth->free_cpus = site->free.slots;
        berth->free_gpus = site->free.gpus;
        berth->free_memory = site->free.memory;
    }
    if (++berth->nodes > WATCHED_NODES)
        return;
    for (int t = site->first_tenant; t >= 0; t = census->cluster.tenants[t].next) {
        double remaining = sx_cluster_tenant(&census->cluster, t, host)->remaining;

        first = fmin(first, remaining);
        last = fmax(last, remaining);
    }
    berth->turn = fmin(berth->turn, isnan(first) ? 0 : first);
    berth->drain = fmin(berth->drain, last);
}

static bool may_use(const struct census *census, const struct sx_job *job, int berth)
{
    const struct sx_snapshot *snapshot = &census->daemon->snapshot;

    return census->berths->items[berth].nodes > 0 &&
           (!job->steerable ||
            snapshot->access.text[job->access][census->host[berth]] != SX_ACCESS_NEVER);
}

/* Its tasks spread over the berths that they may use, so that all finish together. */
static void queue_up(struct census *census, const struct sx_job *job, int weight)
{
    struct sx_berths *berths = census->berths;
    struct sx_estimator estimator = sx_estimator_for(&census->daemon->knowledge, job);
    double rate = 0; /* tasks a second */

    for (int b = 0; b < berths->count; b++) {
        if (!may_use(census, job, b))
            continue;

        struct sx_guess guess = sx_estimator_run(&estimator, SX_MAX(job->task, job->traits.first),
                                                 berths->model_types[b])
                                    .log;

        rate += (double)berths->items[b].nodes * berths->items[b].cpus / SX_MAX(job->cpus, 1) /
                sx_estimator_mean(&estimator, guess);
    }
    for (int b = 0; rate > 0 && b < berths->count; b++)
        if (may_use(census, job, b))
            berths->items[b].backlog += (double)weight * sx_job_task_count(job) / rate;
}

static void count_queue(struct census *census)
{
    const struct sx_snapshot *snapshot = &census->daemon->snapshot;
    int ready = 0;

    for (int j = 0; j < snapshot->job_count; j++)
        ready += snapshot->jobs[j].state == SX_JOB_READY;
    for (int j = 0, seen = 0, stride = ready / WATCHED_JOBS + 1; j < snapshot->job_count; j++)
        if (snapshot->jobs[j].state == SX_JOB_READY && seen++ % stride == 0)
            queue_up(census, &snapshot->jobs[j], stride);
}

int sx_berths_update(struct sx_berths *berths, struct sx_daemon *daemon)
{
    struct census census = {berths, daemon};

    if (berths->snapshot == daemon->snapshots || !daemon->pipelines.snapshot)
        return 0;
    sx_berths_clear(berths);
    census.common_end = find_common_end(&daemon->snapshot);
    census.failed = sx_cluster_init(&census.cluster, &daemon->pipelines, &daemon->knowledge) < 0;
    for (int h = 0; !census.failed && h < daemon->snapshot.host_count; h++) {
        int berth = berth_of(&census, h);

        if (berth >= 0 && !daemon->snapshot.hosts[h].closed)
            count_node(&census, &berths->items[berth], h);
    }
    if (census.failed) {
        sx_berths_clear(berths);
    } else {
        count_queue(&census);
        berths->snapshot = daemon->snapshots;
    }
    sx_names_clear(&census.sorts);
    sx_cluster_clear(&census.cluster);
    return census.failed ? -1 : 0;
}

void sx_berths_clear(struct sx_berths *berths)
{
    sx_names_clear(&berths->texts);
    berths->count = 0;
    berths->roster = berths->snapshot = 0;
}
