#ifndef SEXTANT_SIM_CONTROLLER_H
#define SEXTANT_SIM_CONTROLLER_H

#include <math.h>

#include "common/array.h"
#include "sim/sim.h"

/* The state of the simulated slurmctld, for this folder's files. A call that runs out of memory
 * sets sx_sim.failed, which ends the run. */

enum sx_sim_state {
    SX_SIM_UNUSED, /* not yet submitted, or still part of its array's record */
    SX_SIM_PENDING,
    SX_SIM_RUNNING,
    SX_SIM_COMPLETING,
    SX_SIM_DONE,
};

/* A job record. As in Slurm, an array's pending tasks share one until they are split off it. */
struct sx_sim_record {
    const struct sx_sim_job *job;
    struct sx_sim_progress *progress;
    int task; /* -1 for the shared record */
    enum sx_sim_state state;
    double priority, begin;
    int64_t lease; /* the sched plugin holds it until then, by the wall clock; or 0 */
    bool preempted;
    int required_node; /* or -1 */
    int *nodes;        /* that it has; or while it is pending, that backfill has reserved */
    double expected;   /* the start of that reservation; INFINITY for none, NaN if not tested */
    double due;        /* the end of its run, or of its cleanup */
    double deadline;   /* when its time limit runs out */
    int heap_index;
    int start_number; /* under EASY, it orders those that are due together; otherwise 0 */
    bool released;    /* it has given back its nodes ahead of its end */
    struct sx_sim_result result;
};

/* How far a job has got. */
struct sx_sim_progress {
    struct sx_sim_record *tasks;  /* by task */
    struct sx_sim_record *shared; /* NULL for a plain job */
    int *nodes;                   /* what its records point into, while it has any */
    int first_unsplit, unsplit;   /* the tasks in the shared record */
    int pending, running; /* tasks with records of their own; completing counts as running */
    int unfinished;       /* tasks that have not ended well */
    int64_t first_lease;
    int dependencies_met; /* so many of the first ones, for all its tasks */
};

struct sx_sim_resources {
    int cpus, gpus;
    double memory;
};

struct sx_sim_reservation {
    double start, end;
    bool maintenance; /* or else backfill's, for the length of its cycle */
};

struct sx_sim_node_state {
    struct sx_sim_resources free;
    struct sx_sim_record **running;          /* by deadline */
    struct sx_sim_reservation *reservations; /* by start */
    int running_count, reservation_count;
    bool blocked; /* the main scheduler keeps it for a job that cannot start */
    struct sx_sim_resources
        spare; /* under EASY, what a job may keep beyond the reservation's start */
};

struct sx_sim_user_state {
    int running, cpus;
    double usage, updated, fairshare;
};

struct sx_sim {
    struct sx_sim_input input;
    double now;
    struct sx_sim_progress *progress; /* by job */
    struct sx_sim_record *records;
    struct sx_sim_node_state *nodes;
    struct sx_sim_user_state *users;
    int *by_weight;   /* the nodes */
    int *selected;    /* the result of sx_sim_select() */
    double *earliest; /* scratch, twice the number of nodes */
    int started;      /* tasks */
    int submitted;    /* jobs */

    struct sx_sim_record **queue;   /* see sx_sim_queue_update() */
    struct sx_sim_record **running; /* a heap by due time; completing ones too */
    int queue_count, running_count;

    struct sx_sim_timers {
        double tick_phase, sched_phase, backfill_phase;
        double last_sched, last_full_sched, last_backfill, next_priorities;
        double next_begin;                /* of a job, or the end of maintenance */
        bool requested;                   /* the main scheduler is to run after batch_sched_delay */
        bool immediate;                   /* or at once */
        bool sched_stale, backfill_stale; /* something has changed since the last full cycle */
    } timers;
    struct sx_sim_plugin *plugin; /* or NULL */
    int pipeline_records;         /* in the queue at its last update */
    double first_change;          /* since the plugin's last cycle, or INFINITY */
    bool failed;
};

static inline int sx_sim_node_count(const struct sx_sim_job *job)
{
    return job->cpus > 0 ? SX_MAX(job->nodes, 1) : 0;
}

static inline bool sx_sim_in_pipeline(const struct sx_sim_job *job)
{
    return job->array_size > 0 || job->dependency_count > 0;
}

/* As Slurm does, this takes a year for no limit. */
static inline double sx_sim_limit(const struct sx_sim_job *job)
{
    return job->limit_s > 0 ? job->limit_s : 365 * 86400.0;
}

static inline bool sx_sim_in_mask(const bool *mask, int node)
{
    return !mask || mask[node];
}

static inline bool sx_sim_resources_cover(struct sx_sim_resources have,
                                          struct sx_sim_resources need)
{
    return have.cpus >= need.cpus && have.gpus >= need.gpus && have.memory >= need.memory;
}

static inline struct sx_sim_resources sx_sim_resources_add(struct sx_sim_resources to,
                                                           struct sx_sim_resources more, int sign)
{
    return (struct sx_sim_resources){.cpus = to.cpus + sign * more.cpus,
                                     .gpus = to.gpus + sign * more.gpus,
                                     .memory = to.memory + sign * more.memory};
}

/* Rounds a time down to bf_resolution. */
static inline double sx_sim_bf_round(const struct sx_sim *sim, double time)
{
    double resolution = sim->input.config.bf_resolution_s;

    return resolution > 0 ? floor(time / resolution) * resolution : time;
}

/* Makes the schedulers and the plugin run at their next intervals. */
static inline void sx_sim_changed(struct sx_sim *sim)
{
    sim->timers.sched_stale = sim->timers.backfill_stale = true;
    sim->first_change = fmin(sim->first_change, sim->now);
}

/* Appends to an array of pointers. False if there is no memory. */
static inline bool sx_sim_push(struct sx_sim *sim, struct sx_sim_record ***list, int *count,
                               struct sx_sim_record *record)
{
    if (!sx_array_push(list, count, sizeof(void *))) {
        sim->failed = true;
        return false;
    }
    (*list)[*count - 1] = record;
    return true;
}

#endif
