#ifndef SEXTANT_CATALOG_H
#define SEXTANT_CATALOG_H

#include "advise/advise.h"
#include "common/names.h"

/* A quest that is read from tables. Starts zeroed. */
struct sx_catalog {
    struct sx_quest quest;
    struct sx_names types; /* by offer */
    struct sx_names workloads;
    struct sx_offer *offers;
    struct sx_setup *candidates;
    struct sx_trial *trials;
    long strangers;       /* runs that were passed over, as their type is not listed */
    double busy, waiting; /* summed over the workload's runs that tell them */
};

struct sx_catalog_files {
    const char *types, *candidates, *history;
    const char *workload;
};

/* Fills in the quest, but for its deadline, method and seed. Its input is that of the workload's
 * latest run. Returns 0, or -1 with the file and the line in err. */
int sx_catalog_read(struct sx_catalog *catalog, const struct sx_catalog_files *files,
                    struct sx_error *err);
void sx_catalog_clear(struct sx_catalog *catalog);

#endif
