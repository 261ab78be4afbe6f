#include "job/request.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/ranges.h"
#include "common/token.h"

/* Over this many tasks, the job's largest input is taken to be the largest of all. */
enum {
    MAX_LOOKUPS = 4096
};

#define F(member) SX_FIELD(struct sx_job_request, member)
#define R(member) SX_FIELD_AS(struct sx_job_request, resources.member, #member)
static const struct sx_field fields[] = {
    R(nodes),         R(cpus),
    R(gpus),          R(memory_bytes),
    R(time_limit_s),  R(memory_per),
    R(exclusive),     F(partitions),
    F(constraint),    F(gpu_model),
    F(indexes),       F(task_cpus),
    F(signal_lead_s), F(min_time_s),
    F(max_time_s),    F(max_memory_bytes),
    F(deadline_s),    F(input_bytes),
    F(burst),         F(dependent),
    F(opaque),        F(restricted),
    F(partial),       F(form),
    F(prefer),        F(nodelist),
    F(excluded),      F(work_hash),
    F(reads_counts),  {0},
};

struct sx_job_request sx_job_request_empty(void)
{
    return sx_job_request_read(NULL);
}

void sx_job_request_write(const struct sx_job_request *request, json_object *object)
{
    sx_fields_write(fields, request, object);
}

static double valid_count(double count, double min)
{
    return count >= min ? fmin(floor(count), SX_MAX_RESOURCE_COUNT) : NAN;
}

struct sx_job_request sx_job_request_read(const json_object *object)
{
    struct sx_job_request request;

    sx_fields_read(fields, &request, object);
    request.resources.nodes = valid_count(request.resources.nodes, 1);
    request.resources.cpus = valid_count(request.resources.cpus, 1);
    request.resources.gpus = valid_count(request.resources.gpus, 0);
    return request;
}

int sx_job_request_set_layout(struct sx_job_request *request, double nodes, double tasks,
                              double task_cpus)
{
    request->resources.nodes = isnan(nodes) && tasks == 1 ? 1 : nodes;
    request->resources.cpus = fmin(tasks * task_cpus, SX_MAX_RESOURCE_COUNT);
    request->task_cpus = task_cpus;
    return (int)fmin(tasks, SX_MAX_RESOURCE_COUNT);
}

double sx_job_request_largest_input(const struct sx_job_request *request,
                                    const struct sx_input_sizes *sizes)
{
    struct sx_ranges ranges = sx_ranges_begin(request->indexes), counted = ranges;
    double largest = NAN;

    if (!*request->indexes)
        return sx_input_sizes_find(sizes, 0, -1);
    if (sx_ranges_count(&counted) > MAX_LOOKUPS) {
        for (int i = 0; i < sizes->count; i++)
            largest = fmax(largest, sizes->items[i].bytes);
        return largest;
    }
    for (int first = sx_ranges_min(request->indexes), index; sx_ranges_next(&ranges, &index);)
        largest = fmax(largest, sx_input_sizes_find(sizes, first, index));
    return largest;
}

bool sx_job_request_parse_gres(struct sx_job_request *request, const char *text, char *buffer,
                               size_t size)
{
    struct sx_token token;

    if (strchr(text, ',') || !sx_token_next(&text, ":/=", &token) ||
        (sx_token_equals(token, "gres") && !sx_token_next(&text, ":/=", &token)) ||
        !sx_token_equals(token, "gpu"))
        return false;
    request->resources.gpus = 1;
    while (sx_token_next(&text, ":=", &token)) {
        if ((int)strspn(token.text, "0123456789") == token.length) {
            request->resources.gpus = valid_count(strtod(token.text, NULL), 0);
        } else {
            snprintf(buffer, size, "%.*s", token.length, token.text);
            request->gpu_model = buffer;
        }
    }
    return true;
}

bool sx_constraint_is_plain(const char *constraint)
{
    return !strpbrk(constraint, SX_CONSTRAINT_OPERATORS);
}

bool sx_script_reads_counts(const char *script)
{
    static const char *const signs[] = {"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE",
                                        "SLURM_JOB_CPUS_PER_NODE", "nproc"};

    for (int i = 0; script && i < SX_COUNT(signs); i++)
        if (strstr(script, signs[i]))
            return true;
    return false;
}
