#include "counsel/berth.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "counsel/limit.h"

#define F(member) SX_FIELD(struct sx_berth, member)
const struct sx_field sx_berth_fields[] = {
    F(type),  F(label),     F(node),        F(described),      F(features),   F(partitions),
    F(gres),  F(nodes),     F(cpus),        F(threads),        F(gpus),       F(memory),
    F(price), F(free_cpus), F(free_memory), F(free_gpus),      F(idle_nodes), F(spare_cpus),
    F(turn),  F(drain),     F(backlog),     F(reserved_nodes), {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_wish, member)
const struct sx_field sx_wish_fields[] = {
    F(partitions), F(constraint),  F(gpu_model),  F(nodes),     F(cpus),        F(gpus),
    F(exclusive),  F(memory),      F(limit),      F(deadline),  F(size),        F(indexes),
    F(dependent),  F(opaque),      F(restricted), F(partial),   F(burst),       F(task_cpus),
    F(memory_per), F(signal_lead), F(least_time), F(most_time), F(most_memory), {0},
};
#undef F

#define OPERATORS "|[]()*"

bool sx_item_next(const char **list, const char *separators, struct sx_item *item)
{
    item->text = *list + strspn(*list, separators);
    item->length = (int)strcspn(item->text, separators);
    *list = item->text + item->length;
    return item->length > 0;
}

bool sx_item_is_in(struct sx_item item, const char *list)
{
    for (struct sx_item other; sx_item_next(&list, ",", &other);)
        if (other.length == item.length && !memcmp(other.text, item.text, item.length))
            return true;
    return false;
}

/* Whether the list holds all the wanted items, or else any. */
static bool holds(const char *list, const char *wanted, const char *separators, bool all)
{
    for (struct sx_item item; sx_item_next(&wanted, separators, &item);)
        if (sx_item_is_in(item, list) != all)
            return !all;
    return all;
}

bool sx_constraint_is_plain(const char *constraint)
{
    return !strpbrk(constraint, OPERATORS);
}

static bool is_word(struct sx_item item, const char *word)
{
    return item.length == (int)strlen(word) && !memcmp(item.text, word, item.length);
}

bool sx_wish_take_gres(struct sx_wish *wish, const char *text, char *buffer, size_t size)
{
    struct sx_item item;

    if (strchr(text, ',') || !sx_item_next(&text, ":/=", &item) ||
        (is_word(item, "gres") && !sx_item_next(&text, ":/=", &item)) || !is_word(item, "gpu"))
        return false;
    wish->gpus = 1;
    while (sx_item_next(&text, ":=", &item)) {
        if ((int)strspn(item.text, "0123456789") == item.length) {
            wish->gpus = (int)fmin(strtod(item.text, NULL), 1e6);
        } else {
            snprintf(buffer, size, "%.*s", item.length, item.text);
            wish->gpu_model = buffer;
        }
    }
    return true;
}

int sx_wish_memory_units(const struct sx_wish *wish)
{
    switch (wish->memory_per) {
    case SX_MEMORY_PER_NODE:
        return 1;
    case SX_MEMORY_PER_CPU:
        return (SX_MAX(wish->cpus, 1) - 1) / SX_MAX(wish->nodes, 1) + 1;
    case SX_MEMORY_PER_GPU:
        return SX_MAX(wish->gpus, 0);
    default:
        return 0;
    }
}

/* A node's GPUs of one model, from a list such as gpu:a100:2(S:0-1),gpu:t4:1. */
static int gpus_of_model(const char *gres, const char *model)
{
    char wanted[96];
    int length = snprintf(wanted, sizeof(wanted), "gpu:%.80s:", model), count = 0;

    for (struct sx_item item; sx_item_next(&gres, ",", &item);)
        if (!strncmp(item.text, wanted, length))
            count += (int)SX_MIN(labs(strtol(item.text + length, NULL, 10)), 4096);
    return count;
}

int sx_berth_nodes_for(const struct sx_berth *berth, const struct sx_wish *wish)
{
    int least = (SX_MAX(wish->cpus, 1) - 1) / SX_MAX(berth->cpus, 1) + 1;
    int nodes = wish->nodes > 0 ? wish->nodes : least;
    int gpus = *wish->gpu_model ? gpus_of_model(berth->gres, wish->gpu_model) : berth->gpus;
    bool plain = sx_constraint_is_plain(wish->constraint);

    if (nodes < least || nodes > berth->nodes || wish->gpus > gpus ||
        wish->memory > berth->memory ||
        !holds(berth->features, wish->constraint, "&," OPERATORS, plain) ||
        (*wish->partitions && !holds(berth->partitions, wish->partitions, ",", false)))
        return 0;
    return nodes;
}

/* The share of each of its nodes that the job keeps from others. */
static double share_of(const struct sx_berth *berth, const struct sx_wish *wish, int nodes)
{
    double share = (double)SX_MAX(wish->cpus, 1) / nodes / SX_MAX(berth->cpus, 1);

    if (wish->gpus > 0)
        share = fmax(share, (double)wish->gpus / SX_MAX(berth->gpus, 1));
    return wish->exclusive ? 1 : fmin(fmax(share, wish->memory / berth->memory), 1);
}

/* Room that is free now is room that the queue cannot use. */
double sx_berth_wait(const struct sx_berth *berth, const struct sx_wish *wish)
{
    int nodes = sx_berth_nodes_for(berth, wish);
    double share = share_of(berth, wish, nodes), least = 1.0 / SX_MAX(berth->cpus, 1);
    bool room = nodes == 1 && !wish->exclusive
                    ? wish->cpus <= berth->free_cpus && wish->gpus <= berth->free_gpus &&
                          !(wish->memory > berth->free_memory)
                    : nodes <= berth->idle_nodes;

    if (room && wish->cpus <= berth->spare_cpus)
        return 0;
    share = nodes > 1 || least == 1 ? 1 : fmax(share - least, 0) / (1 - least);
    return berth->backlog + berth->turn + share * (berth->drain - berth->turn);
}

double sx_berth_rate(const struct sx_berth *berth, const struct sx_wish *wish)
{
    int nodes = sx_berth_nodes_for(berth, wish);

    return berth->price * nodes * share_of(berth, wish, nodes);
}
