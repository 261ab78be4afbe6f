#ifndef SEXTANT_PIPELINE_STEP_GRAPH_H
#define SEXTANT_PIPELINE_STEP_GRAPH_H

#include "job/run.h"
#include "job/snapshot.h"

/* Which steps of a workflow follow which, as an earlier run shows it. A step is a rule or process:
 * the run's jobs of one kind. Workflow engines give no dependencies, but submit a job when those
 * before it have ended, so the times tell. */

enum {
    SX_MAX_WORKFLOW_STEPS = 128
};

enum sx_step_link {
    SX_LINK_NONE,
    SX_LINK_EACH, /* each of its jobs follows its share of the parent's */
    SX_LINK_ALL,  /* each follows all of them */
};

struct sx_graph_step {
    struct sx_job job; /* what one of its jobs would look like; its id is 0, and it has no text */
    char name[256];
    unsigned char links[SX_MAX_WORKFLOW_STEPS]; /* by earlier step, an enum sx_step_link */
    int past_count;                             /* of its jobs in the earlier run */
    bool throttled; /* some of those were submitted only after others had ended */
    double lag_s;   /* from its parents' ends to its submission */

    int submitted; /* in the present run; the caller counts them */
    int expected;  /* more to come; see sx_step_graph_expect() */
};

/* Starts zeroed. */
struct sx_step_graph {
    struct sx_graph_step *steps; /* parents first */
    int count;
    struct sx_past_job *past; /* private */
    int past_count;
};

/* Takes the earlier run's completed jobs, in the order of their submission. Steps beyond the limit
 * are left out. Both return 0, or -1 (ENOMEM). */
int sx_step_graph_add(struct sx_step_graph *graph, const struct sx_run *run);
int sx_step_graph_link(struct sx_step_graph *graph);

/* NULL if no step is of this kind. */
struct sx_graph_step *sx_step_graph_find(const struct sx_step_graph *graph, int64_t kind);

/* Works out how many more jobs each step will have, and returns their sum. */
int sx_step_graph_expect(struct sx_step_graph *graph);

void sx_step_graph_clear(struct sx_step_graph *graph);

#endif
