#ifndef SEXTANT_COUNSEL_ENVIRONMENT_H
#define SEXTANT_COUNSEL_ENVIRONMENT_H

/* The environment that sbatch would send with a job, if it were run in this process's place. */
struct sx_environment {
    char **entries;
    int count;
    const char *exported; /* what SLURM_EXPORT_ENV would be, or NULL */
};

/* exported is the value of --export, or NULL, and folder is the working one. Returns 0, or -1
 * (ENOMEM) with nothing to clear. */
int sx_environment_make(struct sx_environment *environment, const char *exported,
                        const char *folder);
void sx_environment_clear(struct sx_environment *environment);

#endif
