#ifndef SEXTANT_JOB_SBATCH_ENV_H
#define SEXTANT_JOB_SBATCH_ENV_H

/* The environment that sbatch would send with a job. */
struct sx_sbatch_env {
    char **entries;
    int count;
    const char *exported; /* what SLURM_EXPORT_ENV would be, or NULL */
};

/* own is sbatch's environment, up to NULL. exported is the value of --export, or NULL, and folder
 * is the working one. Returns 0, or -1 (ENOMEM) with nothing to clear. */
int sx_sbatch_env_make(struct sx_sbatch_env *environment, char *const *own, const char *exported,
                       const char *folder);
void sx_sbatch_env_clear(struct sx_sbatch_env *environment);

/* getenv() for any environment. */
const char *sx_sbatch_env_value(char *const *entries, const char *name);

#endif
