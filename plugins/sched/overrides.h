#ifndef SEXTANT_SCHED_OVERRIDES_H
#define SEXTANT_SCHED_OVERRIDES_H

#include "common/hashtab.h"
#include "plugins/common/compat.h"

/* The only two things that Sextant does to a job, and how they are undone.
 *
 * A lease holds a job by a begin time a few seconds ahead. Unless it is renewed it runs out, so
 * no fault can hold a job for long. A pin ties a job to one node. Slurm does not save pins.
 *
 * All calls need slurmctld's job write lock, and only those that say so walk a Slurm list. */

enum {
    SX_LEASE_SECONDS = 5,
    SX_FIRST_LEASE_SECONDS = 3
};

struct sx_job_override {
    UT_hash_handle hh;
    uint32_t job_id;
    time_t own_begin, lease; /* lease is the last one, which a split task may have copied */
    time_t shown;            /* the start that squeue shows while it is leased, or 0 */
    time_t accrued;          /* the start of its age, when it was leased */
    bool leased, pinned, excluding;
    uint32_t priority; /* when it was pinned */

    /* For the ledger's users. */
    long pass;     /* the last one in which it was needed */
    long arrived;  /* the first survey that can hold it, if it came with a lease; or 0 */
    long modified; /* the last survey before its user changed it, or 0 */
    const struct sx_course_order *order; /* good only within a pass */
    bool ready, starting, was_held, visited;
    int64_t precedence; /* at the last pass */
    double ordered,
        clear;           /* when it was told to start, and since when nothing has been in the way */
    double tried;        /* when the plugin last tried to start it, or 0 */
    bool for_backfill;   /* only backfill can start it */
    double parent_ended; /* when a job of its user last ended, while it was not ready */
};

/* The job's entry, or NULL. With create, NULL means that there is no memory. */
struct sx_job_override *sx_ledger_find(uint32_t job_id, bool create);

/* The first entry; hh.next leads to the others. */
struct sx_job_override *sx_ledger_first(void);

/* Finds the job's entry, or makes one if the job bears a lease that the ledger has not seen: the
 * job_submit plugin's, or a copy of its array's. Otherwise NULL. */
struct sx_job_override *sx_ledger_adopt(job_record_t *job, long survey);

/* Undoes the lease and the pin. */
void sx_ledger_lift(struct sx_job_override *entry, job_record_t *job);

/* Lets Slurm catch up with a lifted job, as a lease hides it from some bookkeeping: its
 * dependencies, its eligible time and its age. Returns whether it could start. Walks lists. */
bool sx_ledger_settle(job_record_t *job);

void sx_ledger_lease(struct sx_job_override *entry, job_record_t *job);

/* The job is one task, which may use the node. */
void sx_ledger_pin(struct sx_job_override *entry, job_record_t *job, int node);

/* Says in a held job's reason that it waits for the plan, and in its start time until when; Slurm
 * would show the lease's end. Its schedulers erase both. */
void sx_ledger_explain(const struct sx_job_override *entry, job_record_t *job);

/* Sets the job's SystemComment, unless something else has; NULL takes Sextant's away. */
void sx_ledger_comment(job_record_t *job, const char *comment);

/* Forgets the entries that were not needed in this pass. */
void sx_ledger_sweep(long pass);

#endif
