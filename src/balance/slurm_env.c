#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/hash.h"
#include "common/spawn.h"
#include "common/units.h"
#include "balance/run.h"

#define SQUEUE_INTERVAL_S                                                                          \
    120.0 /* seconds; a limit can be changed, and stands still in a suspension */

/* Slurm's special steps have numbers beyond these, and so count as none. */
static int variable(const char *name, int absent)
{
    const char *text = getenv(name);
    double value = text ? sx_units_parse_number(text) : NAN;

    return value >= 0 && value <= INT32_MAX ? (int)value : absent;
}

/* A task's place in its array, or -1 if the indexes are not evenly spaced. */
static int rank_in_array(int task, int count)
{
    int first = variable("SLURM_ARRAY_TASK_MIN", 0), step = variable("SLURM_ARRAY_TASK_STEP", 1),
        last = variable("SLURM_ARRAY_TASK_MAX", first);

    if (count == 1)
        return 0;
    return step > 0 && last - first == (int64_t)step * (count - 1) && task >= first && task <= last
               ? (task - first) / step
               : -1;
}

bool sx_balance_identify(struct sx_worker_id *worker_id)
{
    int step = variable("SLURM_STEP_ID", -1), task = variable("SLURM_ARRAY_TASK_ID", -1);
    int processes = step < 0 ? 1 : SX_MAX(variable("SLURM_STEP_NUM_TASKS", 1), 1),
        tasks = task < 0 ? 1 : SX_MAX(variable("SLURM_ARRAY_TASK_COUNT", 1), 1),
        rank = rank_in_array(task, tasks);

    worker_id->job = variable(task < 0 ? "SLURM_JOB_ID" : "SLURM_ARRAY_JOB_ID", 0);
    worker_id->task = task;
    worker_id->process = step < 0 ? 0 : variable("SLURM_PROCID", 0) % processes;
    worker_id->restarts = variable("SLURM_RESTART_COUNT", 0);
    worker_id->workers = (int)SX_MIN((int64_t)tasks * processes, INT32_MAX);
    worker_id->number = rank < 0 || worker_id->workers > SX_MAX_WORKERS
                            ? -1
                            : rank * processes + worker_id->process;
    worker_id->key = task >= 0 ? 0 : sx_hash_key(sx_hash_number(SX_HASH_START, step));
    /* A worker's own command is no task of the array. */
    return worker_id->job > 0 && (task >= 0 || processes > 1) && !getenv("SEXTANT_WORKER");
}

int sx_balance_default_jobs(void)
{
    cpu_set_t cpus;

    if (getenv("SEXTANT_WORKER") || variable("SLURM_STEP_ID", -1) >= 0)
        return 1;
    if (getenv("SLURM_CPUS_ON_NODE")) {
        int fitting =
            variable("SLURM_CPUS_ON_NODE", 1) / SX_MAX(variable("SLURM_CPUS_PER_TASK", 1), 1);

        return SX_MAX(SX_MIN(fitting, variable("SLURM_NTASKS", 1)), 1);
    }
    return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

/* The limit less the time used, of a job or a step. Infinite if it has none; NaN if unknown. */
static double ask_squeue(const char *selection)
{
    const char *const command[] = {"squeue", "--noheader", selection, "--format=%l %M", NULL};
    struct sx_child child;
    char text[128] = "", *rest = text;

    if (sx_child_start(&child, command, NULL) < 0)
        return NAN;

    bool answered = read(child.output, text, sizeof(text) - 1) > 0;

    close(child.output);
    sx_child_finish(&child, true, NULL);

    const char *limit = strsep(&rest, " "), *used = strsep(&rest, "\n");

    if (!answered || !used)
        return NAN;
    /* The time used is in whole seconds. */
    return !strcmp(limit, "UNLIMITED") ? INFINITY
                                       : sx_units_parse_time(limit) - sx_units_parse_time(used) - 1;
}

static double ask_slurm(void)
{
    int task = variable("SLURM_ARRAY_TASK_ID", -1), step = variable("SLURM_STEP_ID", -1),
        job = variable("SLURM_JOB_ID", 0);
    char selection[64];

    if (job == 0)
        return INFINITY;
    if (task < 0)
        snprintf(selection, sizeof(selection), "--jobs=%d", job);
    else
        snprintf(selection, sizeof(selection), "--jobs=%d_%d", variable("SLURM_ARRAY_JOB_ID", job),
                 task);

    double left = ask_squeue(selection);

    snprintf(selection, sizeof(selection), "--steps=%d.%d", job, step);
    return step < 0 || task >= 0 ? left : fmin(left, ask_squeue(selection));
}

double sx_balance_time_left(void)
{
    static double deadline = INFINITY, due;
    double now = sx_clock_steady();

    if (now >= due) {
        double left = ask_slurm();

        deadline = isnan(left) ? deadline : now + left;
        due = sx_clock_steady() + SQUEUE_INTERVAL_S;
    }
    return deadline - now;
}
