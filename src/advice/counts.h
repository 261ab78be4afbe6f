#ifndef SEXTANT_ADVICE_COUNTS_H
#define SEXTANT_ADVICE_COUNTS_H

#include "advice/ranking.h"

/* Advice on how many CPUs or nodes to ask for. Like the ranking, it allocates nothing.
 * doc/advice.md has the rules. */

/* The job on one node group and count. */
struct sx_count_option {
    const struct sx_candidate *candidate; /* NULL for no option */
    const struct sx_scaling_point *point;
    struct sx_resources resources; /* with limits that are raised as far as that count needs */
    int nodes;
    double time_s, wait_s, cost, memory_bytes;
    bool in_time;
    bool safe; /* Slurm would grant those limits, and no run has failed there */
    struct sx_objective objective;
};

enum sx_count_reason {
    SX_COUNT_KEEP,
    SX_COUNT_SPARE,  /* fewer would cost next to no time */
    SX_COUNT_BETTER, /* it is clearly better by the aim */
    SX_COUNT_TRIAL,  /* the optimiser would run it next */
};

struct sx_count_advice {
    enum sx_count_reason reason;
    struct sx_count_option option; /* unless the job should keep its count */
};

/* Whether the job could use another count, as far as Sextant can tell. */
bool sx_counts_may_change(const struct sx_ranking *ranking);

/* The option for one of the scaling's points. False if the job cannot run so. */
bool sx_counts_option(const struct sx_ranking *ranking, const struct sx_scaling_point *point,
                      struct sx_count_option *option);

/* The untried option that the optimiser would run first, of those that are safe. */
struct sx_count_option sx_counts_next(const struct sx_ranking *ranking);

struct sx_count_advice sx_counts_advise(const struct sx_ranking *ranking);

/* Writes sbatch's options for it. With may_prefer, they also send the job to its type, if it has
 * run there or is to try it. */
void sx_counts_write_options(const struct sx_ranking *ranking, const struct sx_count_option *option,
                             bool may_prefer, char *text, size_t size);

/* Adds the --prefer for a type to the options, unless the job has it, needs none or can have none.
 */
void sx_counts_add_prefer(const struct sx_ranking *ranking, const struct sx_candidate *candidate,
                          char *text, size_t size);

#endif
