#ifndef SEXTANT_FORMATS_BO_CSV_H
#define SEXTANT_FORMATS_BO_CSV_H

#include "bayesopt/bayesopt.h"
#include "common/strtab.h"

/* A quest that is read from tables. Starts zeroed. */
struct sx_bo_csv {
    struct sx_bo_problem problem;
    struct sx_strtab types; /* by offer */
    struct sx_strtab workloads;
    struct sx_bo_node_spec *specs;
    struct sx_bo_config *candidates;
    struct sx_bo_observation *observations;
    long skipped_rows;    /* runs that were passed over, as their type is not listed */
    double busy, io_wait; /* summed over the workload's runs that tell them */
};

struct sx_bo_csv_files {
    const char *types, *candidates, *history;
    const char *workload;
};

/* Fills in the quest, but for its deadline, method and seed. Its input is that of the workload's
 * latest run. Returns 0, or -1 with the file and the line in err. */
int sx_bo_csv_read(struct sx_bo_csv *csv, const struct sx_bo_csv_files *files,
                   struct sx_error *err);
void sx_bo_csv_clear(struct sx_bo_csv *csv);

#endif
