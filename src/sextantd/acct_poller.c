#include "sextantd/acct_poller.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "acct/sacct.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/spawn.h"
#include "sextantd/acct_recover.h"
#include "sextantd/job_scores.h"

enum {
    MOST_JOBS = 200,
    MOST_TASKS = 20000
};

/* Seconds. Usage reaches slurmdbd a moment after a job's end, and later if it was cancelled. */
#define SETTLING 2.0
#define PAUSE 1.0
#define LONGEST_PAUSE 30.0 /* while it fails */
#define PATIENCE 600.0     /* for a record that does not come */

struct sx_acct_poller {
    struct sx_daemon *daemon;
    struct sx_scorer scorer;
    pthread_t thread;
    struct sx_acct_recover catchup;
    struct sx_acct_read_opts opts;
    _Atomic pid_t child; /* the command that it waits for, or 0 */
    double well_since;   /* sacct has not failed since then */
};

struct due {
    int64_t id;
    int tasks;
    double end;
};

static const struct sx_field due_fields[] = {
    SX_FIELD(struct due, id), SX_FIELD(struct due, tasks), SX_FIELD(struct due, end), {0}};

struct batch {
    const struct sx_daemon *daemon;
    struct due jobs[MOST_JOBS];
    int count, tasks;
    char ids[MOST_JOBS * 12];
    size_t length;
};

/* An array waits for its last task, as its tasks are judged together. */
static int consider(void *row, void *context)
{
    const struct due *due = row;
    struct batch *batch = context;
    const struct sx_pipelines *all = &batch->daemon->engine->pipelines;
    int stage = sx_pipelines_stage(all, due->id);

    for (int j = 0; stage >= 0 && j < all->stages[stage].job_count; j++)
        if (all->stages[stage].jobs[j]->state != SX_JOB_DEP_NEVER)
            return 0;
    if (batch->count == MOST_JOBS || batch->tasks > MOST_TASKS ||
        due->end > sx_clock_wall() - SETTLING)
        return 0;
    batch->length += snprintf(batch->ids + batch->length, sizeof(batch->ids) - batch->length,
                              "%s%u", batch->count ? "," : "", (uint32_t)due->id);
    batch->jobs[batch->count++] = *due;
    batch->tasks += due->tasks;
    return 0;
}

/* Only this reaches a job's record once it has ended. */
static void write_comment(struct sx_acct_poller *keeper, const struct sx_acct_job *job,
                          double score)
{
    char where[48], set[64], rest[256];
    const char *command[] = {"sacctmgr", "--immediate", "modify", "job", "where",
                             where,      "set",         set,      NULL};
    struct sx_child child;
    struct sx_error err;

    snprintf(where, sizeof(where), "jobid=%.0f", job->raw_id);
    snprintf(set, sizeof(set), "AdminComment=sextant:score=%.2f", score);
    if (sx_child_start(&child, command, &err) == 0) {
        keeper->child = child.pid;
        while (read(child.output, rest, sizeof(rest)) > 0)
            ;
        keeper->child = 0;
        close(child.output);
        if (sx_child_finish(&child, false, &err) == 0)
            return;
    }
    sx_log("cannot write job %s's AdminComment (is the daemon's user a Slurm administrator?): %s",
           job->id, err.text);
}

static void write_comments(struct sx_acct_poller *keeper)
{
    const struct sx_acct_jobs *jobs = keeper->scorer.jobs;

    for (int i = 0; i < jobs->count && !keeper->daemon->stopping; i++) {
        const struct sx_acct_job *job = &jobs->items[i];
        struct sx_score score;

        sx_scorer_score(&keeper->scorer, i, &score);
        if (!job->comparison_only && !job->has_admin_comment && !isnan(score.total) &&
            !isnan(job->raw_id))
            write_comment(keeper, job, score.total);
    }
}

/* Called with the lock held. A job whose record never comes is given up in the end. */
static int record(struct sx_acct_poller *keeper, const struct batch *batch,
                  const struct sx_acct_jobs *jobs, struct sx_error *err)
{
    struct sx_store *store = keeper->daemon->store;

    if (sx_store_begin(store, err) < 0)
        return -1;

    int rc = sx_job_scores_record(keeper->daemon, &keeper->scorer, jobs, err);

    for (int i = 0; rc >= 0 && i < batch->count; i++)
        if (fmax(batch->jobs[i].end, keeper->well_since) < sx_clock_wall() - PATIENCE)
            rc = sx_store_run(store,
                              (struct sx_query){"UPDATE runs SET unscored = 0 WHERE id = :id",
                                                due_fields, &batch->jobs[i]},
                              err);
    return sx_store_end(store, rc, err);
}

/* Returns the number of jobs that it asked for, or -1. */
static int work(struct sx_acct_poller *keeper, struct sx_error *err)
{
    struct sx_daemon *daemon = keeper->daemon;
    struct sx_query query = {
        "SELECT id, count(*) AS tasks, max(end) AS end FROM runs WHERE unscored GROUP BY id "
        "LIMIT 2000"};
    struct sx_acct_jobs jobs = {0};
    struct batch batch = {daemon};
    struct due due;
    bool acts = false;

    sx_daemon_lock(daemon);

    int rc = sx_store_each(daemon->store, query, due_fields, &due, consider, &batch, err);

    pthread_mutex_unlock(&daemon->lock);
    if (rc < 0 || batch.count == 0)
        return rc < 0 ? -1 : 0;
    rc = sx_sacct_run(&jobs, (const char *[]){"--allusers", "-j", batch.ids, NULL}, &keeper->opts,
                      err);
    if (rc == 0) {
        sx_daemon_lock(daemon);
        rc = record(keeper, &batch, &jobs, err);
        acts = sx_daemon_acts(daemon);
        pthread_mutex_unlock(&daemon->lock);
    }
    if (rc == 0 && acts && daemon->config.admin_comment)
        write_comments(keeper);
    sx_acct_jobs_clear(&jobs);
    return rc < 0 ? -1 : batch.count;
}

/* Returns the seconds to pause for, of which slurmdbd gets most to itself. */
static double take_turn(struct sx_acct_poller *keeper, double last_pause)
{
    struct sx_daemon *daemon = keeper->daemon;
    struct sx_error err;
    double began = sx_clock_steady();
    int swept = sx_acct_recover_step(&keeper->catchup, daemon, &keeper->opts, &err);
    int asked = daemon->stopping ? 0 : work(keeper, &err);
    bool failed = swept < 0 || asked < 0;

    if (failed && !daemon->stopping)
        sx_log("cannot score jobs, or catch up on them, for now: %s", err.text);
    if (failed)
        keeper->well_since = sx_clock_wall();
    if (swept != 0 || asked != 0) {
        sx_daemon_lock(daemon);
        daemon->accounting_fault = failed ? err : (struct sx_error){{0}};
        pthread_mutex_unlock(&daemon->lock);
    }
    if (failed)
        return fmin(PAUSE + 1.5 * last_pause, LONGEST_PAUSE);
    return (keeper->catchup.at > 0 ? 0 : PAUSE) + 4 * (sx_clock_steady() - began);
}

static void *run(void *context)
{
    struct sx_acct_poller *keeper = context;

    keeper->well_since = sx_clock_wall();
    for (double next = 0, pause = 0; !keeper->daemon->stopping; usleep(100000)) {
        if (sx_clock_steady() >= next) {
            pause = take_turn(keeper, pause);
            next = sx_clock_steady() + fmin(pause, LONGEST_PAUSE);
        }
    }
    return NULL;
}

struct sx_acct_poller *sx_acct_poller_start(struct sx_daemon *daemon, struct sx_error *err)
{
    struct sx_acct_poller *keeper = calloc(1, sizeof(*keeper));

    if (!keeper) {
        (void)sx_fail_memory(err);
        return NULL;
    }
    keeper->daemon = daemon;
    keeper->opts = (struct sx_acct_read_opts){.lenient = true, .child = &keeper->child};
    if (sx_scorer_init(&keeper->scorer, daemon->config.model, err) == 0) {
        if ((errno = pthread_create(&keeper->thread, NULL, run, keeper)) == 0)
            return keeper;
        sx_error_set(err, errno, "cannot start a thread");
    }
    free(keeper);
    return NULL;
}

void sx_acct_poller_stop(struct sx_acct_poller *keeper)
{
    if (!keeper)
        return;
    /* sacct waits for a quarter of an hour on a slurmdbd that hangs. */
    while (pthread_tryjoin_np(keeper->thread, NULL) == EBUSY) {
        pid_t child = keeper->child;

        if (child > 0)
            kill(child, SIGKILL);
        usleep(20000);
    }
    sx_scorer_clear(&keeper->scorer);
    free(keeper);
}
