#include "plugins/sched/access.h"

#include "common/array.h"
#include "common/messages.h"
#include "plugins/common/describe.h"

bool sx_access_is_simple(const job_record_t *job)
{
    const job_details_t *details = job->details;

    if (!details || !job->part_ptr || !job->batch_flag || details->min_nodes != 1)
        return false;

    bool one_task = details->num_tasks <= 1 || details->num_tasks == NO_VAL;
    bool oversubscribed = (job->part_ptr->max_share & ~SHARED_FORCE) > 1 &&
                          ((job->part_ptr->max_share & SHARED_FORCE) || details->share_res == 1);

    return (details->max_nodes == 1 || (details->max_nodes == 0 && one_task)) && !oversubscribed &&
           !sx_compat_several_qos(job) && !job->het_job_id && !job->fed_details &&
           !job->resv_name && !job->burst_buffer && !job->licenses && !details->prefer &&
           (!job->deadline || job->deadline == NO_VAL) &&
           !(details->features && slurm_conf.node_features_plugins);
}

bool sx_access_is_exclusive(const job_record_t *job)
{
    bool all_memory =
        (slurm_conf.select_type_param & CR_MEMORY) && job->details->pn_min_memory == 0;

    return sx_compat_whole_node(job->details) || job->part_ptr->max_share == 0 || all_memory ||
           xstrstr(slurm_conf.select_type, "linear");
}

int sx_access_gpus(const job_record_t *job)
{
    if (!job->gres_list_req)
        return 0;

    list_itr_t *iterator = list_iterator_create(job->gres_list_req);
    uint64_t nodes = SX_MAX(IS_JOB_PENDING(job) ? 1 : job->node_cnt, 1), gpus = 0;
    uint64_t tasks =
        job->details && job->details->num_tasks != NO_VAL ? job->details->num_tasks : 1;
    bool other = false;

    for (const gres_state_t *state; (state = list_next(iterator));) {
        const gres_job_state_t *asked = state->gres_data;
        uint64_t total = SX_MAX(asked->gres_per_job, asked->gres_per_task * SX_MAX(tasks, 1));

        if (xstrcmp(state->gres_name, "gpu") != 0)
            other = true;
        else
            gpus += SX_MAX(SX_MAX(asked->gres_per_node, asked->gres_per_socket),
                           (total + nodes - 1) / nodes);
    }
    list_iterator_destroy(iterator);
    return other && IS_JOB_PENDING(job) ? -1 : (int)SX_MIN(gpus, 4096);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool sx_access_signature(const job_record_t *job, char *text, size_t size)
{
    const job_details_t *d = job->details;
    const multi_core_data_t none = {0}, *cores = d->mc_ptr ? d->mc_ptr : &none;

    return snprintf(text, size,
                    "%u %u %u %u %u %u %" PRIu64 " %u %u %u %u %u %u|%s|%s|%s|%s|%s|%s|%s|%s",
                    job->user_id, job->assoc_id, job->qos_id, job->time_limit, d->min_cpus,
                    d->pn_min_cpus, d->pn_min_memory, d->pn_min_tmp_disk, d->whole_node,
                    cores->sockets_per_node, cores->cores_per_socket, cores->threads_per_core,
                    job->warn_flags, or_empty(job->partition), or_empty(d->features),
                    or_empty(d->req_nodes), or_empty(d->exc_nodes), or_empty(job->tres_per_job),
                    or_empty(job->tres_per_node), or_empty(job->tres_per_task),
                    or_empty(job->tres_per_socket)) < (int)size;
}

/* A magnetic reservation would give the job nodes that the plan takes for closed. */
static bool attracted(job_record_t *job)
{
    if (get_magnetic_resv_count() == 0)
        return false;

    job_queue_req_t request = {
        .job_ptr = job, .job_queue = list_create(xfree_ptr), .part_ptr = job->part_ptr};

    job_resv_append_magnetic(&request);

    bool found = list_count(request.job_queue) > 0;

    list_destroy(request.job_queue);
    return found;
}

struct reach {
    const job_record_t *job;
    bitstr_t *nodes;
};

static int add_partition(void *partition, void *context)
{
    const part_record_t *part = partition;
    const struct reach *reach = context;
    uint32_t limit = reach->job->time_limit;
    bool too_long = reach->job->part_ptr_list && limit != NO_VAL && limit > part->max_time;

    if (part->node_bitmap && (part->state_up & PARTITION_SCHED) && !too_long)
        bit_or(reach->nodes, part->node_bitmap);
    return 0;
}

bool sx_access_row(job_record_t *job, char *row)
{
    const job_details_t *details = job->details;

    if (attracted(job) || sx_access_gpus(job) < 0)
        return false;

    struct reach reach = {job, bit_alloc(node_record_count)};

    if (job->part_ptr_list)
        list_for_each(job->part_ptr_list, add_partition, &reach);
    else
        add_partition(job->part_ptr, &reach);
    bit_and(reach.nodes, avail_node_bitmap);
    if (details->req_node_bitmap)
        bit_and(reach.nodes, details->req_node_bitmap);
    if (details->exc_node_bitmap)
        bit_and_not(reach.nodes, details->exc_node_bitmap);

    bool suits = job_req_node_filter(job, reach.nodes, true) == SLURM_SUCCESS;
    bitstr_t *unreserved = sx_compat_unreserved(job);

    for (int n = 0; n < node_record_count; n++) {
        node_record_t *node = sx_describe_node(n);

        if (!suits || !node || !bit_test(reach.nodes, n) ||
            (job->gres_list_req && !sx_compat_has_gres(job, node)))
            row[n] = SX_ACCESS_NEVER;
        else if (!unreserved || !bit_test(unreserved, n) || bit_test(power_node_bitmap, n))
            row[n] = SX_ACCESS_LATER;
        else
            row[n] = SX_ACCESS_NOW;
    }
    row[node_record_count] = '\0';
    FREE_NULL_BITMAP(reach.nodes);
    FREE_NULL_BITMAP(unreserved);
    return true;
}
