#ifndef SEXTANT_COMMON_MESSAGES_H
#define SEXTANT_COMMON_MESSAGES_H

#include <stdint.h>

#include "common/names.h"
#include "common/record.h"

/* What slurmctld's plugins and the daemon tell each other; doc/trust.md has the framing.
 * A job's id is the one that users see: for an array's task, the array's. Its task is the index,
 * or -1 for a plain job. Times are seconds since the epoch. */

/* What the job_submit plugin learned of a job. All zero for a job that it did not mark. */
struct sx_job_key {
    int64_t kind, name_hash, exact_hash; /* see struct sx_kind */
    int64_t inputs;                      /* the key of its inputs' sizes, or 0 */
    int first;                           /* its array's first index */
    int hint;                            /* --sextant-runtime in seconds, or 0 */
};

struct sx_node {
    const char *name;
    const char *type_id;    /* equal for nodes of the same features, partitions and size */
    const char *slurm_type; /* the daemon's own: the type as it was sent, before any refinement */
    bool unavailable;       /* it is down or drained */
    int cpus, threads, gpus;
    int64_t memory, weight;
    double billing;        /* of the whole node, by its partition's TRESBillingWeights; or NaN */
    int64_t available_at;  /* when a reservation that keeps jobs off it should end */
    int64_t reserved_at;   /* when its next reservation begins, or 0 */
    int64_t power_down_at; /* when it will be powered down if it stays idle, or 0 */
};

enum sx_job_state {
    SX_JOB_RUNNING,
    SX_JOB_READY,     /* Slurm would start it if there were room */
    SX_JOB_WAITING,   /* for its dependencies, its begin time or its array's throttle */
    SX_JOB_HELD,      /* until somebody acts */
    SX_JOB_DEP_NEVER, /* a dependency can never be met */
};

/* The characters of a row of access, one for each host. */
enum {
    SX_ELIGIBLE_NOW = 'y',
    SX_ELIGIBLE_LATER = 'r',
    SX_ELIGIBLE_POWERED_DOWN = 'z', /* powered down: only Slurm may decide to wake it */
    SX_ELIGIBLE_NEVER = '-'
};

/* The expected start of a job for which backfill keeps no node, as it cannot start for a long time.
 */
#define SX_EXPECTED_NEVER ((int64_t)1 << 40)

/* One of slurmctld's job records. A job that runs on several hosts has one for each. */
struct sx_job {
    int64_t id, uid;
    int task;
    const char *tasks; /* of an array's record of many tasks, as in "0-5,9"; otherwise empty */
    const char *name;
    struct sx_job_key key;
    int state;           /* an enum sx_job_state */
    bool manageable;     /* the plugin can choose its node and its turn */
    bool in_pipeline;    /* it was submitted as an array, or with a dependency */
    bool secondary_node; /* a running job's second or later host */
    bool exclusive;
    bool suspended; /* it runs, but has given back its CPUs */
    int cpus, gpus; /* on one host */
    int64_t memory;
    int64_t priority;   /* with its partition's tier, so that it sorts as Slurm's queue does */
    int64_t precedence; /* what people have done to that: it differs if they want another order */
    int64_t limit;      /* its time limit in seconds, or 0 */
    int64_t submitted;
    int64_t start; /* when it started, or the earliest that it may */
    int node;      /* if it runs */
    int node_mask; /* if it is pending, its row of sx_snapshot.access; -1 if that is unknown */
    int throttle;  /* the N of its array's %N, or 0 */
    bool limited;  /* its QOS or its association has a limit that it counts against */
    int headroom;  /* if so, how many more such tasks may run now */
    int64_t
        expected_start; /* the start that backfill has in view for it, or 0 if that is unknown */
    const char *sched_nodes; /* the hosts that backfill keeps for it from then on, as in "0-5,9" */
    /* Dependencies that are not yet met, separated by spaces: a letter, a job's id, and perhaps
     * _TASK. The letter is e (its end; a wait for its start counts as one too), c (the end of its
     * task of the same index), f (its failure), or ? (anything else). */
    const char *dependency;
    int64_t pipeline_id; /* the daemon's own: the pipeline that it has been seen in, or 0 */
};

/* What the plugins have cost slurmctld since it started, in seconds. */
struct sx_lock_stats {
    double longest_hold, held; /* of its job lock */
    double longest_work;       /* the CPU time of the hold that took most */
    double running;
};

/* The cluster at one moment. */
struct sx_snapshot {
    double now;
    struct sx_node *nodes;
    struct sx_job *jobs;
    int node_count, job_count;
    struct sx_strtab node_masks;
    struct sx_strtab strings; /* what the text points into, unless it was read from JSON */
    json_object *source;
    int64_t *omitted; /* users with so many arrays and dependent jobs that those are left out */
    int omitted_count;
    bool partial;       /* some pending jobs are left out */
    bool throttled;     /* the next snapshot may not come as soon as a job ends */
    bool acting;        /* the plugin may be holding or pinning jobs */
    bool private_nodes; /* PrivateData hides the nodes or the partitions from users */
    int start_delay;    /* seconds that a task may wait for backfill, though its host has room */
    int overrun;        /* seconds for which a job may keep its nodes beyond its time limit */
    struct sx_lock_stats lock_stats;
};

enum sx_placement_action {
    SX_PLACEMENT_START, /* start it on the host */
    SX_PLACEMENT_QUEUE, /* let it queue for the host, so that it keeps its place and its reservation
                         */
    SX_PLACEMENT_STANDBY, /* start it if a host of that host's type frees up before the next plan */
    SX_PLACEMENT_STANDBY_EARLY, /* the same, for a task that is about to be ready and takes no
                                   other's turn */
};

enum {
    SX_MAX_STANDBYS_PER_TYPE = 4
};

struct sx_placement {
    int64_t id;
    int task, node;
    int action;  /* an enum sx_placement_action */
    int seconds; /* that it should run for */
};

/* A job whose tasks wait for orders. Jobs with no such entry are left to Slurm. */
struct sx_managed_job {
    int64_t id, pipeline;
    bool unheld; /* no host has room for it: its tasks queue as usual until something ends */
    bool
        standby_overflow; /* more of its tasks would gain from a freed host than there are offers */
    bool waits;    /* a task waits for a better host, beside room that no other job must get */
    bool in_order; /* no task may start before one that has been told to */
    int64_t start; /* when the plan starts its next task that is not to start now, or 0 */
};

/* The daemon's answer to a snapshot. */
struct sx_placements {
    struct sx_managed_job *jobs;
    struct sx_placement *items;
    int job_count, count;
    bool observe_only; /* in shadow mode, or paused: no job is to be touched */
    double cost;       /* the daemon's CPU time for this answer, but for the planner's search */
};

/* A job or task that has ended. */
struct sx_job_end {
    int64_t id, uid;
    int task;
    const char *name;
    struct sx_job_key key;
    const char *node, *type; /* of its first host */
    int nodes, cpus;
    const char *state; /* as sacct words it */
    double start, end;
    double seconds; /* without time spent suspended */
};

extern const struct sx_field sx_job_end_fields[];

/* The readers return 0, or -1 (ENOMEM, or EINVAL for a number that is out of range).
 * Clear the result in either case. A snapshot that was read keeps a reference to the object. */
void sx_snapshot_write(const struct sx_snapshot *snapshot, json_object *object);
int sx_snapshot_read(struct sx_snapshot *snapshot, json_object *object);
void sx_snapshot_clear(struct sx_snapshot *snapshot);

/* Whether the user's pending arrays and dependent jobs are left out. */
bool sx_snapshot_omits(const struct sx_snapshot *snapshot, int64_t uid);

void sx_placements_write(const struct sx_placements *orders, json_object *object);
int sx_placements_read(struct sx_placements *orders, const json_object *object, int host_count);
void sx_placements_clear(struct sx_placements *orders);

#endif
