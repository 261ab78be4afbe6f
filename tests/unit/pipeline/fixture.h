#ifndef SEXTANT_TEST_PIPELINE_FIXTURE_H
#define SEXTANT_TEST_PIPELINE_FIXTURE_H

#include "test.h"

#include "pipeline/dispatch.h"

/* One scheduling cycle, in which jobs of kind 1 take 100 s on a fast node and 400 s on a slow one.
 * By default it is 1000 s after the epoch, with one node of each type and two CPUs on each. */
extern struct cycle_fixture {
    struct sx_snapshot snapshot;
    struct sx_pipelines all;
    struct sx_predictor predictor;
    struct sx_cluster cluster;
    struct sx_pipeline_problem input;
    struct sx_timed_schedule timed;
    struct sx_placements placements;
    struct sx_idle_waits last_waits, waits;
    struct sx_step_graph *graph; /* of the first pipeline, or NULL */

    struct sx_node nodes[4];
    struct sx_job jobs[300];
} cycle;

enum {
    FAST,
    SLOW
};

/* Node masks. */
enum {
    ANY_NODE,
    FAST_RESERVED,
    FAST_POWERED_DOWN,
    FAST_ONLY,
    MASKS
};

/* Members of a job. A manageable job's priority is 5 unless it is given. */
#define KNOWN .key.kind = 1, .key.exact_hash = 1
#define TASK .manageable = true, .in_pipeline = true, .cpus = 1, KNOWN
#define READY .state = SX_JOB_READY, TASK
#define WAITING .state = SX_JOB_WAITING, TASK
#define ARRAY(indexes) .task = -1, .tasks = (indexes)
#define OTHER(number) .id = (number), .uid = 7, .task = -1
#define FOUR_TASKS .id = 1, ARRAY("0-3"), .limit = 600, READY

#define JOB(...) add_job((struct sx_job){__VA_ARGS__})
void add_job(struct sx_job job);

/* Finds the pipelines, and sets up the cluster. */
void load_cluster(void);

/* Does that, and then plans and dispatches the first pipeline. */
void plan_first(void);

/* Forgets the jobs and the plan, and keeps the nodes and the idle waits. */
void next_cycle(void);

int count_placements(enum sx_placement_action action, int node);
#define STARTS(node) count_placements(SX_PLACEMENT_START, node)

int set_up_cycle(void **state);
int tear_down_cycle(void **state);
#define CYCLE_TEST(name) TEST_WITH(name, set_up_cycle, tear_down_cycle)

#endif
