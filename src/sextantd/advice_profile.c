#include "sextantd/advice_profile.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "advice/evidence.h"
#include "sextantd/nodes.h"
#include "sextantd/usage.h"

#define SIZE_STEP 4.0 /* over which growth is measured */

/* A need allows for the model's p90, up to so many times the worst recent run. A wider spread
 * comes of unlike runs, and says nothing of the next. */
#define MOST_SPREAD 2.0

/* A limit for a type that the work has not run on allows for so many standard deviations of the
 * estimate, as a factor within these bounds. */
#define UNTRIED_DEVIATIONS 2.0
#define LEAST_CAUTION 2.0
#define MOST_CAUTION 4.0

enum {
    LATEST_RUNS = 300 /* from which memory is learned; all that count for a kind as a whole */
};

struct row {
    struct sx_past_run run;
    const char *node, *described, *state, *accounted_class;
    double step_peaks; /* their sum, which the job's peak cannot exceed */
};

#define F(member) SX_FIELD(struct row, member)
#define R(member) SX_FIELD_AS(struct row, run.member, #member)
static const struct sx_field run_fields[] = {
    R(id),      R(exact_hash),      R(task),       R(nodes), R(start),
    R(seconds), R(input_bytes),     R(peak_bytes), F(node),  F(described),
    F(state),   F(accounted_class), F(step_peaks), {0},
};
#undef R
#undef F

struct selection {
    struct sx_profile_key key;
    int limit;
};

#define F(member) SX_FIELD_AS(struct selection, key.member, #member)
static const struct sx_field selection_fields[] = {
    F(uid), F(kind), F(exact_hash), SX_FIELD(struct selection, limit), {0}};

struct file {
    struct sx_kind_profile *profile;
    struct sx_daemon *daemon;
    struct sx_past_run *runs; /* the latest first */
    int count;
    struct sx_model *memory;
    double peak; /* of the runs so far */
    bool array;
};

/* One of the two things that a dossier tells of. */
struct measure {
    struct sx_model *model;
    bool is_memory;
};

static enum sx_run_end end_named(const char *state)
{
    static const char *const names[] = {"COMPLETED", "TIMEOUT", "OUT_OF_MEMORY", "FAILED"};

    for (int end = 0; end < SX_COUNT(names); end++)
        if (!strcmp(state, names[end]))
            return end;
    return SX_END_OTHER;
}

static int add_run(void *record, void *context)
{
    struct file *file = context;
    const struct row *row = record;
    struct sx_past_run *run = SX_PUSH(file->runs, file->count);

    if (!run)
        return -1;
    *run = row->run;
    run->end = end_named(row->state);

    /* Samples are slow to sum up, so an older run's are read only if they may be the highest. */
    if (file->count <= LATEST_RUNS || row->step_peaks > file->peak) {
        struct sx_usage_summary usage =
            sx_usage_of(file->daemon, file->profile->key.uid, run->id, run->task, run->start);

        run->peak_bytes = fmax(run->peak_bytes, usage.peak_bytes);
        run->class =
            sx_job_class_parse(isnan(usage.peak_bytes) ? row->accounted_class : usage.class);
    }
    file->peak = fmax(file->peak, run->peak_bytes);
    file->array |= file->count == 1 && run->task >= 0;
    run->type = sx_model_type(file->daemon->engine->model,
                              sx_nodes_type(file->daemon, row->node, row->described));
    return run->type < 0 ? -1 : 0;
}

/* Whether it tells what the work takes, and not only that it takes no less. */
static bool is_sample(const struct sx_past_run *run)
{
    return !run->no_op && run->end <= SX_END_OUT_OF_MEMORY;
}

static int type_in(struct measure measure, int type)
{
    char name[16];

    snprintf(name, sizeof(name), "%d", type);
    return measure.is_memory ? sx_model_type(measure.model, name) : type;
}

static int learn_memory(struct file *file)
{
    const struct sx_profile_key *key = &file->profile->key;

    for (int i = SX_MIN(file->count, LATEST_RUNS) - 1; i >= 0; i--) {
        const struct sx_past_run *run = &file->runs[i];
        struct sx_observation lesson = {
            .features = {key->uid, key->kind, .exact_hash = run->exact_hash,
                         .array_id = run->task < 0 ? 0 : run->id, .index = run->task,
                         .input_bytes = run->input_bytes},
            .type = type_in((struct measure){file->memory, true}, run->type),
            .value = run->peak_bytes,
            .censored = run->end == SX_END_OUT_OF_MEMORY,
            .end_time = run->start,
        };

        if (lesson.type < 0 ||
            (is_sample(run) && run->peak_bytes > 0 && sx_model_observe(file->memory, &lesson) < 0))
            return -1;
    }
    return 0;
}

/* For a task of a new submission, with an index that has not been seen. */
static struct sx_estimate estimate(const struct file *file, struct measure measure, int type,
                                   double size)
{
    const struct sx_profile_key *key = &file->profile->key;
    struct sx_features subject = {key->uid,
                                  key->kind,
                                  .exact_hash = key->exact_hash,
                                  .array_id = file->array ? UINT32_MAX : 0,
                                  .index = file->array ? INT_MAX : -1,
                                  .input_bytes = size};

    if ((type = type_in(measure, type)) < 0)
        return (struct sx_estimate){{NAN, NAN, NAN}};
    return sx_model_estimate(measure.model, &subject, type, NULL);
}

static double need_of(const struct sx_past_run *run, struct measure measure)
{
    return measure.is_memory ? sx_evidence_memory(run) : sx_evidence_time(run);
}

/* The most by which runs exceeded the median that is now expected of them: the recent samples, and
 * all that a lower limit must cover. */
struct excess {
    double recent, covered;
};

static struct excess excess_of(const struct file *file, struct measure measure)
{
    struct excess excess = {NAN, NAN};

    for (const struct sx_past_run *run = file->runs; run < file->runs + file->count; run++) {
        if (!(need_of(run, measure) > 0))
            continue;

        double ratio = need_of(run, measure) /
                       exp(estimate(file, measure, run->type, run->input_bytes).log.mean);

        excess.recent = run->recent && is_sample(run) ? fmax(excess.recent, ratio) : excess.recent;
        excess.covered = run->covered ? fmax(excess.covered, ratio) : excess.covered;
    }
    return excess;
}

/* What the runs themselves showed, so that no fault of the model can lower a limit. */
struct extremes {
    double least_here, most_here, most; /* on the type, and on any */
    double recent_hit;                  /* the need of a run that its limit stopped */
    int completed;                      /* runs that were measured */
};

static struct extremes extremes_of(const struct file *file, struct measure measure, int type)
{
    enum sx_run_end hit = measure.is_memory ? SX_END_OUT_OF_MEMORY : SX_END_TIMEOUT;
    struct extremes seen = {NAN, NAN, NAN, NAN};

    for (const struct sx_past_run *run = file->runs; run < file->runs + file->count; run++) {
        double need = need_of(run, measure);
        bool here = run->type == type, completed = run->end == SX_END_COMPLETED;

        if (!run->covered || !(need > 0))
            continue;
        seen.most = fmax(seen.most, need);
        seen.most_here = here ? fmax(seen.most_here, need) : seen.most_here;
        seen.least_here = here && completed ? fmin(seen.least_here, need) : seen.least_here;
        if (run->recent && run->end == hit)
            seen.recent_hit = fmax(seen.recent_hit, need);
        seen.completed += completed;
    }
    return seen;
}

static bool is_measured(const struct file *file, int type)
{
    for (const struct sx_past_run *run = file->runs; run < file->runs + file->count; run++)
        if (run->type == type && run->end == SX_END_COMPLETED && run->covered &&
            (run->task >= 0 ||
             sx_kind_profile_same_size(run->input_bytes, file->profile->input_bytes)))
            return true;
    return false;
}

static struct sx_profile_quantiles amount_of(const struct file *file, struct measure measure,
                                             int type, struct excess excess)
{
    struct sx_estimate expected = estimate(file, measure, type, file->profile->input_bytes);
    struct extremes seen = extremes_of(file, measure, type);
    double median = sx_estimate_quantile(&expected, 0.5);
    double worst = fmax(excess.recent * median, seen.recent_hit);
    struct sx_profile_quantiles amount = {fmax(median, seen.least_here)};

    amount.p90 = fmax(sx_estimate_quantile(&expected, 0.9), amount.p50);
    amount.upper = fmax(worst, fmin(amount.p90, MOST_SPREAD * worst));
    amount.worst_case = fmax(excess.covered * median, seen.most_here);
    if (measure.is_memory)
        amount.worst_case = fmax(amount.worst_case, seen.most);
    else if (!is_measured(file, type) || (file->profile->erratic && seen.most_here < seen.most))
        amount.worst_case =
            fmax(amount.worst_case, seen.most) *
            fmax(fmin(exp(UNTRIED_DEVIATIONS * expected.log.mean_se), MOST_CAUTION), LEAST_CAUTION);
    amount.worst_case =
        seen.completed < SX_STRONG_REPEATS ? NAN : fmax(amount.worst_case, amount.upper);
    return amount;
}

static struct sx_size_exponent growth_of(const struct file *file, struct measure measure)
{
    double size = file->profile->input_bytes, p50[3];

    for (int i = 0; i < 3; i++) {
        struct sx_estimate expected =
            estimate(file, measure, file->runs->type, size * pow(SIZE_STEP, i - 1));

        p50[i] = isnan(size) ? NAN : sx_estimate_quantile(&expected, 0.5);
    }
    return (struct sx_size_exponent){log(p50[2] / p50[1]) / log(SIZE_STEP),
                                     log(p50[1] / p50[0]) / log(SIZE_STEP)};
}

static int show_types(struct file *file, const struct sx_node_groups *groups)
{
    struct sx_kind_profile *profile = file->profile;
    struct measure time = {file->daemon->engine->model}, memory = {file->memory, true};
    struct excess time_excess = excess_of(file, time), memory_excess = excess_of(file, memory);

    profile->time_exponent = growth_of(file, time);
    profile->memory_exponent = growth_of(file, memory);
    for (int b = 0; b < groups->count; b++) {
        int type = groups->model_types[b];
        struct sx_type_estimate *showing, known;

        if (sx_kind_profile_find(profile, groups->items[b].type, NAN, &known))
            continue;
        if (!(showing = SX_PUSH(profile->estimates, profile->count)))
            return -1;

        *showing = (struct sx_type_estimate){
            groups->items[b].type, 0, amount_of(file, time, type, time_excess),
            amount_of(file, memory, type, memory_excess),
            estimate(file, time, type, profile->input_bytes).log.mean_se};
        showing->measured = is_measured(file, type);
        for (int i = 0; i < file->count; i++)
            showing->runs += is_sample(&file->runs[i]) && file->runs[i].type == type;
    }
    return 0;
}

struct intervals {
    struct sx_interval items[LATEST_RUNS];
    int count;
};

static int add_interval(void *row, void *context)
{
    struct intervals *all = context;

    all->items[all->count++] = *(struct sx_interval *)row;
    return 0;
}

/* The jobs of a loop differ in their arguments, so all of the kind count. */
static int find_burst(struct sx_kind_profile *profile, struct sx_store *store, struct sx_error *err)
{
    static const struct sx_field fields[] = {
        SX_FIELD(struct sx_interval, start), SX_FIELD(struct sx_interval, end), {0}};
    struct sx_query query = {"SELECT start, end FROM runs WHERE uid = :uid AND kind = :kind "
                             "ORDER BY end DESC LIMIT :limit",
                             selection_fields, &(struct selection){profile->key, LATEST_RUNS}};
    struct intervals all = {0};
    struct sx_interval row;

    if (sx_store_each(store, query, fields, &row, add_interval, &all, err) < 0)
        return -1;
    profile->burst = sx_evidence_burst(all.items, all.count);
    return 0;
}

#define LATEST(condition)                                                                          \
    "SELECT id, variant AS exact_hash, task, nodes, start, seconds, size AS input_bytes, "         \
    "memory AS peak_bytes, node, type AS described, "                                              \
    "state, class AS accounted_class, (SELECT sum(peak_bytes) FROM usage WHERE usage.id = "        \
    "runs.id AND usage.task = runs.task) AS step_peaks FROM runs WHERE uid = :uid AND "            \
    "kind = :kind " condition " AND type != '' ORDER BY end DESC LIMIT :limit"

int sx_kind_profile_build(struct sx_kind_profile *profile, struct sx_profile_key key, double size,
                          struct sx_daemon *daemon, const struct sx_node_groups *groups,
                          struct sx_error *err)
{
    static const struct sx_field trial_fields[] = {SX_FIELD(struct sx_kind_profile, explorations),
                                                   {0}};
    struct selection selection = {key, key.exact_hash ? SX_MAX_PROFILE_RUNS : LATEST_RUNS};
    struct sx_query latest = {key.exact_hash ? LATEST("AND variant = :exact_hash") : LATEST(""),
                              selection_fields, &selection};
    struct sx_query trials = {
        "SELECT count(*) AS explorations FROM trials WHERE uid = :uid AND kind = :kind",
        selection_fields, &selection};
    struct file file = {profile, daemon};
    struct row row = {0};
    int rc = 0;

    *profile = (struct sx_kind_profile){key, .input_bytes = size};
    if (!key.kind)
        return 0;
    if (sx_store_each(daemon->store, latest, run_fields, &row, add_run, &file, err) < 0 ||
        sx_store_each(daemon->store, trials, trial_fields, profile, NULL, NULL, err) < 0 ||
        find_burst(profile, daemon->store, err) < 0)
        rc = -1;
    else if (sx_evidence_summarize(profile, file.runs, file.count) < 0 ||
             (!sx_kind_profile_is_empty(profile) &&
              (!(file.memory = sx_model_create_for_memory()) || learn_memory(&file) < 0 ||
               show_types(&file, groups) < 0)))
        rc = sx_fail_memory(err);
    sx_model_destroy(file.memory);
    free(file.runs);
    return rc;
}
