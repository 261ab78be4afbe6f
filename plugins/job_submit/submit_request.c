#include "plugins/job_submit/submit_request.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/units.h"

const part_record_t *sx_submit_request_partition(struct sx_token name)
{
    char text[256];

    snprintf(text, sizeof(text), "%.*s", name.length, name.text);
    return find_part_record(text);
}

static double count_or(uint32_t count, uint32_t unset, double otherwise)
{
    return count == unset || count == 0 ? otherwise : fmin(count, SX_MAX_RESOURCE_COUNT);
}

static bool given(const char *text)
{
    return text && *text;
}

/* Options that choose among nodes by more than their size and their features. */
static bool restricts_nodes(const job_desc_msg_t *job)
{
    return given(job->req_nodes) || given(job->exc_nodes) || given(job->reservation) ||
           given(job->batch_features) || given(job->cluster_features) || given(job->clusters) ||
           given(job->network) || given(job->burst_buffer) || given(job->tres_per_socket) ||
           given(job->cpus_per_tres) || given(job->mem_per_tres) ||
           (job->tres_per_task && strstr(job->tres_per_task, "gres")) || job->deadline ||
           job->immediate || job->contiguous == 1 || count_or(job->req_switch, NO_VAL, 0) > 0 ||
           count_or(job->pn_min_tmp_disk, NO_VAL, 0) > 0 || job->core_spec != NO_VAL16 ||
           job->sockets_per_node != NO_VAL16 || job->cores_per_socket != NO_VAL16 ||
           job->threads_per_core != NO_VAL16 || job->ntasks_per_socket != NO_VAL16 ||
           job->ntasks_per_core != NO_VAL16 || job->ntasks_per_tres != NO_VAL16 ||
           job->overcommit == 1 || (job->bitflags & (GRES_ENFORCE_BIND | SPREAD_JOB));
}

static void read_layout(struct sx_submit_request *submit, const job_desc_msg_t *job)
{
    struct sx_resources *asked = &submit->request.resources;
    double nodes = count_or(job->min_nodes, NO_VAL, NAN);
    double tasks = count_or(job->num_tasks, NO_VAL,
                            fmax(nodes, 1) * count_or(job->ntasks_per_node, NO_VAL16, 1));

    submit->tasks = sx_job_request_set_layout(&submit->request, nodes, tasks,
                                              count_or(job->cpus_per_task, NO_VAL16, 1));
    asked->cpus = fmax(asked->cpus, count_or(job->min_cpus, NO_VAL, 1));
    if (!(nodes > 1))
        asked->cpus = fmax(asked->cpus, count_or(job->pn_min_cpus, NO_VAL16, 1));
}

static double memory_of(const job_desc_msg_t *job, const part_record_t *part,
                        const struct sx_resources *asked)
{
    const char *per_gpu = given(job->mem_per_tres) ? strrchr(job->mem_per_tres, ':') : NULL;

    if (given(job->mem_per_tres))
        return per_gpu && asked->gpus > 0 ? SX_MEBIBYTE * strtod(per_gpu + 1, NULL) * asked->gpus
                                          : NAN;

    uint64_t memory = job->pn_min_memory != NO_VAL64  ? job->pn_min_memory
                      : part && part->def_mem_per_cpu ? part->def_mem_per_cpu
                                                      : slurm_conf.def_mem_per_cpu;
    double bytes = SX_MEBIBYTE * (double)(memory & ~MEM_PER_CPU);

    if (memory & MEM_PER_CPU)
        bytes *= sx_resources_cpus_per_node(asked);
    return bytes > 0 ? bytes : NAN;
}

static double time_limit_of(const job_desc_msg_t *job, const part_record_t *part)
{
    uint32_t minutes = job->time_limit;

    if (minutes == NO_VAL && part)
        minutes = part->default_time != NO_VAL ? part->default_time : part->max_time;
    return minutes == 0 || minutes >= NO_VAL ? NAN : 60.0 * minutes;
}

/* In MiB, for each CPU if it has the flag MEM_PER_CPU; 0 for no limit. */
static uint64_t max_memory_of(const part_record_t *part)
{
    return part->max_mem_per_cpu ? part->max_mem_per_cpu : slurm_conf.max_mem_per_cpu;
}

/* Slurm adds CPUs to a job that has more memory for each than is allowed. */
static bool exceeds_memory_per_cpu(const part_record_t *part, const struct sx_resources *asked)
{
    uint64_t max = max_memory_of(part);

    return (max & MEM_PER_CPU) && asked->memory_bytes * fmax(asked->nodes, 1) >
                                      SX_MEBIBYTE * (double)(max & ~MEM_PER_CPU) * asked->cpus;
}

static bool is_open_to_all(const part_record_t *part)
{
    return part->state_up == PARTITION_UP && !part->allow_groups && !part->allow_accounts &&
           !part->deny_accounts && !part->allow_qos && !part->deny_qos;
}

/* Of several partitions, Slurm passes over those that are closed to the user. */
static void read_partition_limits(struct sx_job_request *request)
{
    const char *names = request->partitions;

    for (struct sx_token name; sx_token_next(&names, ",", &name);) {
        const part_record_t *part = sx_submit_request_partition(name);

        if (!part)
            continue;

        uint64_t memory = max_memory_of(part);

        if (part->max_time < NO_VAL)
            request->max_time_s = fmin(request->max_time_s, 60.0 * part->max_time);
        if (memory && !(memory & MEM_PER_CPU))
            request->max_memory_bytes =
                fmin(request->max_memory_bytes, SX_MEBIBYTE * (double)memory);
        request->restricted |= strchr(request->partitions, ',') && !is_open_to_all(part);
    }
}

/* The limits, the form in which the user gives them, and what they must allow for. */
static void read_limits(struct sx_job_request *request, const job_desc_msg_t *job,
                        const part_record_t *part)
{
    bool per_cpu = job->pn_min_memory != NO_VAL64 && (job->pn_min_memory & MEM_PER_CPU);
    time_t start = SX_MAX(job->begin_time, time(NULL));

    request->resources.memory_bytes = memory_of(job, part, &request->resources);
    request->resources.memory_per = given(job->mem_per_tres) ? SX_MEMORY_PER_GPU
                                    : per_cpu                ? SX_MEMORY_PER_CPU
                                                             : SX_MEMORY_PER_NODE;
    request->resources.time_limit_s = time_limit_of(job, part);
    request->signal_lead_s = job->warn_signal ? (double)job->warn_time : NAN;
    request->min_time_s = job->time_min < NO_VAL ? 60.0 * job->time_min : NAN;
    request->max_time_s = job->deadline ? 60 * floor(difftime(job->deadline, start) / 60) : NAN;
}

static bool names_unknown_job(const char *dependency)
{
    for (struct sx_token token; sx_token_next(&dependency, ":,?", &token);) {
        uint32_t id = (uint32_t)strtoul(token.text, NULL, 10);

        if (id && !find_job_record(id))
            return true;
    }
    return false;
}

bool sx_submit_request_is_invalid(const job_desc_msg_t *job)
{
    const char *partitions = job->partition ? job->partition : "";

    for (struct sx_token name; sx_token_next(&partitions, ",", &name);)
        if (!sx_submit_request_partition(name))
            return true;
    return (given(job->reservation) && !strchr(job->reservation, ',') &&
            !find_resv_name(job->reservation)) ||
           (given(job->dependency) && names_unknown_job(job->dependency));
}

void sx_submit_request_read(struct sx_submit_request *submit, job_desc_msg_t *job)
{
    struct sx_job_request *request = &submit->request;
    const char *partitions = given(job->partition) ? job->partition
                             : default_part_loc    ? default_part_loc->name
                                                   : "";
    const char *gres = given(job->tres_per_node) ? job->tres_per_node : job->tres_per_job;
    struct sx_token first;

    *submit = (struct sx_submit_request){.job = job,
                                         .request = sx_job_request_empty(),
                                         .starts_now = job->priority != 0 && !job->begin_time &&
                                                       !given(job->licenses)};
    request->partitions = partitions;
    request->constraint = job->features ? job->features : "";
    request->prefer = job->prefer ? job->prefer : "";
    request->indexes = job->array_inx ? job->array_inx : "";
    request->dependent = given(job->dependency);
    read_layout(submit, job);
    sx_token_next(&partitions, ",", &first);

    const part_record_t *part = sx_submit_request_partition(first);
    bool only_gpus = !given(gres) || sx_job_request_parse_gres(request, gres, submit->gpu_model,
                                                               sizeof(submit->gpu_model));

    request->resources.exclusive =
        job->shared == JOB_SHARED_NONE || job->pn_min_memory == 0 || (part && part->max_share == 0);
    read_limits(request, job, part);
    request->restricted = !part || !only_gpus || restricts_nodes(job) ||
                          (given(job->tres_per_node) && given(job->tres_per_job));
    submit->complete =
        !request->restricted && !given(job->prefer) &&
        !exceeds_memory_per_cpu(part, &request->resources) &&
        !(request->resources.gpus > 0 && (part->job_defaults_list || slurm_conf.job_defaults_list));
    read_partition_limits(request);
}
