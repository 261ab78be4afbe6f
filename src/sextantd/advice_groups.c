#include "sextantd/advice_groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hash.h"
#include "sextantd/nodes.h"

/* A wait is a rough figure, so it rests on a sample. */
enum {
    WATCHED_NODES = 16, /* of a berth */
    WATCHED_JOBS = 200  /* in the queue */
};

struct census {
    struct sx_node_groups *groups;
    struct sx_daemon *daemon;
    struct sx_cluster cluster;
    struct sx_strtab sorts;
    int host[SX_MAX_NODE_GROUPS]; /* one of each berth's */
    int64_t common_end;           /* of a reservation that has all hosts, or 0 */
    bool failed;
};

int64_t sx_node_groups_type_key(const char *type)
{
    return sx_hash_key(sx_hash_text(SX_HASH_START, type));
}

static const char *keep(struct census *census, const char *text)
{
    int number = sx_strtab_add(&census->groups->texts, text);

    census->failed |= number < 0;
    return number < 0 ? "" : census->groups->texts.text[number];
}

/* The number of the host's berth, which is added if new; or -1. */
static int berth_of(struct census *census, int number)
{
    const struct sx_node *host = &census->daemon->engine->snapshot.nodes[number];
    struct sx_node_groups *groups = census->groups;
    const struct sx_node_type *type =
        sx_node_registry_type_of(census->daemon->engine->nodes, host->name);
    char sort[1100];

    snprintf(sort, sizeof(sort), "%s\n%s", host->type_id, host->slurm_type);

    int group = type ? sx_strtab_add(&census->sorts, sort) : -1;

    if (group != groups->count || group >= SX_MAX_NODE_GROUPS)
        return group < groups->count ? group : -1;
    groups->items[groups->count++] = (struct sx_node_group){
        .type = sx_node_groups_type_key(host->type_id),
        .label = type->label,
        .node = keep(census, host->name),
        .slurm_type = keep(census, host->slurm_type),
        .features = type->features,
        .gres = type->gres,
        .partitions = type->partitions,
        .cpus = host->cpus,
        .threads = host->threads,
        .gpus = host->gpus,
        .memory_bytes = host->memory > 0 ? (double)host->memory : NAN,
        .price = type->price,
        .next_free_s = NAN,
        .next_idle_s = NAN,
    };
    groups->model_types[group] = census->cluster.nodes[number].spec.type;
    groups->types_hash = sx_hash_key(sx_hash_text(groups->types_hash, host->type_id));
    census->host[group] = number;
    return group;
}

/* Such as next month's maintenance, which sets no type apart. */
static int64_t find_common_end(const struct sx_snapshot *snapshot)
{
    int64_t end = 0;

    for (const struct sx_node *at = snapshot->nodes; at < snapshot->nodes + snapshot->node_count;
         at++) {
        if (!*at->name || at->unavailable)
            continue;
        if (!at->available_at)
            return 0;
        end = SX_MAX(end, at->available_at);
    }
    return end;
}

static void count_node(struct census *census, struct sx_node_group *group, int host)
{
    const struct sx_cluster_node *site = &census->cluster.nodes[host];
    double first = NAN, last = 0;

    group->reserved_nodes +=
        census->daemon->engine->snapshot.nodes[host].available_at != census->common_end;
    group->total_free_cpus += site->free.slots;
    group->idle_nodes += site->alloc_count == 0;
    if (site->free.slots > group->free_cpus) {
        group->free_cpus = site->free.slots;
        group->free_gpus = site->free.gpus;
        group->free_bytes = site->free.memory;
    }
    if (++group->nodes > WATCHED_NODES)
        return;
    for (int t = site->first_alloc; t >= 0; t = census->cluster.allocs[t].next) {
        double remaining = sx_cluster_predict_alloc(&census->cluster, t, host)->remaining_s;

        first = fmin(first, remaining);
        last = fmax(last, remaining);
    }
    group->next_free_s = fmin(group->next_free_s, isnan(first) ? 0 : first);
    group->next_idle_s = fmin(group->next_idle_s, last);
}

static bool may_use(const struct census *census, const struct sx_job *job, int group)
{
    const struct sx_snapshot *snapshot = &census->daemon->engine->snapshot;

    return census->groups->items[group].nodes > 0 &&
           (!job->manageable ||
            snapshot->node_masks.text[job->node_mask][census->host[group]] != SX_ELIGIBLE_NEVER);
}

/* Its tasks spread over the berths that they may use, so that all finish together. */
static void queue_up(struct census *census, const struct sx_job *job, int weight)
{
    struct sx_node_groups *groups = census->groups;
    struct sx_job_predictor estimator =
        sx_job_predictor_for(&census->daemon->engine->knowledge, job);
    double rate = 0; /* tasks a second */

    for (int b = 0; b < groups->count; b++) {
        if (!may_use(census, job, b))
            continue;

        struct sx_predictive guess =
            sx_job_predictor_estimate(&estimator, SX_MAX(job->task, job->key.first),
                                      groups->model_types[b])
                .log;

        rate += (double)groups->items[b].nodes * groups->items[b].cpus / SX_MAX(job->cpus, 1) /
                sx_job_predictor_mean(&estimator, guess);
    }
    for (int b = 0; rate > 0 && b < groups->count; b++)
        if (may_use(census, job, b))
            groups->items[b].queue_wait_s += (double)weight * sx_job_task_count(job) / rate;
}

static void count_queue(struct census *census)
{
    const struct sx_snapshot *snapshot = &census->daemon->engine->snapshot;
    int ready = 0;

    for (int j = 0; j < snapshot->job_count; j++)
        ready += snapshot->jobs[j].state == SX_JOB_READY;
    for (int j = 0, seen = 0, stride = ready / WATCHED_JOBS + 1; j < snapshot->job_count; j++)
        if (snapshot->jobs[j].state == SX_JOB_READY && seen++ % stride == 0)
            queue_up(census, &snapshot->jobs[j], stride);
}

int sx_node_groups_update(struct sx_node_groups *groups, struct sx_daemon *daemon)
{
    struct census census = {groups, daemon};

    if (groups->snapshot_seq == daemon->engine->snapshots || !daemon->engine->pipelines.snapshot)
        return 0;
    sx_node_groups_clear(groups);
    census.common_end = find_common_end(&daemon->engine->snapshot);
    census.failed = sx_cluster_init(&census.cluster, &daemon->engine->pipelines,
                                    &daemon->engine->knowledge) < 0;
    for (int h = 0; !census.failed && h < daemon->engine->snapshot.node_count; h++) {
        int group = berth_of(&census, h);

        if (group >= 0 && !daemon->engine->snapshot.nodes[h].unavailable)
            count_node(&census, &groups->items[group], h);
    }
    if (census.failed) {
        sx_node_groups_clear(groups);
    } else {
        count_queue(&census);
        groups->snapshot_seq = daemon->engine->snapshots;
    }
    sx_strtab_clear(&census.sorts);
    sx_cluster_clear(&census.cluster);
    return census.failed ? -1 : 0;
}

void sx_node_groups_clear(struct sx_node_groups *groups)
{
    sx_strtab_clear(&groups->texts);
    groups->count = 0;
    groups->types_hash = groups->snapshot_seq = 0;
}
