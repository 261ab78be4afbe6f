#include "plugins/job_submit/prefer.h"

#include "common/array.h"
#include "plugins/common/job_tag.h"
#include "plugins/common/slurm_record.h"

enum {
    MAX_FEATURES_TEXT = 200
};

/* A later plugin could change the job so that the preference no longer fits it. */
static bool is_last_plugin(void)
{
    const char *plugins = slurm_conf.job_submit_plugins;
    struct sx_token token, last = {"", 0};

    while (plugins && sx_token_next(&plugins, ",/ ", &token))
        last = token;
    return sx_token_equals(last, "sextant");
}

/* What the daemon says of a group may be old, or wrong. */
static bool matches_slurm(const struct sx_node_group *group, const char *features)
{
    char name[256], slurm_id[SX_MAX_TYPE_ID];

    snprintf(name, sizeof(name), "%s", group->node);

    const node_record_t *node = find_node_record2(name);

    if (!node || node->cpus_efctv != group->cpus ||
        !sx_token_all_in(features, "&", node->features ? node->features : ""))
        return false;
    sx_slurm_type_id(node, slurm_id);
    return !strcmp(slurm_id, group->type.slurm_id);
}

/* With whole tasks on each node, and a core for each task. */
static bool surely_fits(const struct sx_node_group *group, const struct sx_submit_request *submit)
{
    const struct sx_job_request *request = &submit->request;
    double nodes = sx_node_group_nodes_for(group, request), threads = SX_MAX(group->threads, 1);

    return nodes > 0 && (nodes == 1 || !isnan(request->resources.nodes)) &&
           ceil(submit->tasks / nodes) * ceil(request->task_cpus / threads) * threads <=
               group->cpus;
}

/* Slurm refuses a job whose preference is not met in its partitions. */
static bool can_prefer(const struct sx_ranking *ranking, const struct sx_candidate *candidate,
                       char features[MAX_FEATURES_TEXT])
{
    const struct sx_job_request *request = ranking->request;

    return sx_token_all_in(request->partitions, ",", candidate->group->type.partitions) &&
           !slurm_conf.node_features_plugins && sx_constraint_is_plain(request->constraint) &&
           strlen(request->constraint) < MAX_FEATURES_TEXT &&
           sx_ranking_features(ranking, candidate, features, MAX_FEATURES_TEXT) &&
           matches_slurm(candidate->group, features);
}

/* Slurm ignores the order of a job's partitions, so the others are dropped. The first one gives a
 * job its defaults, so only one with the same may take its place. */
static bool can_narrow(const struct sx_ranking *ranking, const struct sx_candidate *candidate,
                       struct sx_token *chosen)
{
    const char *partitions = ranking->request->partitions;
    struct sx_token first;

    if (!strchr(partitions, ',') || !sx_ranking_partition(ranking, candidate, chosen))
        return false;
    sx_token_next(&partitions, ",", &first);

    const part_record_t *was = sx_submit_request_partition(first),
                        *now = sx_submit_request_partition(*chosen);

    return was && now && was->default_time == now->default_time && was->max_time == now->max_time &&
           was->def_mem_per_cpu == now->def_mem_per_cpu &&
           was->max_mem_per_cpu == now->max_mem_per_cpu &&
           was->priority_tier == now->priority_tier && was->qos_ptr == now->qos_ptr;
}

/* Slurm does not wait for a preferred node. And while it finds that node busy, its main scheduler
 * passes over the rest of the partition's queue. So only a type that has room is preferred. */
bool sx_prefer_is_safe(const struct sx_ranking *ranking, const struct sx_candidate *candidate,
                       void *context)
{
    const struct sx_submit_request *submit = context;
    char features[MAX_FEATURES_TEXT];
    struct sx_token partition;

    return submit->complete && candidate->wait_s <= SX_NEGLIGIBLE_WAIT_S &&
           candidate->group->total_free_cpus >= submit->request.resources.cpus &&
           is_last_plugin() && surely_fits(candidate->group, submit) &&
           (can_prefer(ranking, candidate, features) ||
            (submit->starts_now && can_narrow(ranking, candidate, &partition)));
}

void sx_prefer_attach(job_desc_msg_t *job, char *entry)
{
    xrecalloc(job->spank_job_env, job->spank_job_env_size + 2, sizeof(char *));
    job->spank_job_env[job->spank_job_env_size++] = entry;
}

void sx_prefer_apply(struct sx_submit_request *submit, const struct sx_ranking *ranking,
                     const struct sx_candidate *target)
{
    job_desc_msg_t *job = submit->job;
    const char *own = submit->request.constraint;
    char features[MAX_FEATURES_TEXT];
    struct sx_token partition;

    if (can_prefer(ranking, target, features)) {
        xfree(job->prefer);
        job->prefer = xstrdup_printf("%s%s%s", own, *own ? "&" : "", features);
        sx_prefer_attach(job, xstrdup_printf(SX_PREFER_TAG "=%s", job->prefer));
    } else if (can_narrow(ranking, target, &partition)) {
        char *chosen = xstrndup(partition.text, partition.length);

        xfree(job->partition);
        submit->request.partitions = job->partition = chosen;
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
