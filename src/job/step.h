#ifndef SEXTANT_JOB_STEP_H
#define SEXTANT_JOB_STEP_H

#include <stdbool.h>
#include <stdint.h>

/* Recognises the jobs that workflow engines submit, from a submission or from accounting. */

enum sx_workflow_engine {
    SX_WORKFLOW_NONE,
    SX_WORKFLOW_SNAKEMAKE,
    SX_WORKFLOW_NEXTFLOW,
    SX_WORKFLOW_CROMWELL,
    SX_WORKFLOW_TOIL,
};

/* All zero for a job that no engine submitted. */
struct sx_workflow_step {
    enum sx_workflow_engine engine;
    char name[256];     /* of the rule, process or task */
    const char *prefix; /* the static text that the engine puts before it, such as "nf-" */
    int64_t workflow;   /* a hash of where the workflow lies, digits aside; or 0 */
    int64_t run;        /* a hash of the run's id, or else of its folder; or 0 */
    bool run_has_id;
};

/* Any text may be NULL. For the script, accounting's SubmitLine will do. folder is the job's
 * working one. */
struct sx_workflow_step sx_workflow_step_of(const char *name, const char *comment,
                                            const char *script, const char *folder);

#endif
