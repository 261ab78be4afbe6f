#ifndef SEXTANT_JOB_STATE_H
#define SEXTANT_JOB_STATE_H

/* A job's state in Slurm's accounting, and what follows from it. */
enum sx_state {
    SX_STATE_UNKNOWN,
    SX_STATE_COMPLETED,
    SX_STATE_CANCELLED,
    SX_STATE_FAILED,
    SX_STATE_TIMEOUT,
    SX_STATE_OUT_OF_MEMORY,
    SX_STATE_RUNNING,
    SX_STATE_PENDING,
    SX_STATE_SUSPENDED,
    SX_STATE_REQUEUED,
    SX_STATE_NODE_FAIL,
    SX_STATE_PREEMPTED,
    SX_STATE_BOOT_FAIL,
    SX_STATE_DEADLINE,
    SX_STATE_REVOKED,
    SX_STATE_SPECIAL_EXIT,
    SX_STATE_LAUNCH_FAILED,
    SX_STATE_RECONFIG_FAIL,
    SX_STATE_RESIZING,
    SX_STATE_COMPLETING,
    SX_STATE_CONFIGURING,
    SX_STATE_REQUEUE_HOLD,
    SX_STATE_REQUEUE_FED,
    SX_STATE_RESV_DEL_HOLD,
    SX_STATE_SIGNALING,
    SX_STATE_STAGE_OUT,
    SX_STATE_STOPPED,
};

/* The states, grouped as reports count them. */
enum sx_state_outcome {
    SX_OUTCOME_UNFINISHED,
    SX_OUTCOME_SUCCEEDED,
    SX_OUTCOME_FAILED,
    SX_OUTCOME_TIMED_OUT,
    SX_OUTCOME_OUT_OF_MEMORY,
    SX_OUTCOME_CANCELLED,
    SX_OUTCOME_INTERRUPTED, /* through no fault of its own, as by a node's failure; or unknown */
};

/* How a model may use a value that was measured of a run. */
enum sx_state_use {
    SX_USE_NONE,
    SX_USE_EXACT,
    SX_USE_CENSORED, /* the run was stopped at its limit, so the true value is higher */
};

/* Reads a state as sacct writes it, in any case: "TIMEOUT", "TO", "OUT_OF_ME+" or
 * "CANCELLED by 7". Anything else is SX_STATE_UNKNOWN. */
enum sx_state sx_state_parse(const char *text);

/* The full name, or "" for SX_STATE_UNKNOWN. */
const char *sx_state_name(enum sx_state state);

enum sx_state_outcome sx_state_outcome(enum sx_state state);

/* The one rule for which runs count: for the run time, and for the peak memory. */
enum sx_state_use sx_state_time_use(enum sx_state state);
enum sx_state_use sx_state_memory_use(enum sx_state state);

#endif
