#include "sextantd/advice_dossier.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "sextantd/nodes.h"
#include "sextantd/usage.h"

#define LATEST_RUNS "300"
#define CUT_SHORT (4.0 / 3) /* with the usual margin, a time limit that was hit is doubled */
#define STARVED 1.6         /* and so is memory that ran out */
#define SIZE_STEP 4.0       /* over which growth is measured */

/* A job that has changed is soon judged by its new self alone. */
enum {
    LATEST_SUBMISSIONS = 3
};

struct run {
    int64_t id, variant;
    int task, type, class;
    double start, seconds, size, memory;
    const char *node, *described, *state, *accounted_class;
    bool timed, timed_out, starved;
    bool own, recent; /* of the dossier's variant; and of its latest submissions */
};

#define F(member) SX_FIELD(struct run, member)
static const struct sx_field run_fields[] = {
    F(id),     F(variant), F(task),      F(start), F(seconds),         F(size),
    F(memory), F(node),    F(described), F(state), F(accounted_class), {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_dossier_key, member)
static const struct sx_field key_fields[] = {F(uid), F(kind), {0}};

struct file {
    struct sx_dossier *dossier;
    struct sx_daemon *daemon;
    struct run *runs; /* the latest first; their text is gone */
    int count;
    struct sx_model *memory;
    bool array;
};

/* One of the two things that a dossier tells of. */
struct measure {
    struct sx_model *model;
    bool is_memory;
};

static int add_run(void *row, void *context)
{
    struct file *file = context;
    struct run *run = SX_PUSH(file->runs, file->count);

    if (!run)
        return -1;
    *run = *(struct run *)row;

    run->timed_out = !strcmp(run->state, "TIMEOUT");
    run->starved = !strcmp(run->state, "OUT_OF_MEMORY");
    run->timed = !run->starved;

    struct sx_usage_summary usage =
        sx_usage_of(file->daemon, file->dossier->key.uid, run->id, run->task, run->start);

    run->memory = fmax(run->memory, usage.peak_bytes);
    run->class = sx_bound_named(isnan(usage.peak_bytes) ? run->accounted_class : usage.class);
    run->type =
        sx_model_type(file->daemon->model, sx_nodes_type(file->daemon, run->node, run->described));
    return run->type < 0 ? -1 : 0;
}

static void sort_out(struct file *file)
{
    struct sx_dossier *dossier = file->dossier;
    int64_t latest[LATEST_SUBMISSIONS];
    int found = 0, votes[SX_BOUND_MIXED + 1] = {0};
    double largest = NAN;

    for (struct run *run = file->runs; run < file->runs + file->count; run++) {
        int at = 0;

        if (!(run->own = !dossier->key.variant || run->variant == dossier->key.variant))
            continue;
        while (at < found && latest[at] != run->id)
            at++;
        if (at == found && found < LATEST_SUBMISSIONS)
            latest[found++] = run->id;
        dossier->runs++;
        if (!(run->recent = at < found))
            continue;
        file->array |= at == 0 && run->task >= 0;
        largest = at == 0 ? fmax(largest, run->size) : largest;
        if (run->class && ++votes[run->class] > votes[dossier->class])
            dossier->class = run->class;
    }
    dossier->size = isnan(dossier->size) ? largest : dossier->size;
}

static int type_in(struct measure measure, int type)
{
    char name[16];

    snprintf(name, sizeof(name), "%d", type);
    return measure.is_memory ? sx_model_type(measure.model, name) : type;
}

static int learn_memory(struct file *file)
{
    const struct sx_dossier_key *key = &file->dossier->key;

    for (int i = file->count - 1; i >= 0; i--) {
        const struct run *run = &file->runs[i];
        struct sx_lesson lesson = {
            .subject = {key->uid, key->kind, .variant = run->variant,
                        .run = run->task < 0 ? 0 : run->id, .index = run->task, .size = run->size},
            .type = type_in((struct measure){file->memory, true}, run->type),
            .value = run->memory,
            .at_least = run->starved,
            .when = run->start,
        };

        if (lesson.type < 0 || (run->memory > 0 && sx_model_learn(file->memory, &lesson) < 0))
            return -1;
    }
    return 0;
}

/* For a task of a new submission, with an index that has not been seen. */
static struct sx_estimate estimate(const struct file *file, struct measure measure, int type,
                                   double size)
{
    const struct sx_dossier_key *key = &file->dossier->key;
    struct sx_subject subject = {key->uid,
                                 key->kind,
                                 .variant = key->variant,
                                 .run = file->array ? UINT32_MAX : 0,
                                 .index = file->array ? INT_MAX : -1,
                                 .size = size};

    if ((type = type_in(measure, type)) < 0)
        return (struct sx_estimate){{NAN, NAN, NAN}};
    return sx_model_estimate(measure.model, &subject, type, NULL);
}

/* The most by which a recent run exceeded the median that is now expected of it. */
static double excess_of(const struct file *file, struct measure measure)
{
    double excess = NAN;

    for (const struct run *run = file->runs; run < file->runs + file->count; run++) {
        double value = measure.is_memory ? run->memory * (run->starved ? STARVED : 1)
                       : run->timed      ? run->seconds * (run->timed_out ? CUT_SHORT : 1)
                                         : NAN;

        if (run->recent && value > 0) {
            struct sx_estimate expected = estimate(file, measure, run->type, run->size);

            excess = fmax(excess, value / sx_estimate_quantile(&expected, 0.5));
        }
    }
    return excess;
}

static struct sx_amount amount_of(const struct sx_estimate *expected, double excess)
{
    struct sx_amount amount = {sx_estimate_quantile(expected, 0.5),
                               sx_estimate_quantile(expected, 0.9)};

    amount.need = fmax(amount.p90, excess * amount.p50);
    return amount;
}

static struct sx_growth growth_of(const struct file *file, struct measure measure)
{
    double size = file->dossier->size, p50[3];

    for (int i = 0; i < 3; i++) {
        struct sx_estimate expected =
            estimate(file, measure, file->runs->type, size * pow(SIZE_STEP, i - 1));

        p50[i] = isnan(size) ? NAN : sx_estimate_quantile(&expected, 0.5);
    }
    return (struct sx_growth){log(p50[2] / p50[1]) / log(SIZE_STEP),
                              log(p50[1] / p50[0]) / log(SIZE_STEP)};
}

static int show_types(struct file *file, const struct sx_berths *berths)
{
    struct sx_dossier *dossier = file->dossier;
    struct measure time = {file->daemon->model}, memory = {file->memory, true};
    double time_excess = excess_of(file, time), memory_excess = excess_of(file, memory);

    dossier->time_growth = growth_of(file, time);
    dossier->memory_growth = growth_of(file, memory);
    for (int b = 0; b < berths->count; b++) {
        int type = berths->model_types[b];
        struct sx_showing *showing, known;

        if (sx_dossier_find(dossier, berths->items[b].type, NAN, &known))
            continue;
        if (!(showing = SX_PUSH(dossier->showings, dossier->count)))
            return -1;

        struct sx_estimate seconds = estimate(file, time, type, dossier->size),
                           bytes = estimate(file, memory, type, dossier->size);

        *showing = (struct sx_showing){berths->items[b].type, 0, amount_of(&seconds, time_excess),
                                       amount_of(&bytes, memory_excess), seconds.log.doubt};
        for (int i = 0; i < file->count; i++)
            showing->runs += file->runs[i].own && file->runs[i].type == type;
    }
    return 0;
}

int sx_dossier_compile(struct sx_dossier *dossier, struct sx_dossier_key key, double size,
                       struct sx_daemon *daemon, const struct sx_berths *berths,
                       struct sx_error *err)
{
    static const struct sx_field trial_fields[] = {SX_FIELD(struct sx_dossier, trials), {0}};
    struct sx_query latest = {
        "SELECT id, variant, task, start, seconds, size, memory, node, type AS described, state, "
        "class AS accounted_class FROM (SELECT * FROM runs WHERE uid = :uid AND kind = :kind "
        "ORDER BY rowid DESC LIMIT " LATEST_RUNS ") "
        "WHERE state IN ('COMPLETED', 'TIMEOUT', 'OUT_OF_MEMORY') AND type != ''",
        key_fields, &key};
    struct sx_query trials = {
        "SELECT count(*) AS trials FROM trials WHERE uid = :uid AND kind = :kind", key_fields,
        &key};
    struct file file = {dossier, daemon};
    struct run run = {0};
    int rc = 0;

    *dossier = (struct sx_dossier){key, .size = size};
    if (!key.kind)
        return 0;
    if (sx_store_each(daemon->store, latest, run_fields, &run, add_run, &file, err) < 0 ||
        sx_store_each(daemon->store, trials, trial_fields, dossier, NULL, NULL, err) < 0)
        rc = -1;
    else
        sort_out(&file);
    if (dossier->runs > 0 && (!(file.memory = sx_model_create_for_memory()) ||
                              learn_memory(&file) < 0 || show_types(&file, berths) < 0))
        rc = sx_fail_memory(err);
    sx_model_destroy(file.memory);
    free(file.runs);
    return rc;
}
