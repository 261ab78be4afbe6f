#include "advice/node_group.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "advice/limit.h"

#define F(member) SX_FIELD(struct sx_node_group, member)
const struct sx_field sx_node_group_fields[] = {
    F(type),
    F(label),
    F(node),
    F(slurm_type),
    F(features),
    F(partitions),
    F(gres),
    F(nodes),
    F(cpus),
    F(threads),
    F(gpus),
    F(memory_bytes),
    F(price),
    F(free_cpus),
    F(free_bytes),
    F(free_gpus),
    F(idle_nodes),
    F(total_free_cpus),
    F(next_free_s),
    F(next_idle_s),
    F(queue_wait_s),
    F(reserved_nodes),
    {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_job_request, member)
const struct sx_field sx_job_request_fields[] = {
    F(partitions),  F(constraint), F(gpu_model),        F(nodes),      F(cpus),
    F(gpus),        F(exclusive),  F(memory),           F(limit),      F(deadline_s),
    F(input_bytes), F(indexes),    F(dependent),        F(opaque),     F(restricted),
    F(partial),     F(burst),      F(task_cpus),        F(memory_per), F(signal_lead_s),
    F(min_time_s),  F(max_time_s), F(max_memory_bytes), {0},
};
#undef F

#define OPERATORS "|[]()*"

/* Whether the list holds all the wanted items, or else any. */
static bool holds(const char *list, const char *wanted, const char *separators, bool all)
{
    for (struct sx_token item; sx_token_next(&wanted, separators, &item);)
        if (sx_token_is_in(item, list) != all)
            return !all;
    return all;
}

bool sx_constraint_is_plain(const char *constraint)
{
    return !strpbrk(constraint, OPERATORS);
}

static bool is_word(struct sx_token item, const char *word)
{
    return item.length == (int)strlen(word) && !memcmp(item.text, word, item.length);
}

bool sx_job_request_parse_gres(struct sx_job_request *request, const char *text, char *buffer,
                               size_t size)
{
    struct sx_token item;

    if (strchr(text, ',') || !sx_token_next(&text, ":/=", &item) ||
        (is_word(item, "gres") && !sx_token_next(&text, ":/=", &item)) || !is_word(item, "gpu"))
        return false;
    request->gpus = 1;
    while (sx_token_next(&text, ":=", &item)) {
        if ((int)strspn(item.text, "0123456789") == item.length) {
            request->gpus = (int)fmin(strtod(item.text, NULL), 1e6);
        } else {
            snprintf(buffer, size, "%.*s", item.length, item.text);
            request->gpu_model = buffer;
        }
    }
    return true;
}

int sx_job_request_memory_units(const struct sx_job_request *request)
{
    switch (request->memory_per) {
    case SX_MEMORY_PER_NODE:
        return 1;
    case SX_MEMORY_PER_CPU:
        return (SX_MAX(request->cpus, 1) - 1) / SX_MAX(request->nodes, 1) + 1;
    case SX_MEMORY_PER_GPU:
        return SX_MAX(request->gpus, 0);
    default:
        return 0;
    }
}

/* A node's GPUs of one model, from a list such as gpu:a100:2(S:0-1),gpu:t4:1. */
static int gpus_of_model(const char *gres, const char *model)
{
    char wanted[96];
    int length = snprintf(wanted, sizeof(wanted), "gpu:%.80s:", model), count = 0;

    for (struct sx_token item; sx_token_next(&gres, ",", &item);)
        if (!strncmp(item.text, wanted, length))
            count += (int)SX_MIN(labs(strtol(item.text + length, NULL, 10)), 4096);
    return count;
}

int sx_node_group_nodes_for(const struct sx_node_group *group, const struct sx_job_request *request)
{
    int least = (SX_MAX(request->cpus, 1) - 1) / SX_MAX(group->cpus, 1) + 1;
    int nodes = request->nodes > 0 ? request->nodes : least;
    int gpus = *request->gpu_model ? gpus_of_model(group->gres, request->gpu_model) : group->gpus;
    bool plain = sx_constraint_is_plain(request->constraint);

    if (nodes < least || nodes > group->nodes || request->gpus > gpus ||
        request->memory > group->memory_bytes ||
        !holds(group->features, request->constraint, "&," OPERATORS, plain) ||
        (*request->partitions && !holds(group->partitions, request->partitions, ",", false)))
        return 0;
    return nodes;
}

/* The share of each of its nodes that the job keeps from others. */
static double share_of(const struct sx_node_group *group, const struct sx_job_request *request,
                       int nodes)
{
    double share = (double)SX_MAX(request->cpus, 1) / nodes / SX_MAX(group->cpus, 1);

    if (request->gpus > 0)
        share = fmax(share, (double)request->gpus / SX_MAX(group->gpus, 1));
    return request->exclusive ? 1 : fmin(fmax(share, request->memory / group->memory_bytes), 1);
}

/* Room that is free now is room that the queue cannot use. */
double sx_node_group_wait_s(const struct sx_node_group *group, const struct sx_job_request *request)
{
    int nodes = sx_node_group_nodes_for(group, request);
    double share = share_of(group, request, nodes), least = 1.0 / SX_MAX(group->cpus, 1);
    bool room = nodes == 1 && !request->exclusive
                    ? request->cpus <= group->free_cpus && request->gpus <= group->free_gpus &&
                          !(request->memory > group->free_bytes)
                    : nodes <= group->idle_nodes;

    if (room && request->cpus <= group->total_free_cpus)
        return 0;
    share = nodes > 1 || least == 1 ? 1 : fmax(share - least, 0) / (1 - least);
    return group->queue_wait_s + group->next_free_s +
           share * (group->next_idle_s - group->next_free_s);
}

double sx_node_group_hourly_price(const struct sx_node_group *group,
                                  const struct sx_job_request *request)
{
    int nodes = sx_node_group_nodes_for(group, request);

    return group->price * nodes * share_of(group, request, nodes);
}
