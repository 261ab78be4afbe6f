#ifndef SEXTANT_SIM_H
#define SEXTANT_SIM_H

#include <stdbool.h>
#include <stdint.h>

#include "job/job_key.h"
#include "job/resources.h"

struct sx_engine;
struct sx_error;
struct sx_placement;

/* A discrete-event model of a Slurm cluster. Times are seconds from the start of the simulation.
 * Jobs, nodes and users are named by their places in the arrays of struct sx_sim_input. A node mask
 * has an element for each node, and NULL stands for all nodes. */

/* The start of a simulation, in seconds since the epoch, as an engine sees it. */
#define SX_SIM_EPOCH 1800000000

/* What slurm.conf says, under its names, and how long the nodes take to respond. */
struct sx_sim_config {
    double tick_s; /* slurmctld looks at its timers so often. With 0, it acts at once */
    double batch_sched_delay_s, sched_interval_s;
    int default_queue_depth;
    double bf_interval_s; /* negative turns backfill off; with 0 it runs at each change */
    double bf_resolution_s, bf_window_s;
    int bf_max_job_test, bf_max_job_array_resv;
    bool bf_easy; /* not Slurm's: only the first job that cannot start has a reservation */
    double priority_weight_age, priority_weight_fairshare; /* with both 0, the queue is FIFO */
    double priority_max_age_s;
    bool preemption; /* a job requeues those of a lower QOS */
    bool epilog;     /* its end runs the main scheduler at once, without batch_sched_delay */
    double launch_s, cleanup_s; /* a task holds its nodes for so long before and after it runs */
};

/* Slurm's defaults; the test clusters' settings, with which both schedulers run each second; and
 * Slurm's rules with no delay at all. */
struct sx_sim_config sx_sim_config_default(void);
struct sx_sim_config sx_sim_config_tuned(void);
struct sx_sim_config sx_sim_config_instant(void);

/* EASY backfilling, first come first served and with no delays, as Gaussier et al. (SC15) simulate
 * it. The order of simultaneous events moves a log's mean slowdown by over a tenth, so it is
 * theirs: time limits run out, then jobs are submitted, then they end in the order of their starts.
 * The queue is tried after each submission and each end. */
struct sx_sim_config sx_sim_config_easy(void);

struct sx_sim_node {
    const char *name, *type_id; /* only an engine needs them; see struct sx_node */
    int type;                   /* for the caller's own use */
    int cpus, gpus, weight;
    double memory; /* bytes */
};

struct sx_sim_user {
    int max_jobs; /* that may run at once, or 0 */
    double usage; /* CPU seconds so far, for fair share */
};

/* No task runs on these nodes from start to end. */
struct sx_sim_maintenance {
    double start, end;
    const bool *nodes;
};

/* afterok, or aftercorr. If the parent times out, the child never runs. */
struct sx_sim_dependency {
    int job; /* an earlier one */
    bool corresponding;
};

struct sx_sim_job {
    double submit;  /* never before the previous job's */
    double begin;   /* --begin, or 0 */
    double limit_s; /* or 0 */
    int user, qos;
    int array_size; /* 0 for a plain job, whose only task is number 0 */
    int throttle;   /* the N of %N, or 0 */
    int nodes;      /* 0 counts as 1 */
    int cpus, gpus; /* on each node. With no CPUs, it takes no node and goes first */
    double memory;
    bool exclusive;
    bool in_reservation; /* it may run during maintenance */
    const bool *partition, *constraint;
    const struct sx_sim_dependency *dependencies;
    int dependency_count;
    struct sx_job_key key; /* for an engine, to which the user's number is the uid */
};

/* The job's request, as its runs report it to an engine. */
static inline struct sx_resources sx_sim_request(const struct sx_sim_job *job)
{
    double nodes = fmax(job->nodes, 1);

    return (struct sx_resources){.nodes = nodes,
                                 .cpus = nodes * job->cpus,
                                 .gpus = job->gpus,
                                 .memory_bytes = job->memory,
                                 .time_limit_s = ceil(job->limit_s)};
}

enum sx_sim_event_type {
    SX_SIM_STARTED,
    SX_SIM_ENDED,
    SX_SIM_PREEMPTED,
    SX_SIM_PLACED, /* by the engine's answer to a snapshot */
};

struct sx_sim_event {
    enum sx_sim_event_type type;
    double time;
    int job, task;
    const int *nodes;                     /* as many as the job takes; good only during the call */
    const struct sx_placement *placement; /* or NULL */
};

struct sx_sim_input {
    struct sx_sim_config config;
    const struct sx_sim_node *nodes;
    const struct sx_sim_user *users; /* NULL for users with no limit and no usage */
    const struct sx_sim_maintenance *maintenance;
    const struct sx_sim_job *jobs;
    int node_count, user_count, maintenance_count, job_count;
    uint64_t seed; /* for the phases of Slurm's timers */

    /* With an engine, which should have no timers, Sextant manages the cluster by the sched
     * plugin's rules. Afterwards the engine may only be destroyed. NULL gives stock Slurm. */
    struct sx_engine *engine;
    /* To save time, cycles may be this far apart while tasks are held and nothing happens. With 0,
     * all of the plugin's cycles run while a pipeline has tasks pending. */
    double cycle_gap_s;

    /* Seconds that a task which has just started would run without a time limit. */
    double (*runtime)(void *context, const struct sx_sim_event *start);
    void (*trace)(void *context, const struct sx_sim_event *event); /* or NULL */
    void *context;
};

/* What became of a task, in its last run. Times are NaN until they have come. */
struct sx_sim_result {
    double eligible, start, end;
    int node; /* its first, or -1 */
    bool timed_out;
};

struct sx_sim;

/* The arrays of the input must outlast the result, which the caller owns. NULL on failure: ENOMEM,
 * or EINVAL for jobs that are out of order or name an unknown user. */
struct sx_sim *sx_sim_create(const struct sx_sim_input *input, struct sx_error *err);

/* Accepts NULL. */
void sx_sim_destroy(struct sx_sim *sim);

/* Runs until nothing more can happen. Returns 0, or -1 (ENOMEM). */
int sx_sim_run(struct sx_sim *sim, struct sx_error *err);

/* Creates and runs. */
struct sx_sim *sx_sim_play(const struct sx_sim_input *input, struct sx_error *err);

/* The callbacks may ask too, say for the node of a parent whose data must be fetched. */
struct sx_sim_result sx_sim_result(const struct sx_sim *sim, int job, int task);

#endif
