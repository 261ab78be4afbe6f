#include "plugins/job_submit/prefer.h"

#include <math.h>

#include "common/array.h"
#include "plugins/common/slurm_record.h"
#include "plugins/common/job_tag.h"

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
    struct sx_token item, last = {"", 0};

    while (plugins && sx_token_next(&plugins, ",/ ", &item))
        last = item;
    return sx_token_is_in(last, "sextant");
}

/* The daemon's word may be old, or wrong. */
static bool is_as_described(const struct sx_node_group *group, const char *features)
{
    char name[256], type[SX_MAX_TYPE_ID];

    snprintf(name, sizeof(name), "%s", group->node);

    const node_record_t *node = find_node_record2(name);

    if (!node || node->cpus_efctv != group->cpus)
        return false;
    for (struct sx_token item; sx_token_next(&features, "&", &item);)
        if (!node->features || !sx_token_is_in(item, node->features))
            return false;
    sx_slurm_type_id(node, type);
    return !strcmp(type, group->slurm_type);
}

/* With whole tasks on each node, and a core for each task. */
static bool surely_fits(const struct sx_node_group *group, const struct sx_submit_request *request)
{
    int nodes = sx_node_group_nodes_for(group, &request->job);
    int per_node = (request->tasks - 1) / SX_MAX(nodes, 1) + 1;
    int threads = SX_MAX(group->threads, 1), cores = (request->task_cpus - 1) / threads + 1;

    return nodes > 0 && (nodes == 1 || request->job.nodes > 0) &&
           (int64_t)per_node * cores * threads <= group->cpus;
}

/* Slurm refuses a job whose preference is not met in its partitions. */
static bool can_prefer(const struct sx_ranking *ranking, const struct sx_candidate *option,
                       char features[FEATURES_TEXT])
{
    const char *partitions = ranking->request->partitions;

    for (struct sx_token item; sx_token_next(&partitions, ",", &item);)
        if (!sx_token_is_in(item, option->group->partitions))
            return false;
    return !slurm_conf.node_features_plugins &&
           sx_constraint_is_plain(ranking->request->constraint) &&
           strlen(ranking->request->constraint) < FEATURES_TEXT &&
           sx_ranking_features(ranking, option, features, FEATURES_TEXT) &&
           is_as_described(option->group, features);
}

/* Slurm ignores the order of a job's partitions, so the others are dropped. The first one gives a
 * job its defaults, so only one with the same may take its place. */
static bool can_narrow(const struct sx_ranking *ranking, const struct sx_candidate *option,
                       struct sx_token *chosen)
{
    const char *partitions = ranking->request->partitions;
    struct sx_token first;

    if (!strchr(partitions, ',') || !sx_ranking_partition(ranking, option, chosen))
        return false;
    sx_token_next(&partitions, ",", &first);

    const part_record_t *was = sx_submit_request_partition(first),
                        *now = sx_submit_request_partition(*chosen);

    return was && now && was->default_time == now->default_time && was->max_time == now->max_time &&
           was->def_mem_per_cpu == now->def_mem_per_cpu &&
           was->max_mem_per_cpu == now->max_mem_per_cpu &&
           was->priority_tier == now->priority_tier && was->qos_ptr == now->qos_ptr;
}

bool sx_prefer_reaches(const struct sx_ranking *ranking, const struct sx_candidate *option,
                       void *context)
{
    const struct sx_submit_request *request = context;
    char features[FEATURES_TEXT];
    struct sx_token partition;

    return request->complete && option->wait_s <= NO_WAIT &&
           option->group->total_free_cpus >= request->job.cpus && has_last_word() &&
           surely_fits(option->group, request) &&
           (can_prefer(ranking, option, features) ||
            (request->starts_now && can_narrow(ranking, option, &partition)));
}

bool sx_prefer_helps(const struct sx_ranking *ranking, const struct sx_candidate *target)
{
    bool beats = false;

    for (const struct sx_candidate *at = ranking->candidates;
         at < ranking->candidates + ranking->count; at++) {
        if (!at->allowed || at->wait_s > NO_WAIT || at->group->type == target->group->type)
            continue;
        if (sx_ranking_beats(ranking, at, target))
            return false;
        beats |= sx_ranking_beats(ranking, target, at);
    }
    return beats;
}

void sx_prefer_attach(job_desc_msg_t *job, char *entry)
{
    xrecalloc(job->spank_job_env, job->spank_job_env_size + 2, sizeof(char *));
    job->spank_job_env[job->spank_job_env_size++] = entry;
}

void sx_prefer_apply(job_desc_msg_t *job, const struct sx_ranking *ranking,
                     const struct sx_candidate *target, struct sx_submit_request *request)
{
    const char *own = request->job.constraint;
    char features[FEATURES_TEXT];
    struct sx_token partition;

    if (can_prefer(ranking, target, features)) {
        xfree(job->prefer);
        job->prefer = xstrdup_printf("%s%s%s", own, *own ? "&" : "", features);
        sx_prefer_attach(job, xstrdup_printf(SX_PREFER_TAG "=%s", job->prefer));
    } else if (can_narrow(ranking, target, &partition)) {
        char *chosen = xstrndup(partition.text, partition.length);

        xfree(job->partition);
        request->job.partitions = job->partition = chosen;
    }
}

void sx_prefer_undo(const job_record_t *job, job_desc_msg_t *change)
{
    if (change->prefer || !IS_JOB_PENDING(job) || !job->details || !job->details->prefer)
        return;
    for (uint32_t i = 0; !change->prefer && i < job->spank_job_env_size; i++)
        if (!xstrcmp(sx_job_tag_env_value(job->spank_job_env[i], SX_PREFER_TAG),
                     job->details->prefer))
            change->prefer = xstrdup("");
}
