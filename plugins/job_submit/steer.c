#include "plugins/job_submit/steer.h"

#include <math.h>

#include "common/array.h"
#include "plugins/common/describe.h"
#include "plugins/common/mark.h"

/* Slurm does not wait for a preferred node. And while it finds that node busy, its main scheduler
 * passes over the rest of the partition's queue. So only a type that has room is preferred. */
#define NO_WAIT 1.0

enum {
    FEATURES_TEXT = 200
};

/* A later plugin could change the job so that the preference no longer fits it. */
static bool has_last_word(void)
{
    const char *plugins = slurm_conf.job_submit_plugins;
    struct sx_item item, last = {"", 0};

    while (plugins && sx_item_next(&plugins, ",/ ", &item))
        last = item;
    return sx_item_is_in(last, "sextant");
}

/* The daemon's word may be old, or wrong. */
static bool is_as_described(const struct sx_berth *berth, const char *features)
{
    char name[256], type[SX_TYPE_TEXT];

    snprintf(name, sizeof(name), "%s", berth->node);

    const node_record_t *node = find_node_record2(name);

    if (!node || node->cpus_efctv != berth->cpus)
        return false;
    for (struct sx_item item; sx_item_next(&features, "&", &item);)
        if (!node->features || !sx_item_is_in(item, node->features))
            return false;
    sx_describe_type(node, type);
    return !strcmp(type, berth->described);
}

/* With whole tasks on each node, and a core for each task. */
static bool surely_fits(const struct sx_berth *berth, const struct sx_request *request)
{
    int nodes = sx_berth_nodes_for(berth, &request->wish);
    int per_node = (request->tasks - 1) / SX_MAX(nodes, 1) + 1;
    int threads = SX_MAX(berth->threads, 1), cores = (request->task_cpus - 1) / threads + 1;

    return nodes > 0 && (nodes == 1 || request->wish.nodes > 0) &&
           (int64_t)per_node * cores * threads <= berth->cpus;
}

/* Slurm refuses a job whose preference is not met in its partitions. */
static bool can_prefer(const struct sx_ruling *ruling, const struct sx_option *option,
                       char features[FEATURES_TEXT])
{
    const char *partitions = ruling->wish->partitions;

    for (struct sx_item item; sx_item_next(&partitions, ",", &item);)
        if (!sx_item_is_in(item, option->berth->partitions))
            return false;
    return !slurm_conf.node_features_plugins && sx_constraint_is_plain(ruling->wish->constraint) &&
           strlen(ruling->wish->constraint) < FEATURES_TEXT &&
           sx_ruling_features(ruling, option, features, FEATURES_TEXT) &&
           is_as_described(option->berth, features);
}

/* Slurm ignores the order of a job's partitions, so the others are dropped. The first one gives a
 * job its defaults, so only one with the same may take its place. */
static bool can_narrow(const struct sx_ruling *ruling, const struct sx_option *option,
                       struct sx_item *chosen)
{
    const char *partitions = ruling->wish->partitions;
    struct sx_item first;

    if (!strchr(partitions, ',') || !sx_ruling_partition(ruling, option, chosen))
        return false;
    sx_item_next(&partitions, ",", &first);

    const part_record_t *was = sx_request_partition(first), *now = sx_request_partition(*chosen);

    return was && now && was->default_time == now->default_time && was->max_time == now->max_time &&
           was->def_mem_per_cpu == now->def_mem_per_cpu &&
           was->max_mem_per_cpu == now->max_mem_per_cpu &&
           was->priority_tier == now->priority_tier && was->qos_ptr == now->qos_ptr;
}

bool sx_steer_reaches(const struct sx_ruling *ruling, const struct sx_option *option, void *context)
{
    const struct sx_request *request = context;
    char features[FEATURES_TEXT];
    struct sx_item partition;

    return request->complete && option->wait <= NO_WAIT &&
           option->berth->spare_cpus >= request->wish.cpus && has_last_word() &&
           surely_fits(option->berth, request) &&
           (can_prefer(ruling, option, features) ||
            (request->prompt && can_narrow(ruling, option, &partition)));
}

bool sx_steer_helps(const struct sx_ruling *ruling, const struct sx_option *target)
{
    bool beats = false;

    for (const struct sx_option *at = ruling->options; at < ruling->options + ruling->count; at++) {
        if (!at->allowed || at->wait > NO_WAIT || at->berth->type == target->berth->type)
            continue;
        if (sx_ruling_beats(ruling, at, target))
            return false;
        beats |= sx_ruling_beats(ruling, target, at);
    }
    return beats;
}

void sx_steer_attach(job_desc_msg_t *job, char *entry)
{
    xrecalloc(job->spank_job_env, job->spank_job_env_size + 2, sizeof(char *));
    job->spank_job_env[job->spank_job_env_size++] = entry;
}

void sx_steer_apply(job_desc_msg_t *job, const struct sx_ruling *ruling,
                    const struct sx_option *target, struct sx_request *request)
{
    const char *own = request->wish.constraint;
    char features[FEATURES_TEXT];
    struct sx_item partition;

    if (can_prefer(ruling, target, features)) {
        xfree(job->prefer);
        job->prefer = xstrdup_printf("%s%s%s", own, *own ? "&" : "", features);
        sx_steer_attach(job, xstrdup_printf(SX_STEERED "=%s", job->prefer));
    } else if (can_narrow(ruling, target, &partition)) {
        char *chosen = xstrndup(partition.text, partition.length);

        xfree(job->partition);
        request->wish.partitions = job->partition = chosen;
    }
}

void sx_steer_undo(const job_record_t *job, job_desc_msg_t *change)
{
    if (change->prefer || !IS_JOB_PENDING(job) || !job->details || !job->details->prefer)
        return;
    for (uint32_t i = 0; !change->prefer && i < job->spank_job_env_size; i++)
        if (!xstrcmp(sx_mark_value(job->spank_job_env[i], SX_STEERED), job->details->prefer))
            change->prefer = xstrdup("");
}
