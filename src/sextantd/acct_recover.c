#include "sextantd/acct_recover.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "acct/sacct.h"
#include "common/array.h"
#include "common/clock.h"
#include "job/kind.h"
#include "common/units.h"
#include "sextantd/purge.h"
#include "sextantd/history.h"
#include "sextantd/stages.h"
#include "sextantd/job_scores.h"

/* Seconds. */
#define LAG 5.0 /* the plugin's own report is the better one, and gets this start */
#define FIRST_GAP 5.0
#define LONGEST_GAP 300.0
#define FIRST_WINDOW 3600.0
#define SHORTEST_WINDOW 60.0
#define LONGEST_WINDOW 86400.0
#define CONFIRMATION_TIME 600.0

enum {
    CONFIRMATIONS = 3,
    WINDOW_JOBS = 20000, /* windows grow and shrink to hold about so many */
    STEP_JOBS = 100,     /* for each hold of the lock */
};

static const struct sx_field mark_field[] = {{"mark", SX_FIELD_DOUBLE, 0}, {0}};

static int set_mark(struct sx_daemon *daemon, double mark, struct sx_error *err)
{
    struct sx_query query = {"INSERT OR REPLACE INTO catchup (rowid, mark) VALUES (1, :mark)",
                             mark_field, &mark};

    return sx_store_run(daemon->store, query, err) < 0 ? -1 : 0;
}

int sx_acct_recover_rewind(struct sx_daemon *daemon, struct sx_error *err)
{
    return set_mark(daemon, sx_purge_cutoff(daemon), err);
}

/* The first host of a list such as gpu[07-09,12],n3 or r[1-2]n[1-4]. */
static struct sx_shortstr first_host(const char *list)
{
    struct sx_shortstr host = {{0}};
    bool inside = false, skipping = false;

    for (size_t length = 0; *list && (inside || *list != ','); list++) {
        if (*list == '[' || *list == ']') {
            inside = *list == '[';
            skipping = false;
        } else if (!(skipping |= inside && strchr("-,", *list)) && length + 1 < sizeof(host.text)) {
            host.text[length++] = *list;
        }
    }
    return host;
}

/* Accounting has no scripts. So the kind is that of the array's other tasks, or of the pipeline's
 * stage, or else the name's alone. */
static struct sx_job_key traits_of(struct sx_daemon *daemon, const struct sx_job_end *job)
{
    struct sx_query sibling = {"SELECT kind, family, variant FROM runs WHERE id = :id AND "
                               "uid = :uid AND name = :name AND variant LIMIT 1",
                               sx_job_end_fields, job};
    int64_t family = sx_kind_of(&(struct sx_submission){.name = job->name}).name_hash;
    struct sx_job_end found = {.key = {family, family}};
    struct sx_stage_record stage;

    if (sx_store_each(daemon->store, sibling, sx_job_end_fields, &found, NULL, NULL, NULL) <= 0 &&
        sx_stages_read(daemon, job->id, &stage) && stage.uid == job->uid && stage.kind)
        found.key.kind = stage.kind;
    return found.key;
}

/* Accounting starts a job's record anew when the job is resized, so a run that spans it counts. */
static int is_known(struct sx_daemon *daemon, const struct sx_job_end *job, struct sx_error *err)
{
    struct sx_query query = {"SELECT 1 FROM runs WHERE id = :id AND task = :task AND "
                             "(start = :start OR (start < :start AND end > :end - 1)) "
                             "AND NOT " SX_HISTORY_SUPERSEDED " LIMIT 1",
                             sx_job_end_fields, job};

    return sx_store_each(daemon->store, query, NULL, NULL, NULL, NULL, err);
}

/* Returns 1 with the run filled if the job ran and is not known, 0 if not, or -1. */
static int describe(struct sx_daemon *daemon, const struct sx_acct_job *job,
                    struct sx_shortstr *host, struct sx_history_entry *run, struct sx_error *err)
{
    if (job->outcome == SX_OUTCOME_UNFINISHED || !job->state || !job->nodes || !(job->start > 0) ||
        !(job->end >= job->start) || !(job->uid < UINT32_MAX) || !(job->raw_id <= UINT32_MAX))
        return 0;
    *host = first_host(job->nodes);

    const char *node = strpbrk(job->nodes, "[,") ? host->text : job->nodes;
    const char *type = sx_job_scores_type_of(daemon, node);
    struct sx_job_end ending = {.id = job->task < 0 ? (int64_t)job->raw_id : job->base_id,
                                .uid = (int64_t)job->uid,
                                .task = job->task,
                                .name = job->name ? job->name : "",
                                .node = node,
                                .type = type ? type : "",
                                .nodes = (int)fmin(fmax(job->node_count, 1), 1e9),
                                .cpus = (int)fmin(fmax(job->cpus, 0), 1e9),
                                .state = sx_state_name(job->state),
                                .start = job->start,
                                .end = job->end,
                                .seconds = job->elapsed_s};
    int known = is_known(daemon, &ending, err);

    if (known != 0)
        return known < 0 ? -1 : 0;
    ending.key = traits_of(daemon, &ending);
    *run = sx_history_run(daemon, &ending);
    run->recovered = true;
    run->seen = job->end;
    return 1;
}

static int add_missed(struct sx_daemon *daemon, const struct sx_acct_job *jobs, int count,
                      struct sx_error *err)
{
    struct sx_history_entry runs[STEP_JOBS];
    struct sx_shortstr hosts[STEP_JOBS];
    int rc = 0, missed = 0;

    sx_daemon_lock(daemon);
    for (int i = 0; rc >= 0 && i < count; i++)
        missed += (rc = describe(daemon, &jobs[i], &hosts[missed], &runs[missed], err)) > 0;
    if (rc >= 0)
        rc = missed > 0 ? sx_history_add(daemon, runs, missed, err) : 0;
    daemon->engine->recovered += SX_MAX(rc, 0);
    pthread_mutex_unlock(&daemon->lock);
    return rc;
}

static int read_window(struct sx_acct_recover *catchup, struct sx_daemon *daemon,
                       const struct sx_acct_read_opts *opts, struct sx_error *err)
{
    double end = fmin(catchup->at + catchup->window, catchup->until);
    struct sx_acct_jobs jobs = {0};
    int rc = sx_sacct_ended(&jobs, catchup->at, end, opts, err), added = 0;

    sx_acct_jobs_sort_by_end(&jobs);
    for (int i = 0; rc >= 0 && i < jobs.count && !daemon->stopping; i += STEP_JOBS) {
        rc = add_missed(daemon, &jobs.items[i], SX_MIN(jobs.count - i, STEP_JOBS), err);
        added += SX_MAX(rc, 0);
    }
    if (added > 0)
        sx_log("caught up on %d jobs from accounting", added);
    catchup->at = rc < 0 || daemon->stopping ? catchup->at : end;
    catchup->window *= rc < 0 || jobs.count > WINDOW_JOBS ? 0.5
                       : jobs.count < WINDOW_JOBS / 4     ? 2
                                                          : 1;
    catchup->window = fmin(fmax(catchup->window, SHORTEST_WINDOW), LONGEST_WINDOW);
    sx_acct_jobs_clear(&jobs);
    return rc < 0 ? -1 : 0;
}

/* A sweep waits for word from slurmctld, which tells the nodes' types and shows that it can pass on
 * to slurmdbd what it has held back. Sweeps come often after a start or a silence, then seldom. */
static int begin_sweep(struct sx_acct_recover *catchup, struct sx_daemon *daemon,
                       struct sx_error *err)
{
    double now = sx_clock_wall(), mark = 0;

    if (sx_store_each(daemon->store, (struct sx_query){"SELECT mark FROM catchup"}, mark_field,
                      &mark, NULL, NULL, err) < 0)
        return -1;
    if (daemon->reports_may_be_lost || mark < catchup->mark) {
        daemon->reports_may_be_lost = false;
        catchup->gap = 0;
        catchup->due = fmin(catchup->due, now + FIRST_GAP);
    }
    if (mark < catchup->mark)
        catchup->candidate = 0;
    catchup->mark = mark;
    if (now < catchup->due || daemon->last_contact <= catchup->began ||
        (daemon->engine->snapshot.node_count == 0 && now < daemon->listening_since + 2 * FIRST_GAP))
        return 0;
    catchup->began = now;
    catchup->until = now - LAG;
    catchup->at = fmax(mark, sx_purge_cutoff(daemon));
    catchup->at = catchup->at < catchup->until ? catchup->at : 0;
    catchup->window = FIRST_WINDOW;
    return 0;
}

/* Records reach slurmdbd late after it was down. So the mark moves only to where a sweep ended a
 * good while ago, and that later sweeps have covered again. */
static int end_sweep(struct sx_acct_recover *catchup, struct sx_daemon *daemon,
                     struct sx_error *err)
{
    double mark = 0;

    catchup->at = 0;
    catchup->gap = fmin(fmax(2 * catchup->gap, FIRST_GAP), LONGEST_GAP);
    catchup->due = sx_clock_wall() + catchup->gap;
    if (catchup->candidate > 0) {
        if (++catchup->confirmations < CONFIRMATIONS ||
            catchup->began < catchup->candidate + CONFIRMATION_TIME)
            return 0;
        /* The mark may have been rewound during the sweep. */
        if (sx_store_each(daemon->store, (struct sx_query){"SELECT mark FROM catchup"}, mark_field,
                          &mark, NULL, NULL, err) < 0 ||
            (mark >= catchup->mark && set_mark(daemon, catchup->candidate, err) < 0))
            return -1;
    }
    catchup->candidate = catchup->until;
    catchup->confirmations = 0;
    return 0;
}

int sx_acct_recover_step(struct sx_acct_recover *catchup, struct sx_daemon *daemon,
                         const struct sx_acct_read_opts *opts, struct sx_error *err)
{
    int rc = 0;

    if (catchup->at == 0) {
        sx_daemon_lock(daemon);
        rc = begin_sweep(catchup, daemon, err);
        pthread_mutex_unlock(&daemon->lock);
    }
    if (rc < 0 || catchup->at == 0)
        return rc;
    if (read_window(catchup, daemon, opts, err) < 0)
        return -1;
    if (catchup->at >= catchup->until) {
        sx_daemon_lock(daemon);
        rc = end_sweep(catchup, daemon, err);
        pthread_mutex_unlock(&daemon->lock);
    }
    return rc < 0 ? -1 : 1;
}
