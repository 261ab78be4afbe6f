#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/kind.h"
#include "report/waste.h"
#include "score/sizing.h"

#define GIBIBYTE 1073741824.0

enum {
    LEAST_RUNS = 3
};

/* A change is one line in one script: so it covers a user's jobs of one name, digits aside, that
 * made the same request. A name is mere likeness, so it asks for enough for every job of that name,
 * whatever that one asked for. */
struct member {
    uint64_t script, request;
    const struct sx_account *job;
};

static int by_script(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    if (a->script != b->script)
        return a->script < b->script ? -1 : 1;
    return a->request != b->request ? (a->request < b->request ? -1 : 1)
                                    : (a->job > b->job) - (a->job < b->job);
}

/* Jobs that made one request. */
struct pool {
    const struct sx_account *example;
    struct sx_sizing lower;
    int tasks;
    double hours;
};

static int consider(struct sx_waste *waste, const struct pool *pool, enum sx_resource resource)
{
    static const char *const names[][2] = {
        {"cpu", "CPU-hours"}, {"memory", "GiB-hours"}, {"gpu", "GPU-hours"}};
    const struct sx_account *job = pool->example;
    double need = resource == SX_CPU_HOURS ? pool->lower.cpus
                  : resource == SX_GPU_HOURS
                      ? pool->lower.gpus
                      : pool->lower.memory * fmax(job->node_count, 1) / GIBIBYTE;
    int place = waste->change_count;
    struct sx_change change = {job->user,
                               job->name,
                               names[resource][0],
                               names[resource][1],
                               .example = job->id,
                               .tasks = pool->tasks,
                               .hours = (sx_waste_held(job, resource) - need) * pool->hours};

    change.share = change.hours / waste->total.hours[resource].held;
    while (place > 0 && waste->changes[place - 1].share < change.share)
        place--;
    if (!(change.hours > 0) || place == SX_MOST_CHANGES)
        return 0;

    struct sx_options option =
        (resource == SX_CPU_HOURS   ? sx_sizing_cpus_options
         : resource == SX_GPU_HOURS ? sx_sizing_gpus_options
                                    : sx_sizing_memory_options)(job, &pool->lower);
    int text = sx_names_add(&waste->texts, option.text);

    if (text < 0)
        return -1;
    change.option = waste->texts.text[text];
    waste->change_count += waste->change_count < SX_MOST_CHANGES;
    for (int i = waste->change_count - 1; i > place; i--)
        waste->changes[i] = waste->changes[i - 1];
    waste->changes[place] = change;
    return 0;
}

static int consider_request(struct sx_waste *waste, const struct member *members, int count,
                            const struct sx_needs *needs)
{
    struct pool pool = {0};
    int ended = 0;

    for (int i = 0; i < count; i++) {
        const struct sx_account *job = members[i].job;

        if (job->context || job->outcome == SX_UNFINISHED || !(job->elapsed > 0))
            continue;
        pool.tasks++;
        pool.hours += job->elapsed / 3600;
        if (!sx_sizing_ran_to_end(job))
            continue;
        ended++;
        /* The shortest time limit is the first that fewer CPUs would overrun. */
        if (!pool.example || job->limit < pool.example->limit)
            pool.example = job;
    }
    if (ended < LEAST_RUNS)
        return 0;
    pool.lower = sx_sizing_lower(pool.example, needs);
    for (int resource = 0; resource < SX_RESOURCES; resource++)
        if (consider(waste, &pool, resource) < 0)
            return -1;
    return 0;
}

static int consider_script(struct sx_waste *waste, const struct member *members, int count)
{
    struct sx_needs needs = {0};

    for (int i = 0; i < count; i++)
        sx_needs_add(&needs, members[i].job);
    for (int i = 0, same; i < count; i += same) {
        for (same = 1; i + same < count && members[i + same].request == members[i].request;)
            same++;
        if (consider_request(waste, members + i, same, &needs) < 0)
            return -1;
    }
    return 0;
}

static uint64_t request_of(const struct sx_account *job)
{
    const double parts[] = {
        job->cpus,           job->asked_cpus,        job->memory_held,     job->gpus,
        job->node_count,     job->step_tasks,        job->form.memory_per, job->form.gpus_as,
        job->form.exclusive, job->form.several_tasks};
    uint64_t hash = sx_hash_text(SX_HASH_START, job->gpu_type);

    for (int i = 0; i < SX_COUNT(parts); i++)
        hash = sx_hash_number(hash, (uint64_t)fmin(fmax(parts[i], 0), 1e18));
    return hash;
}

static void list_members(const struct sx_accounts *accounts, struct member *members)
{
    const char *name = NULL;
    int64_t family = 0;

    for (int i = 0; i < accounts->count; i++) {
        const struct sx_account *job = &accounts->jobs[i];
        uint64_t owner = sx_hash_text(sx_hash_text(SX_HASH_START, job->user), job->cluster);

        if (job->name != name)
            family = sx_kind_of(&(struct sx_submission){.name = name = job->name}).family;
        /* Jobs with no telling name are tied only by their array. */
        members[i] = (struct member){sx_hash_number(owner, family ? (uint64_t)family : job->number),
                                     request_of(job), job};
    }
    sx_array_sort(members, accounts->count, sizeof(*members), by_script);
}

int sx_waste_find_changes(struct sx_waste *waste, const struct sx_accounts *accounts)
{
    struct member *members = SX_NEW(members, accounts->count);
    int rc = 0;

    if (!members)
        return -1;
    list_members(accounts, members);
    for (int i = 0, same; rc == 0 && i < accounts->count; i += same) {
        for (same = 1; i + same < accounts->count && members[i + same].script == members[i].script;)
            same++;
        rc = consider_script(waste, members + i, same);
    }
    free(members);
    return rc;
}
