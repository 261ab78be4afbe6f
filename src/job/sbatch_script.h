#ifndef SEXTANT_JOB_SBATCH_SCRIPT_H
#define SEXTANT_JOB_SBATCH_SCRIPT_H

#include "common/error.h"
#include "job/kind.h"
#include "job/request.h"
#include "job/sbatch_directives.h"

/* A command line of sbatch that has no options. */
struct sx_sbatch_call {
    const char *path, *text; /* of the script */
    char *const *arguments;  /* the script's */
    int argument_count;
    char *const *environment; /* up to NULL */
    const char *folder;       /* the working one */
};

/* What sbatch would submit, by a script's directives and the SBATCH_ variables. */
struct sx_sbatch_script {
    struct sx_job_request request;             /* with none of a partition's defaults and limits */
    struct sx_kind kind;                       /* the same as the job_submit plugin would find */
    bool has_time, has_memory;                 /* it names them, if only as unlimited */
    const char *name, *chdir, *export, *input; /* those options' values, or NULL */
    struct sx_sbatch_directives directives;
    char gpu_model[64];
};

/* The request points into the result and into the environment. Returns 0, or -1 with the line or
 * the variable in err. Clear the result in either case. */
int sx_sbatch_script_parse(struct sx_sbatch_script *script, const struct sx_sbatch_call *call,
                           struct sx_error *err);
void sx_sbatch_script_clear(struct sx_sbatch_script *script);

#endif
