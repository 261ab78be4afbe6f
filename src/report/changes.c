#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/kind.h"
#include "report/waste.h"
#include "score/sizing.h"

#define GIBIBYTE 1073741824.0
#define WORTHWHILE 0.8 /* of the old request, at most */

/* A change is one line in one script: so it covers a user's jobs of one name, digits aside, that
 * asked for the same amount. It asks for enough for the neediest of them. */
struct member {
    uint64_t script;
    const struct sx_account *job;
};

static int by_script(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return a->script != b->script ? (a->script < b->script ? -1 : 1)
                                  : (a->job > b->job) - (a->job < b->job);
}

static double need_of(const struct sx_account *job, enum sx_resource resource)
{
    return resource == SX_CPU_HOURS   ? sx_sizing_cpus(job)
           : resource == SX_GPU_HOURS ? sx_sizing_gpus(job)
                                      : sx_sizing_memory(job) / GIBIBYTE;
}

static int consider(struct sx_waste *waste, const struct member *members, int count,
                    enum sx_resource resource)
{
    static const char *const names[][2] = {
        {"cpu", "CPU-hours"}, {"memory", "GiB-hours"}, {"gpu", "GPU-hours"}};
    const struct sx_account *job = members->job;
    double need = 0, hours = 0, held = sx_waste_held(job, resource);
    int place = waste->change_count;

    for (int i = 0; i < count; i++) {
        need = fmax(need, need_of(members[i].job, resource));
        hours += members[i].job->elapsed / 3600;
    }

    struct sx_change change = {job->user,
                               job->name,
                               names[resource][0],
                               names[resource][1],
                               .example = job->id,
                               .tasks = count,
                               .hours = (held - need) * hours};

    change.share = change.hours / waste->total.hours[resource].held;
    while (place > 0 && waste->changes[place - 1].share < change.share)
        place--;
    if (need > WORTHWHILE * held || place == SX_MOST_CHANGES)
        return 0;

    struct sx_label option = resource == SX_CPU_HOURS ? sx_sizing_cpus_option(job, need)
                             : resource == SX_GPU_HOURS
                                 ? sx_sizing_gpus_option(need)
                                 : sx_sizing_memory_option(job, need * GIBIBYTE);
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

static int list_members(const struct sx_accounts *accounts, enum sx_resource resource,
                        struct member *members)
{
    const char *name = NULL;
    int64_t family = 0;
    int count = 0;

    for (const struct sx_account *job = accounts->jobs; job < accounts->jobs + accounts->count;
         job++) {
        double held = sx_waste_held(job, resource);

        if (job->context || !(held > 0 && held < 1e12 && job->elapsed > 0) ||
            isnan(need_of(job, resource)))
            continue;
        if (job->name != name)
            family = sx_kind_of(&(struct sx_submission){.name = name = job->name}).family;

        /* Jobs with no telling name are tied only by their array. */
        uint64_t script = sx_hash_number(sx_hash_text(SX_HASH_START, job->user),
                                         family ? (uint64_t)family : job->number);

        members[count++] =
            (struct member){sx_hash_number(sx_hash_number(script, (uint64_t)(1024 * held)),
                                           (uint64_t)fmin(fmax(job->node_count, 0), 1e9)),
                            job};
    }
    sx_array_sort(members, count, sizeof(*members), by_script);
    return count;
}

int sx_waste_find_changes(struct sx_waste *waste, const struct sx_accounts *accounts)
{
    struct member *members = SX_NEW(members, accounts->count);
    int rc = members ? 0 : -1;

    for (int resource = 0; rc == 0 && resource < SX_RESOURCES; resource++) {
        int count = list_members(accounts, resource, members);

        for (int i = 0, same; rc == 0 && i < count; i += same) {
            for (same = 1; i + same < count && members[i + same].script == members[i].script;)
                same++;
            rc = consider(waste, members + i, same, resource);
        }
    }
    free(members);
    return rc;
}
