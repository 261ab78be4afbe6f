#include "advice/evidence.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "advice/limit.h"

/* A run did nothing if it was short, and the same work has taken so many times as long on the same
 * node type, or on any. Types differ by less than the latter. */
#define NO_OP_SECONDS 60.0
#define NO_OP_RATIO_ON_TYPE 5.0
#define NO_OP_RATIO 20.0

/* Runs of one work on one type are unlike if they differ by this ratio, and by more than noise. */
#define ERRATIC_RATIO 3.0
#define ERRATIC_SECONDS 5.0

/* Seconds. Slurm cuts a start down to a whole one, and takes a few to fill a node again. */
#define START_ERROR 1.0
#define REFILL 3.0

/* A job that has changed is soon estimated by its new self alone. */
enum {
    LATEST_SUBMISSIONS = 3
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static bool ran_to_an_end(const struct sx_past_run *run)
{
    return run->end <= SX_END_OUT_OF_MEMORY;
}

static int compare_work(const struct sx_past_run *a, const struct sx_past_run *b)
{
    if (a->exact_hash != b->exact_hash)
        return COMPARE(a->exact_hash, b->exact_hash);
    if (a->task != b->task)
        return COMPARE(a->task, b->task);
    return COMPARE(fmax(a->input_bytes, -1), fmax(b->input_bytes, -1));
}

static int by_work_and_type(const void *one, const void *other)
{
    const struct sx_past_run *a = *(void *const *)one, *b = *(void *const *)other;

    return compare_work(a, b) ? compare_work(a, b) : COMPARE(a->type, b->type);
}

static int by_task_and_end(const void *one, const void *other)
{
    const struct sx_past_run *a = *(void *const *)one, *b = *(void *const *)other;

    return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a, b);
}

/* Runs that are known by name alone have no variant, and may be unlike. */
static void mark_no_ops(struct sx_past_run **sorted, int count, bool by_type, double ratio)
{
    for (int first = 0, end; first < count; first = end) {
        double longest = 0;

        for (end = first; end < count && !compare_work(sorted[first], sorted[end]) &&
                          (!by_type || sorted[first]->type == sorted[end]->type);
             end++)
            longest = ran_to_an_end(sorted[end]) ? fmax(longest, sorted[end]->seconds) : longest;
        for (int i = first; i < end; i++)
            sorted[i]->no_op |= sorted[i]->exact_hash && sorted[i]->end == SX_END_COMPLETED &&
                                sorted[i]->seconds < fmin(NO_OP_SECONDS, longest / ratio);
    }
}

static bool is_erratic(struct sx_past_run *const *sorted, int count)
{
    double least = NAN, most = NAN;

    for (int i = 0; i < count; i++) {
        if (i > 0 && by_work_and_type(&sorted[i - 1], &sorted[i]))
            least = most = NAN;
        if (sorted[i]->end != SX_END_COMPLETED || sorted[i]->no_op)
            continue;
        least = fmin(least, sorted[i]->seconds);
        most = fmax(most, sorted[i]->seconds);
        if (most > ERRATIC_RATIO * least && most > least + ERRATIC_SECONDS)
            return true;
    }
    return false;
}

static void mark_recent(struct sx_kind_profile *profile, struct sx_past_run *runs, int count)
{
    int64_t latest[LATEST_SUBMISSIONS];
    int found = 0, votes[SX_JOB_CLASS_MIXED + 1] = {0};
    double largest = NAN;

    for (struct sx_past_run *run = runs; run < runs + count; run++) {
        int at = 0;

        profile->runs += ran_to_an_end(run);
        if (run->no_op || run->end == SX_END_OTHER)
            continue;
        while (at < found && latest[at] != run->id)
            at++;
        if (at == found && found < LATEST_SUBMISSIONS)
            latest[found++] = run->id;
        if (!(run->recent = at < found))
            continue;
        largest = at == 0 ? fmax(largest, run->input_bytes) : largest;
        if (run->class && ran_to_an_end(run) && ++votes[run->class] > votes[profile->class])
            profile->class = run->class;
    }
    profile->input_bytes = isnan(profile->input_bytes) ? largest : profile->input_bytes;
}

/* OverMemoryKill ends a job as FAILED. Its request is not stored, so a failure with a peak that no
 * completed run has reached counts as one for memory. */
static void find_limits_hit(struct sx_kind_profile *profile, struct sx_past_run *runs, int count)
{
    double completed_peak = 0;

    profile->time_hit_s = profile->memory_hit_bytes = profile->failed_peak_bytes = NAN;
    for (struct sx_past_run *run = runs; run < runs + count; run++) {
        run->covered =
            !run->no_op && (!(run->input_bytes > profile->input_bytes) ||
                            sx_kind_profile_same_size(run->input_bytes, profile->input_bytes));
        if (run->covered && run->end == SX_END_COMPLETED)
            completed_peak = fmax(completed_peak, run->peak_bytes);
    }
    for (const struct sx_past_run *run = runs; run < runs + count; run++) {
        bool failed = run->end == SX_END_FAILED && run->peak_bytes > completed_peak;

        if (!run->covered)
            continue;
        profile->nodes = SX_MAX(profile->nodes, run->nodes);
        if (run->end == SX_END_TIMEOUT)
            profile->time_hit_s = fmax(profile->time_hit_s, run->seconds);
        if (run->end == SX_END_OUT_OF_MEMORY || failed)
            profile->memory_hit_bytes = fmax(profile->memory_hit_bytes, run->peak_bytes);
        if (failed && run->recent)
            profile->failed_peak_bytes = fmax(profile->failed_peak_bytes, run->peak_bytes);
    }
}

/* Of one index's runs. A limit that was hit shows that the earlier ones no longer tell. Returns -1
 * if it has not run on an input of this size. */
static int count_repeats(const struct sx_kind_profile *profile, struct sx_past_run *const *runs,
                         int count)
{
    double size = runs[0]->task < 0 ? profile->input_bytes : runs[0]->input_bytes;
    int repeats = -1;

    for (int i = 0; i < count && repeats < SX_STRONG_REPEATS; i++) {
        const struct sx_past_run *run = runs[i];

        if (!run->covered || run->end == SX_END_OTHER ||
            !sx_kind_profile_same_size(run->input_bytes, size))
            continue;
        repeats = SX_MAX(repeats, 0) + (run->end == SX_END_COMPLETED);
        if (run->end == SX_END_TIMEOUT || run->end == SX_END_OUT_OF_MEMORY)
            break;
    }
    return repeats;
}

/* Indexes that there is no room for count as never run. */
static void add_index(struct sx_kind_profile *profile, int index, int repeats)
{
    if (profile->range_count > 0) {
        struct sx_repeat_range *range = &profile->ranges[profile->range_count - 1];

        if (range->repeats == repeats && range->first >= 0 &&
            (range->first == range->last || index - range->last == range->step)) {
            range->step = index - range->last;
            range->last = index;
            return;
        }
    }
    if (profile->range_count < SX_MAX_REPEAT_RANGES)
        profile->ranges[profile->range_count++] =
            (struct sx_repeat_range){index, index, 1, repeats};
}

static void list_repeats(struct sx_kind_profile *profile, struct sx_past_run **sorted, int count)
{
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->task == sorted[first]->task)
            end++;

        int repeats = count_repeats(profile, sorted + first, end - first);

        if (repeats >= 0)
            add_index(profile, sorted[first]->task, repeats);
    }
}

int sx_evidence_summarize(struct sx_kind_profile *profile, struct sx_past_run *runs, int count)
{
    struct sx_past_run **sorted = sx_array_create(count, sizeof(void *));

    if (!sorted)
        return -1;
    for (int i = 0; i < count; i++)
        sorted[i] = &runs[i];
    sx_array_sort(sorted, count, sizeof(void *), by_work_and_type);
    mark_no_ops(sorted, count, true, NO_OP_RATIO_ON_TYPE);
    mark_no_ops(sorted, count, false, NO_OP_RATIO);
    mark_recent(profile, runs, count);
    find_limits_hit(profile, runs, count);
    if (profile->key.exact_hash) {
        profile->erratic = is_erratic(sorted, count);
        sx_array_sort(sorted, count, sizeof(void *), by_task_and_end);
        list_repeats(profile, sorted, count);
    }
    free(sorted);
    return 0;
}

double sx_evidence_time(const struct sx_past_run *run)
{
    return run->no_op ? NAN : sx_limit_time_need(run->seconds, run->end == SX_END_TIMEOUT);
}

double sx_evidence_memory(const struct sx_past_run *run)
{
    return run->no_op ? NAN
                      : sx_limit_memory_need(run->peak_bytes, run->end == SX_END_OUT_OF_MEMORY);
}

int sx_evidence_burst(const struct sx_interval *runs, int count)
{
    int most = 0;

    for (int first = 0, end; first < count; first = end) {
        double start = runs[first].start;

        /* It takes two side by side, as one job after another is no burst. */
        for (end = first + 1;
             end < count && runs[end].end > start + (end == first + 1 ? START_ERROR : -REFILL);
             end++)
            start = fmin(start, runs[end].start);
        most = SX_MAX(most, end - first);
    }
    return most;
}
