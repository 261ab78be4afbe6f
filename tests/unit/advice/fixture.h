#ifndef SEXTANT_TEST_ADVICE_FIXTURE_H
#define SEXTANT_TEST_ADVICE_FIXTURE_H

#include "advice/evidence.h"
#include "advice/message.h"
#include "advice/suggestion.h"
#include "test.h"

#define MIB SX_MEBIBYTE

enum {
    FAST,
    SLOW,
    TYPES
};

/* A job, its history, and what it is told. */
struct advised_job {
    struct sx_node_group groups[TYPES];
    struct sx_job_request request;
    enum sx_aim aim;
    struct sx_past_run runs[64];
    int count;
    struct sx_type_estimate estimates[TYPES];
    struct sx_kind_profile profile;
    struct sx_ranking ranking;
    struct sx_suggestion suggestion;
    char message[SX_MAX_ADVICE_TEXT];
};

extern struct advised_job job;

/* One fast node and two slow ones are idle. The job takes 40 s on fast and 160 s on slow, and
 * 60 MiB. It asks for generous limits, and has completed so many times. */
void begin(int completed);

/* The runs are added oldest first. */
struct sx_run *add_run(int64_t id, int task, enum sx_state state, double seconds);

/* Makes the profile from the runs. */
void summarize(int64_t exact_hash);

/* Ranks the groups by the profile as it is, or as the runs give it. Both return the options. */
const char *rank(void);
const char *ask(void);

#endif
