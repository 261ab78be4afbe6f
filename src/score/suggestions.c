#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/units.h"
#include "score/waste.h"
#include "score/sizing.h"

enum {
    MIN_RUNS = 3
};

/* A suggestion changes one line in one script, so it covers a user's jobs of one name (digits
 * aside) that made the same request. Jobs of one name may do different work, so it asks for enough
 * for all of them, whatever each asked for. */
struct keyed_job {
    uint64_t script, request;
    const struct sx_acct_job *job;
};

static int by_script(const void *left, const void *right)
{
    const struct keyed_job *a = left, *b = right;

    if (a->script != b->script)
        return a->script < b->script ? -1 : 1;
    return a->request != b->request ? (a->request < b->request ? -1 : 1)
                                    : (a->job > b->job) - (a->job < b->job);
}

/* Jobs that made one request. */
struct request_group {
    const struct sx_acct_job *example;
    struct sx_sizing lower;
    int tasks;
    double hours;
};

static int consider(struct sx_waste *waste, const struct request_group *group,
                    enum sx_sizing_resource resource)
{
    static const char *const names[][2] = {
        {"cpu", "CPU-hours"}, {"memory", "GiB-hours"}, {"gpu", "GPU-hours"}};
    const struct sx_acct_job *job = group->example;
    double need = resource == SX_SIZING_CPUS ? group->lower.cpus
                  : resource == SX_SIZING_GPUS
                      ? group->lower.gpus
                      : group->lower.memory * fmax(job->node_count, 1) / SX_GIBIBYTE;
    int place = waste->suggestion_count;
    struct sx_waste_suggestion suggestion = {.user = job->user,
                                             .name = job->name,
                                             .resource = names[resource][0],
                                             .unit = names[resource][1],
                                             .example = job->id,
                                             .tasks = group->tasks,
                                             .hours = (sx_waste_held(job, resource) - need) *
                                                      group->hours};

    suggestion.share = suggestion.hours / waste->total.hours[resource].held;
    while (place > 0 && waste->suggestions[place - 1].share < suggestion.share)
        place--;
    if (!(suggestion.hours > 0) || place == SX_WASTE_MAX_SUGGESTIONS)
        return 0;

    struct sx_sizing_options option = sx_sizing_options(job, &group->lower, resource);

    if (!(suggestion.option = sx_strtab_intern(&waste->texts, option.text)))
        return -1;
    waste->suggestion_count += waste->suggestion_count < SX_WASTE_MAX_SUGGESTIONS;
    for (int i = waste->suggestion_count - 1; i > place; i--)
        waste->suggestions[i] = waste->suggestions[i - 1];
    waste->suggestions[place] = suggestion;
    return 0;
}

static int consider_request(struct sx_waste *waste, const struct keyed_job *keyed, int count,
                            const struct sx_sizing_needs *needs)
{
    struct request_group group = {0};
    int ended = 0;

    for (int i = 0; i < count; i++) {
        const struct sx_acct_job *job = keyed[i].job;

        if (job->comparison_only || job->outcome == SX_OUTCOME_UNFINISHED || !(job->elapsed_s > 0))
            continue;
        group.tasks++;
        group.hours += job->elapsed_s / 3600;
        if (!sx_sizing_ran_to_end(job))
            continue;
        ended++;
        /* The shortest time limit is the first that fewer CPUs would overrun. */
        if (!group.example || job->request.time_limit_s < group.example->request.time_limit_s)
            group.example = job;
    }
    if (ended < MIN_RUNS)
        return 0;
    group.lower = sx_sizing_lower(group.example, needs);
    for (int resource = 0; resource < SX_SIZING_RESOURCES; resource++)
        if (consider(waste, &group, resource) < 0)
            return -1;
    return 0;
}

static int consider_script(struct sx_waste *waste, const struct keyed_job *keyed, int count)
{
    struct sx_sizing_needs needs = {0};

    for (int i = 0; i < count; i++)
        sx_sizing_needs_add(&needs, keyed[i].job);
    for (int i = 0, same; i < count; i += same) {
        for (same = 1; i + same < count && keyed[i + same].request == keyed[i].request;)
            same++;
        if (consider_request(waste, keyed + i, same, &needs) < 0)
            return -1;
    }
    return 0;
}

static uint64_t request_of(const struct sx_acct_job *job)
{
    const double parts[] = {job->cpus,
                            job->request.cpus,
                            job->alloc_memory_bytes,
                            job->gpus,
                            job->node_count,
                            job->step_tasks,
                            job->request.memory_per,
                            job->gpus_as,
                            job->request.exclusive,
                            job->several_tasks};
    uint64_t hash = sx_hash_text(SX_HASH_START, job->gpu_type);

    for (int i = 0; i < SX_COUNT(parts); i++)
        hash = sx_hash_number(hash, (uint64_t)fmin(fmax(parts[i], 0), 1e18));
    return hash;
}

static void sort_by_script(const struct sx_acct_jobs *jobs, struct keyed_job *keyed)
{
    for (int i = 0; i < jobs->count; i++) {
        const struct sx_acct_job *job = &jobs->items[i];
        uint64_t owner = sx_hash_text(sx_hash_text(SX_HASH_START, job->user), job->cluster);
        /* Jobs whose name says nothing, such as "wrap", are grouped only by their array. */
        uint64_t script =
            sx_hash_number(owner, job->name_hash ? (uint64_t)job->name_hash : job->base_id);

        keyed[i] = (struct keyed_job){.script = script, .request = request_of(job), .job = job};
    }
    sx_array_sort(keyed, jobs->count, sizeof(*keyed), by_script);
}

int sx_waste_suggest(struct sx_waste *waste, const struct sx_acct_jobs *jobs)
{
    struct keyed_job *keyed = SX_NEW(keyed, jobs->count);
    int rc = 0;

    if (!keyed)
        return -1;
    sort_by_script(jobs, keyed);
    for (int i = 0, same; rc == 0 && i < jobs->count; i += same) {
        for (same = 1; i + same < jobs->count && keyed[i + same].script == keyed[i].script;)
            same++;
        rc = consider_script(waste, keyed + i, same);
    }
    free(keyed);
    return rc;
}
