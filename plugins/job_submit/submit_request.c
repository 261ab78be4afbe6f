#include "plugins/job_submit/submit_request.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "advice/limit.h"

#define MEBIBYTE 1048576.0

enum {
    MOST_COUNT = 1 << 24
};

const part_record_t *sx_submit_request_partition(struct sx_token name)
{
    char text[256];

    snprintf(text, sizeof(text), "%.*s", name.length, name.text);
    return find_part_record(text);
}

static int count_or(uint32_t count, uint32_t unset, int otherwise)
{
    return count == unset || count == 0 ? otherwise : (int)SX_MIN(count, MOST_COUNT);
}

static bool given(const char *text)
{
    return text && *text;
}

/* Options that choose among nodes by more than their size and their features. */
static bool is_particular(const job_desc_msg_t *job)
{
    return given(job->req_nodes) || given(job->exc_nodes) || given(job->reservation) ||
           given(job->prefer) || given(job->batch_features) || given(job->cluster_features) ||
           given(job->clusters) || given(job->network) || given(job->burst_buffer) ||
           given(job->tres_per_socket) || given(job->cpus_per_tres) || given(job->mem_per_tres) ||
           (job->tres_per_task && strstr(job->tres_per_task, "gres")) || job->deadline ||
           job->immediate || job->contiguous == 1 || count_or(job->req_switch, NO_VAL, 0) ||
           count_or(job->pn_min_tmp_disk, NO_VAL, 0) || job->core_spec != NO_VAL16 ||
           job->sockets_per_node != NO_VAL16 || job->cores_per_socket != NO_VAL16 ||
           job->threads_per_core != NO_VAL16 || job->ntasks_per_socket != NO_VAL16 ||
           job->ntasks_per_core != NO_VAL16 || job->ntasks_per_tres != NO_VAL16 ||
           job->overcommit == 1 || (job->bitflags & (GRES_ENFORCE_BIND | SPREAD_JOB));
}

static double memory_of(const job_desc_msg_t *job, const part_record_t *part,
                        const struct sx_job_request *wish)
{
    const char *per_gpu = given(job->mem_per_tres) ? strrchr(job->mem_per_tres, ':') : NULL;

    if (given(job->mem_per_tres))
        return per_gpu && wish->gpus > 0 ? MEBIBYTE * strtod(per_gpu + 1, NULL) * wish->gpus : NAN;

    uint64_t asked = job->pn_min_memory != NO_VAL64  ? job->pn_min_memory
                     : part && part->def_mem_per_cpu ? part->def_mem_per_cpu
                                                     : slurm_conf.def_mem_per_cpu;
    double bytes = MEBIBYTE * (double)(asked & ~MEM_PER_CPU);

    if (asked & MEM_PER_CPU)
        bytes *= ceil((double)wish->cpus / SX_MAX(wish->nodes, 1));
    return bytes > 0 ? bytes : NAN;
}

static double limit_of(const job_desc_msg_t *job, const part_record_t *part)
{
    uint32_t minutes = job->time_limit;

    if (minutes == NO_VAL && part)
        minutes = part->default_time != NO_VAL ? part->default_time : part->max_time;
    return minutes == 0 || minutes >= NO_VAL ? NAN : 60.0 * minutes;
}

/* Slurm adds CPUs to a job that has more memory for each than is allowed. */
static bool exceeds_memory_per_cpu(const part_record_t *part, const struct sx_job_request *wish)
{
    uint64_t most =
        part && part->max_mem_per_cpu ? part->max_mem_per_cpu : slurm_conf.max_mem_per_cpu;

    return (most & MEM_PER_CPU) && wish->memory * SX_MAX(wish->nodes, 1) >
                                       MEBIBYTE * (double)(most & ~MEM_PER_CPU) * wish->cpus;
}

static bool is_open_to_all(const part_record_t *part)
{
    return part->state_up == PARTITION_UP && !part->allow_groups && !part->allow_accounts &&
           !part->deny_accounts && !part->allow_qos && !part->deny_qos;
}

/* Of several partitions, Slurm passes over those that are closed to the user. */
static void read_partition_limits(struct sx_job_request *wish)
{
    const char *names = wish->partitions;

    for (struct sx_token name; sx_token_next(&names, ",", &name);) {
        const part_record_t *part = sx_submit_request_partition(name);

        if (!part)
            continue;

        uint64_t memory =
            part->max_mem_per_cpu ? part->max_mem_per_cpu : slurm_conf.max_mem_per_cpu;

        if (part->max_time < NO_VAL)
            wish->max_time_s = fmin(wish->max_time_s, 60.0 * part->max_time);
        if (memory && !(memory & MEM_PER_CPU))
            wish->max_memory_bytes = fmin(wish->max_memory_bytes, MEBIBYTE * (double)memory);
        wish->restricted |= strchr(wish->partitions, ',') && !is_open_to_all(part);
    }
}

/* What a limit must allow for, and the form in which the user gives it. */
static void read_limit_options(struct sx_job_request *wish, const job_desc_msg_t *job)
{
    bool per_cpu = job->pn_min_memory != NO_VAL64 && (job->pn_min_memory & MEM_PER_CPU);
    time_t start = SX_MAX(job->begin_time, time(NULL));

    wish->memory_per = given(job->mem_per_tres) ? SX_MEMORY_PER_GPU
                       : per_cpu                ? SX_MEMORY_PER_CPU
                                                : SX_MEMORY_PER_NODE;
    wish->signal_lead_s = job->warn_signal ? job->warn_time : 0;
    wish->min_time_s = job->time_min < NO_VAL ? 60.0 * job->time_min : NAN;
    wish->max_time_s = job->deadline ? 60 * floor(difftime(job->deadline, start) / 60) : NAN;
    wish->max_memory_bytes = NAN;
    read_partition_limits(wish);
}

static bool names_unknown_job(const char *dependency)
{
    for (struct sx_token item; sx_token_next(&dependency, ":,?", &item);) {
        uint32_t id = (uint32_t)strtoul(item.text, NULL, 10);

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

void sx_submit_request_read(struct sx_submit_request *request, const job_desc_msg_t *job)
{
    struct sx_job_request *wish = &request->job;
    const char *partitions = given(job->partition) ? job->partition
                             : default_part_loc    ? default_part_loc->name
                                                   : "";
    const char *gres = given(job->tres_per_node) ? job->tres_per_node : job->tres_per_job;
    struct sx_token first;

    *request = (struct sx_submit_request){{partitions, job->features ? job->features : "", ""}};
    wish->nodes = count_or(job->min_nodes, NO_VAL, 0);
    request->task_cpus = count_or(job->cpus_per_task, NO_VAL16, 1);
    request->tasks = count_or(
        job->num_tasks, NO_VAL,
        (int)fmin((double)SX_MAX(wish->nodes, 1) * count_or(job->ntasks_per_node, NO_VAL16, 1),
                  MOST_COUNT));
    wish->cpus = (int)fmin(
        fmax((double)request->tasks * request->task_cpus, count_or(job->min_cpus, NO_VAL, 1)),
        MOST_COUNT);
    if (wish->nodes <= 1)
        wish->cpus = SX_MAX(wish->cpus, count_or(job->pn_min_cpus, NO_VAL16, 1));
    if (request->tasks == 1 && wish->nodes == 0)
        wish->nodes = 1;
    sx_token_next(&partitions, ",", &first);

    const part_record_t *part = sx_submit_request_partition(first);
    bool only_gpus = !given(gres) || sx_job_request_parse_gres(wish, gres, request->gpu_model,
                                                               sizeof(request->gpu_model));

    wish->exclusive =
        job->shared == JOB_SHARED_NONE || job->pn_min_memory == 0 || (part && part->max_share == 0);
    wish->memory = memory_of(job, part, wish);
    wish->limit = limit_of(job, part);
    request->starts_now = job->priority != 0 && !job->begin_time && !given(job->licenses);
    wish->restricted = !part || !only_gpus || is_particular(job) ||
                       (given(job->tres_per_node) && given(job->tres_per_job));
    request->complete = !wish->restricted && !exceeds_memory_per_cpu(part, wish) &&
                        (wish->gpus == 0 || !part->job_defaults_list) &&
                        (wish->gpus == 0 || !slurm_conf.job_defaults_list);
    wish->indexes = job->array_inx ? job->array_inx : "";
    wish->dependent = given(job->dependency);
    wish->task_cpus = request->task_cpus;
    read_limit_options(wish, job);
}
