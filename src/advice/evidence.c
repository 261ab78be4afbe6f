#include "advice/evidence.h"

#include <stdlib.h>
#include <string.h>

#include "advice/limit.h"
#include "common/array.h"

/* A run did nothing if it was short, and the same work has taken so many times as long on the same
 * node type, or on any. Types differ by less than the latter. */
#define MAX_NO_OP_S 60.0
#define NO_OP_RATIO_ON_TYPE 5.0
#define NO_OP_RATIO 20.0

/* Runs of one work on one type are unlike if they differ by this ratio, and by more than noise. */
#define ERRATIC_RATIO 3.0
#define ERRATIC_NOISE_S 5.0

/* Slurm cuts a start down to a whole second, and takes a few to fill a node again. */
#define START_ERROR_S 1.0
#define REFILL_S 3.0

/* A job that has changed is soon estimated by its new runs alone. */
enum {
    RECENT_SUBMISSIONS = 3
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static bool hit_a_limit(const struct sx_run *run)
{
    return sx_state_time_use(run->state) == SX_USE_CENSORED ||
           sx_state_memory_use(run->state) == SX_USE_CENSORED;
}

static bool ran_to_an_end(const struct sx_run *run)
{
    return run->state == SX_STATE_COMPLETED || hit_a_limit(run);
}

/* It was stopped from outside, as by scancel or a node's failure. */
static bool was_interrupted(const struct sx_run *run)
{
    return !ran_to_an_end(run) && run->state != SX_STATE_FAILED;
}

static int compare_work(const struct sx_run *a, const struct sx_run *b)
{
    if (a->key.exact_hash != b->key.exact_hash)
        return COMPARE(a->key.exact_hash, b->key.exact_hash);
    if (a->task != b->task)
        return COMPARE(a->task, b->task);
    return COMPARE(fmax(a->input_bytes, -1), fmax(b->input_bytes, -1));
}

static int by_work_and_type(const void *one, const void *other)
{
    const struct sx_past_run *a = *(void *const *)one, *b = *(void *const *)other;
    int order = compare_work(&a->run, &b->run);

    return order ? order : strcmp(a->run.type, b->run.type);
}

static int by_task_and_end(const void *one, const void *other)
{
    const struct sx_past_run *a = *(void *const *)one, *b = *(void *const *)other;

    return a->run.task != b->run.task ? COMPARE(a->run.task, b->run.task) : COMPARE(a, b);
}

/* Runs that are known by name alone have no exact hash, and may be unlike. */
static void mark_no_ops(struct sx_past_run **sorted, int count, bool by_type, double ratio)
{
    for (int first = 0, end; first < count; first = end) {
        const struct sx_run *head = &sorted[first]->run;
        double longest = 0;

        for (end = first; end < count && !compare_work(head, &sorted[end]->run) &&
                          (!by_type || !strcmp(head->type, sorted[end]->run.type));
             end++)
            if (ran_to_an_end(&sorted[end]->run))
                longest = fmax(longest, sorted[end]->run.seconds);
        for (int i = first; head->key.exact_hash && i < end; i++)
            sorted[i]->no_op |= sorted[i]->run.state == SX_STATE_COMPLETED &&
                                sorted[i]->run.seconds < fmin(MAX_NO_OP_S, longest / ratio);
    }
}

static bool is_erratic(struct sx_past_run *const *sorted, int count)
{
    double min = NAN, max = NAN;

    for (int i = 0; i < count; i++) {
        if (i > 0 && by_work_and_type(&sorted[i - 1], &sorted[i]))
            min = max = NAN;
        if (sorted[i]->run.state != SX_STATE_COMPLETED || sorted[i]->no_op)
            continue;
        min = fmin(min, sorted[i]->run.seconds);
        max = fmax(max, sorted[i]->run.seconds);
        if (max > ERRATIC_RATIO * min && max > min + ERRATIC_NOISE_S)
            return true;
    }
    return false;
}

/* The recent runs give the profile its class, by a majority, and its input's size. */
static void mark_recent(struct sx_kind_profile *profile, struct sx_past_run *runs, int count)
{
    int64_t latest[RECENT_SUBMISSIONS];
    int found = 0, votes[SX_JOB_CLASS_COUNT] = {0};
    double largest = NAN;

    for (struct sx_past_run *past = runs; past < runs + count; past++) {
        const struct sx_run *run = &past->run;
        int at = 0;

        profile->runs += ran_to_an_end(run);
        if (past->no_op || was_interrupted(run))
            continue;
        while (at < found && latest[at] != run->id)
            at++;
        if (at == found && found < RECENT_SUBMISSIONS)
            latest[found++] = run->id;
        if (!(past->recent = at < found))
            continue;
        largest = at == 0 ? fmax(largest, run->input_bytes) : largest;
        if (run->class && ran_to_an_end(run) && ++votes[run->class] > votes[profile->class])
            profile->class = (int)run->class;
    }
    profile->input_bytes = isnan(profile->input_bytes) ? largest : profile->input_bytes;
}

/* OverMemoryKill ends a job as FAILED. Its request is not stored, so a failure with a peak that no
 * completed run has reached counts as one for memory. */
static void find_limits_hit(struct sx_kind_profile *profile, struct sx_past_run *runs, int count)
{
    double completed_peak = 0;

    profile->time_hit_s = profile->memory_hit_bytes = profile->failed_peak_bytes = NAN;
    for (struct sx_past_run *past = runs; past < runs + count; past++) {
        double size = past->run.input_bytes;

        past->covered = !past->no_op && (!(size > profile->input_bytes) ||
                                         sx_kind_profile_same_size(size, profile->input_bytes));
        if (past->covered && past->run.state == SX_STATE_COMPLETED)
            completed_peak = fmax(completed_peak, past->run.peak_bytes);
    }
    for (const struct sx_past_run *past = runs; past < runs + count; past++) {
        const struct sx_run *run = &past->run;
        bool failed = run->state == SX_STATE_FAILED && run->peak_bytes > completed_peak;

        if (!past->covered)
            continue;
        profile->nodes = SX_MAX(profile->nodes, run->nodes);
        if (run->state == SX_STATE_TIMEOUT)
            profile->time_hit_s = fmax(profile->time_hit_s, run->seconds);
        if (run->state == SX_STATE_OUT_OF_MEMORY || failed)
            profile->memory_hit_bytes = fmax(profile->memory_hit_bytes, run->peak_bytes);
        if (failed && past->recent)
            profile->failed_peak_bytes = fmax(profile->failed_peak_bytes, run->peak_bytes);
    }
}

/* Of one index's runs. A limit that was hit shows that the earlier ones no longer tell. Returns -1
 * if it has not run on an input of this size. */
static int count_repeats(const struct sx_kind_profile *profile, struct sx_past_run *const *runs,
                         int count)
{
    double size = runs[0]->run.task < 0 ? profile->input_bytes : runs[0]->run.input_bytes;
    int repeats = -1;

    for (int i = 0; i < count && repeats < SX_STRONG_REPEATS; i++) {
        const struct sx_run *run = &runs[i]->run;

        if (!runs[i]->covered || was_interrupted(run) ||
            !sx_kind_profile_same_size(run->input_bytes, size))
            continue;
        repeats = SX_MAX(repeats, 0) + (run->state == SX_STATE_COMPLETED);
        if (hit_a_limit(run))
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
            (struct sx_repeat_range){.first = index, .last = index, .step = 1, .repeats = repeats};
}

static void list_repeats(struct sx_kind_profile *profile, struct sx_past_run **sorted, int count)
{
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->run.task == sorted[first]->run.task)
            end++;

        int repeats = count_repeats(profile, sorted + first, end - first);

        if (repeats >= 0)
            add_index(profile, sorted[first]->run.task, repeats);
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
    profile->gpu = sx_gpu_profile_of(runs, count);
    find_limits_hit(profile, runs, count);
    if (profile->key.exact_hash) {
        profile->erratic = is_erratic(sorted, count);
        sx_array_sort(sorted, count, sizeof(void *), by_task_and_end);
        list_repeats(profile, sorted, count);
    }
    free(sorted);
    return 0;
}

bool sx_evidence_is_sample(const struct sx_past_run *past)
{
    return !past->no_op && ran_to_an_end(&past->run);
}

double sx_evidence_time(const struct sx_past_run *past)
{
    return past->no_op ? NAN
                       : sx_limit_time_need(past->run.seconds, past->run.state == SX_STATE_TIMEOUT);
}

double sx_evidence_memory(const struct sx_past_run *past)
{
    return past->no_op ? NAN
                       : sx_limit_memory_need(past->run.peak_bytes,
                                              past->run.state == SX_STATE_OUT_OF_MEMORY);
}

int sx_evidence_burst(const struct sx_past_run *runs, int count)
{
    int max = 0;

    for (int first = 0, end; first < count; first = end) {
        double start = runs[first].run.start;

        /* It takes two side by side, as one job after another is no burst. */
        for (end = first + 1;
             end < count &&
             runs[end].run.end > start + (end == first + 1 ? START_ERROR_S : -REFILL_S);
             end++)
            start = fmin(start, runs[end].run.start);
        max = SX_MAX(max, end - first);
    }
    return max;
}
