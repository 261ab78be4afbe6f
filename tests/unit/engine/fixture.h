#ifndef SEXTANT_TEST_ENGINE_FIXTURE_H
#define SEXTANT_TEST_ENGINE_FIXTURE_H

#include "engine/engine.h"
#include "test.h"

/* An engine, and a cluster that a test fills in. */

enum {
    FIXTURE_MAX_NODES = 16,
    FIXTURE_MAX_JOBS = 128,
    FIXTURE_UID = 1000,
    FAST_NODE = 0,
    SLOW_NODE = 1,
};

#define FIXTURE_NOW 1e6

struct engine_fixture {
    struct sx_engine *engine;
    struct sx_node nodes[FIXTURE_MAX_NODES];
    struct sx_job jobs[FIXTURE_MAX_JOBS];
    struct sx_snapshot snapshot;
    struct sx_placements placements;
};

/* Begins with the nodes "f" and "s", of two CPUs and the types "fast" and "slow". Node mask 0
 * allows both. The caller destroys the result. */
struct engine_fixture *fixture_create(struct sx_engine_options options);
void fixture_destroy(struct engine_fixture *fixture);

/* A completed run of the fixture's user, on no node in particular. */
struct sx_run fixture_run(int64_t id, int64_t kind, const char *type, double seconds);

/* Observes runs of the kind that take so long on "fast", and four times as long on "slow". */
void fixture_train(struct engine_fixture *fixture, int64_t kind, double fast_s);

/* Adds a pending array of kind 1 and one CPU a task. It is ready if it has no dependency. */
struct sx_job *fixture_add_array(struct engine_fixture *fixture, int64_t id, const char *tasks,
                                 const char *dependency);

void fixture_cycle(struct engine_fixture *fixture);

#endif
