#include "sextantd/job_scores.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "sextantd/advice.h"

struct row {
    int64_t id, uid, kind, variant;
    int task;
    double start, score, best, node_effect, skew, cost, memory, size;
    const char *class, *cause;
};

#define F(member) SX_FIELD(struct row, member)
static const struct sx_field fields[] = {
    F(id),   F(uid),  F(kind),  F(task),  F(start),  F(score),   F(best), F(node_effect),
    F(skew), F(cost), F(class), F(cause), F(memory), F(variant), F(size), {0},
};

#define THIS_RUN "id = :id AND task = :task AND start = :start"

struct hearing {
    struct sx_daemon *daemon;
    struct sx_error *err;
};

const char *sx_job_scores_type_of(void *context, const char *node)
{
    const struct sx_daemon *daemon = context;

    for (int h = 0; h < daemon->engine->snapshot.node_count; h++)
        if (!strcmp(daemon->engine->snapshot.nodes[h].name, node))
            return daemon->engine->snapshot.nodes[h].type_id;
    return NULL;
}

static struct row row_of(const struct sx_acct_job *job)
{
    bool part = strchr(job->id, '+') && !isnan(job->raw_id);

    return (struct row){part ? (int64_t)job->raw_id : job->base_id, .task = job->task,
                        .start = job->start, .best = NAN};
}

/* The task was slow for its node's sake. That moves from the task's account to the node's, so the
 * next run neither takes the task for heavy nor trusts the node. */
static int blame_node(const struct hearing *hearing, const struct sx_skew_task *finding)
{
    struct sx_daemon *daemon = hearing->daemon;
    struct row row = row_of(finding->job);
    double effect = log(finding->node_factor);
    int found = sx_store_each(
        daemon->store,
        (struct sx_query){"SELECT uid, kind, node_effect FROM runs WHERE unscored AND " THIS_RUN,
                          fields, &row},
        fields, &row, NULL, NULL, hearing->err);

    if (found <= 0 || isnan(row.node_effect))
        return found;
    sx_model_reassign_node_effect(
        daemon->engine->model,
        &(struct sx_features){row.uid, row.kind, .array_id = row.id, .index = row.task},
        finding->job->nodes, row.node_effect, effect, sx_clock_wall());
    row.node_effect = effect;
    return sx_store_run(
        daemon->store,
        (struct sx_query){"UPDATE runs SET node_effect = :node_effect WHERE " THIS_RUN, fields,
                          &row},
        hearing->err);
}

/* Reads the largest log size of the tasks on nodes that are slow, or the smallest of those on the
 * others, and one of their runs. The size is NaN if none is known. */
static int read_sizes(const struct hearing *hearing, const struct sx_skew_task *findings, int count,
                      bool slow, struct row *run, double *extreme)
{
    *extreme = NAN;
    for (int i = 0; i < count; i++) {
        struct row row = row_of(findings[i].job);
        struct sx_query query = {"SELECT uid, kind, variant, size FROM runs WHERE " THIS_RUN,
                                 fields, &row};
        int found = findings[i].on_slow_node != slow || findings[i].heavy
                        ? 0
                        : sx_store_each(hearing->daemon->store, query, fields, &row, NULL, NULL,
                                        hearing->err);

        if (found < 0)
            return -1;
        if (!found)
            continue;
        *run = row;
        *extreme = slow ? fmax(*extreme, log1p(row.size)) : fmin(*extreme, log1p(row.size));
    }
    return 0;
}

/* The diagnosis knows only the run times. A node is not slow for having had the larger inputs, or
 * the only tasks with work to do. Any few tasks may have been compared, so it is believed only
 * where no difference in size could explain it. */
static int blame_nodes(const struct hearing *hearing, const struct sx_skew *diagnosis)
{
    const struct sx_skew_task *findings = diagnosis->tasks;
    struct row run = {0};
    double smallest, largest;
    int rc = read_sizes(hearing, findings, diagnosis->count, false, &run, &smallest);

    for (int first = 0, end = 0; rc >= 0 && first < diagnosis->count; first = end) {
        double usual = 0;

        for (; end < diagnosis->count && findings[end].job->nodes == findings[first].job->nodes;
             end++)
            usual += findings[end].normal_s;
        if (!findings[first].on_slow_node ||
            (rc = read_sizes(hearing, findings + first, end - first, true, &run, &largest)) < 0 ||
            largest - smallest > log(findings[first].node_factor) / 2 ||
            !sx_model_can_compare_nodes(hearing->daemon->engine->model,
                                        &(struct sx_features){run.uid, run.kind,
                                                              .exact_hash = run.variant,
                                                              .array_id = run.id},
                                        usual / (end - first), findings[first].node_factor))
            continue;
        for (int i = first; rc >= 0 && i < end; i++)
            rc = blame_node(hearing, &findings[i]);
    }
    return rc;
}

static int diagnose(struct sx_skew *skew, void *context)
{
    const struct hearing *hearing = context;
    struct sx_skew diagnosis = *skew;
    struct row row = row_of(skew->jobs[0]);
    int rc = 0;

    if (rc >= 0 && (diagnosis.cause == SX_SKEW_NODE || diagnosis.cause == SX_SKEW_BOTH))
        rc = blame_nodes(hearing, &diagnosis);
    row.cause = sx_skew_cause_names[diagnosis.cause];
    row.skew = diagnosis.longest_s / diagnosis.median_s;
    row.cost = diagnosis.cost_s;
    if (rc >= 0)
        rc = sx_store_run(
            hearing->daemon->store,
            (struct sx_query){
                "UPDATE stages SET cause = :cause, skew = :skew, cost = :cost WHERE id = :id",
                fields, &row},
            hearing->err);

    return rc;
}

static int store_score(struct sx_daemon *daemon, struct sx_scorer *scorer, int number,
                       struct sx_error *err)
{
    const struct sx_acct_job *job = &scorer->jobs->items[number];
    struct row row = row_of(job);
    struct sx_query best = {
        "SELECT min(other.seconds) AS best FROM (SELECT * FROM runs WHERE " THIS_RUN ") AS own "
        "JOIN runs AS other USING (uid, kind, task, cpus) WHERE own.kind != 0 AND "
        "other.id != own.id AND other.state = 'COMPLETED'",
        fields, &row};
    struct sx_score score;

    if (sx_store_each(daemon->store, best, fields, &row, NULL, NULL, err) < 0)
        return -1;
    scorer->peers[number].best_s = job->outcome == SX_OUTCOME_SUCCEEDED ? (float)row.best : NAN;
    scorer->peers[number].best_id = NULL;
    sx_scorer_score(scorer, number, &score);
    row.score = score.total;
    row.class = sx_class_names[score.class];
    row.memory = sx_acct_job_node_memory(job);
    sx_advice_touch(daemon, row.id);
    /* Earlier attempts of a requeued job are done with too. */
    return sx_store_run(
        daemon->store,
        (struct sx_query){
            "UPDATE runs SET unscored = 0, score = CASE start WHEN :start THEN :score END, "
            "memory = CASE start WHEN :start THEN :memory END, "
            "class = :class WHERE id = :id AND task = :task AND unscored",
            fields, &row},
        err);
}

int sx_job_scores_record(struct sx_daemon *daemon, struct sx_scorer *scorer,
                         const struct sx_acct_jobs *jobs, struct sx_error *err)
{
    for (int i = 0; i < jobs->count; i++)
        if (jobs->items[i].nodes)
            jobs->items[i].node_type = sx_job_scores_type_of(daemon, jobs->items[i].nodes);
    if (sx_scorer_compare(scorer, jobs, err) < 0 ||
        sx_skew_each_array(jobs, diagnose, &(struct hearing){daemon, err}) < 0)
        return -1;
    for (int i = 0; i < jobs->count; i++)
        if (jobs->items[i].outcome != SX_OUTCOME_UNFINISHED &&
            store_score(daemon, scorer, i, err) < 0)
            return -1;
    return 0;
}
