#include "job/state.h"

#include <stdbool.h>
#include <string.h>

#include "common/array.h"

static const struct {
    const char *name, *code;
    enum sx_state_outcome outcome;
} states[] = {
    [SX_STATE_UNKNOWN] = {"", "", SX_OUTCOME_INTERRUPTED},
    [SX_STATE_COMPLETED] = {"COMPLETED", "CD", SX_OUTCOME_SUCCEEDED},
    [SX_STATE_CANCELLED] = {"CANCELLED", "CA", SX_OUTCOME_CANCELLED},
    [SX_STATE_FAILED] = {"FAILED", "F", SX_OUTCOME_FAILED},
    [SX_STATE_TIMEOUT] = {"TIMEOUT", "TO", SX_OUTCOME_TIMED_OUT},
    [SX_STATE_OUT_OF_MEMORY] = {"OUT_OF_MEMORY", "OOM", SX_OUTCOME_OUT_OF_MEMORY},
    [SX_STATE_RUNNING] = {"RUNNING", "R", SX_OUTCOME_UNFINISHED},
    [SX_STATE_PENDING] = {"PENDING", "PD", SX_OUTCOME_UNFINISHED},
    [SX_STATE_SUSPENDED] = {"SUSPENDED", "S", SX_OUTCOME_UNFINISHED},
    [SX_STATE_REQUEUED] = {"REQUEUED", "RQ", SX_OUTCOME_INTERRUPTED},
    [SX_STATE_NODE_FAIL] = {"NODE_FAIL", "NF", SX_OUTCOME_INTERRUPTED},
    [SX_STATE_PREEMPTED] = {"PREEMPTED", "PR", SX_OUTCOME_INTERRUPTED},
    [SX_STATE_BOOT_FAIL] = {"BOOT_FAIL", "BF", SX_OUTCOME_INTERRUPTED},
    [SX_STATE_DEADLINE] = {"DEADLINE", "DL", SX_OUTCOME_TIMED_OUT},
    [SX_STATE_REVOKED] = {"REVOKED", "RV", SX_OUTCOME_INTERRUPTED},
    [SX_STATE_SPECIAL_EXIT] = {"SPECIAL_EXIT", "SE", SX_OUTCOME_FAILED},
    [SX_STATE_LAUNCH_FAILED] = {"LAUNCH_FAILED", "LF", SX_OUTCOME_INTERRUPTED},
    [SX_STATE_RECONFIG_FAIL] = {"RECONFIG_FAIL", "RF", SX_OUTCOME_INTERRUPTED},
    [SX_STATE_RESIZING] = {"RESIZING", "RS", SX_OUTCOME_UNFINISHED},
    [SX_STATE_COMPLETING] = {"COMPLETING", "CG", SX_OUTCOME_UNFINISHED},
    [SX_STATE_CONFIGURING] = {"CONFIGURING", "CF", SX_OUTCOME_UNFINISHED},
    [SX_STATE_REQUEUE_HOLD] = {"REQUEUE_HOLD", "RH", SX_OUTCOME_UNFINISHED},
    [SX_STATE_REQUEUE_FED] = {"REQUEUE_FED", "RF", SX_OUTCOME_UNFINISHED},
    [SX_STATE_RESV_DEL_HOLD] = {"RESV_DEL_HOLD", "RD", SX_OUTCOME_UNFINISHED},
    [SX_STATE_SIGNALING] = {"SIGNALING", "SI", SX_OUTCOME_UNFINISHED},
    [SX_STATE_STAGE_OUT] = {"STAGE_OUT", "SO", SX_OUTCOME_UNFINISHED},
    [SX_STATE_STOPPED] = {"STOPPED", "ST", SX_OUTCOME_UNFINISHED},
};

enum sx_state sx_state_parse(const char *text)
{
    size_t length = strcspn(text, " +");
    bool truncated = text[length] == '+';

    /* Only "by UID" may follow, and a narrow column may have truncated that too. */
    if (text[length] == ' ' && strncasecmp(text + length, " b", 2) != 0 && text[length + 1] != '+')
        return SX_STATE_UNKNOWN;
    for (int i = SX_STATE_COMPLETED; length > 0 && i < SX_COUNT(states); i++)
        if ((!strncasecmp(text, states[i].name, length) &&
             (truncated || !states[i].name[length])) ||
            !strcasecmp(text, states[i].code))
            return i;
    return SX_STATE_UNKNOWN;
}

const char *sx_state_name(enum sx_state state)
{
    return states[state].name;
}

enum sx_state_outcome sx_state_outcome(enum sx_state state)
{
    return states[state].outcome;
}

/* A job that failed or was cancelled says nothing of how long it would have taken. */
enum sx_state_use sx_state_time_use(enum sx_state state)
{
    if (state == SX_STATE_TIMEOUT)
        return SX_USE_CENSORED;
    return state == SX_STATE_COMPLETED ? SX_USE_EXACT : SX_USE_NONE;
}

enum sx_state_use sx_state_memory_use(enum sx_state state)
{
    if (state == SX_STATE_OUT_OF_MEMORY)
        return SX_USE_CENSORED;
    return sx_state_time_use(state) == SX_USE_NONE ? SX_USE_NONE : SX_USE_EXACT;
}
