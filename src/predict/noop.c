#include "predict/noop.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"

enum {
    LASTING_SUBMISSIONS = 4
};

#define MIN_LOG_DROP 1.0       /* below the mean of the variant's runs that did work */
#define TYPE_MARGIN_SD 1.5     /* of a type's effect */
#define MIN_WORKING_SHARE 0.25 /* if fewer tasks take any time, they are the outliers */

struct noop_entry {
    const struct sx_sample *sample;
    const struct noop_entry *previous;  /* of the same variant and index */
    const struct noop_entry *worked[2]; /* the latest of those that did work, up to this one */
    bool dropped;
};

/* Distinct submissions. An array's tasks may be interleaved with those of others. */
struct submission_set {
    uint32_t arrays[LASTING_SUBMISSIONS];
    int count;
};

/* Returns whether the sample is of the first LASTING_SUBMISSIONS. */
static bool count_submission(struct submission_set *seen, const struct sx_sample *sample)
{
    for (int i = 0; sample->array_id && i < seen->count; i++)
        if (seen->arrays[i] == sample->array_id)
            return true;
    if (seen->count == LASTING_SUBMISSIONS)
        return false;
    seen->arrays[seen->count++] = sample->array_id;
    return true;
}

/* Whether neither its type, more CPUs nor a smaller input can explain how much quicker it was. */
static bool is_far_below(const struct sx_sample *sample, const struct sx_sample *other,
                         const struct sx_fit_prior *prior)
{
    struct sx_normal own = prior->types[sample->type], others = prior->types[other->type];
    double gap = other->log_value - sample->log_value;

    if (sample->type != other->type)
        gap -= fmax(others.mean - own.mean, 0) +
               TYPE_MARGIN_SD * sqrt(fmax(own.variance, others.variance));
    gap -= fmax(sample->log_count[SX_COUNT_CPUS] - other->log_count[SX_COUNT_CPUS], 0);
    /* The work may grow with the square of the input. */
    return gap - 2 * fmax(other->log_size - sample->log_size, 0) > log(SX_NOOP_FACTOR);
}

static int by_variant(const void *left, const void *right)
{
    const struct sx_sample *a = (*(struct noop_entry *const *)left)->sample,
                           *b = (*(struct noop_entry *const *)right)->sample;

    return a->exact_hash != b->exact_hash ? (a->exact_hash > b->exact_hash ? 1 : -1)
                                          : (a > b) - (a < b);
}

static bool is_same_work(const struct sx_sample *a, const struct sx_sample *b, bool name_only)
{
    return a->exact_hash == b->exact_hash && a->index == b->index && (a->array_id || !name_only);
}

static int by_work(const void *left, const void *right)
{
    const struct sx_sample *a = (*(struct noop_entry *const *)left)->sample,
                           *b = (*(struct noop_entry *const *)right)->sample;

    return a->exact_hash == b->exact_hash && a->index != b->index ? a->index - b->index
                                                                  : by_variant(left, right);
}

static int by_value(const void *left, const void *right)
{
    float a = (*(struct noop_entry *const *)left)->sample->log_value,
          b = (*(struct noop_entry *const *)right)->sample->log_value;

    return (a > b) - (a < b);
}

/* Compares with two earlier runs where there are two, as one may have hung. */
static bool is_quick_repeat(const struct noop_entry *entry, const struct sx_fit_prior *prior)
{
    const struct noop_entry *last = entry->worked[0], *before = entry->worked[1];

    return last && !last->dropped && is_far_below(entry->sample, last->sample, prior) &&
           (!before || before->dropped || is_far_below(entry->sample, before->sample, prior));
}

/* Judges one variant's entries, oldest first, by what the same work took before. An index that
 * was long once, and is now like the others, did work. */
static void mark_repeats(struct noop_entry **entries, int count, const struct sx_fit_prior *prior)
{
    struct submission_set quick = {0};
    double mean = 0;
    int worked = 0;

    for (int i = 0, first_kept = 0, first_quick = 0; i < count; i++) {
        struct noop_entry *entry = entries[i];

        for (int k = 0; entry->previous && k < SX_COUNT(entry->worked); k++)
            entry->worked[k] = entry->previous->worked[k];
        entry->dropped =
            entry->sample->log_value < mean - MIN_LOG_DROP && is_quick_repeat(entry, prior);
        if (entry->dropped) {
            count_submission(&quick, entry->sample);
        } else {
            entry->worked[1] = entry->worked[0];
            entry->worked[0] = entry;
            mean += (entry->sample->log_value - mean) / ++worked;
            quick.count = 0;
            first_quick = i + 1;
        }
        if (quick.count < LASTING_SUBMISSIONS)
            continue;
        for (int k = first_kept; k <= i; k++)
            entries[k]->dropped = k < first_quick;
        first_kept = first_quick;
        first_quick = i + 1;
        quick.count = worked = 0;
    }
}

static bool is_instant(const struct sx_sample *sample, const struct sx_fit_prior *prior)
{
    return sample->log_value < log(prior->hyper->instant_s);
}

/* Work that is new and ends at once is compared with the kind's other runs: an array's task with
 * the median of the latest, and a plain job, as those vary more, with the fastest of all. */
static void mark_instants(struct noop_entry *entries, int count, const struct sx_fit_prior *prior,
                          struct noop_entry **working)
{
    const struct sx_sample *quickest = NULL;
    struct submission_set latest = {0};
    int recent = 0, worked = 0;

    for (int i = count - 1; i >= 0; i--) {
        const struct sx_sample *sample = entries[i].sample;

        if (entries[i].dropped)
            continue;

        bool is_recent = count_submission(&latest, sample);

        recent += is_recent;
        if (is_instant(sample, prior))
            continue;
        if (is_recent)
            working[worked++] = &entries[i];
        if (!quickest || sample->log_value < quickest->log_value)
            quickest = sample;
    }
    if (worked == 0 || worked < MIN_WORKING_SHARE * recent)
        return;
    sx_array_sort(working, worked, sizeof(struct noop_entry *), by_value);

    const struct sx_sample *median = working[(worked - 1) / 2]->sample;

    for (struct noop_entry *entry = entries; entry < entries + count; entry++)
        entry->dropped |=
            !entry->previous && is_instant(entry->sample, prior) &&
            is_far_below(entry->sample, entry->sample->array_id ? median : quickest, prior);
}

int sx_noop_drop(struct sx_sample *samples, int count, const struct sx_fit_prior *prior)
{
    if (prior->hyper->instant_s == 0)
        return count;

    struct noop_entry *entries = SX_NEW(entries, count);
    struct noop_entry **order = sx_array_create(count, sizeof(struct noop_entry *));
    int kept = 0;

    if (!entries || !order) {
        free(entries);
        free(order);
        return -1;
    }
    for (int i = 0; i < count; i++) {
        entries[i].sample = &samples[i];
        order[i] = &entries[i];
    }
    sx_array_sort(order, count, sizeof(struct noop_entry *), by_work);
    for (int i = 1; i < count; i++)
        if (is_same_work(order[i]->sample, order[i - 1]->sample, prior->name_only))
            order[i]->previous = order[i - 1];
    sx_array_sort(order, count, sizeof(struct noop_entry *), by_variant);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && order[end]->sample->exact_hash == order[first]->sample->exact_hash)
            end++;
        mark_repeats(order + first, end - first, prior);
    }
    mark_instants(entries, count, prior, order);
    for (int i = 0; i < count; i++)
        if (!entries[i].dropped)
            samples[kept++] = samples[i];
    free(entries);
    free(order);
    return kept;
}
