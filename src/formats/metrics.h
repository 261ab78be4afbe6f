#ifndef SEXTANT_FORMATS_METRICS_H
#define SEXTANT_FORMATS_METRICS_H

#include "score/ahp_model.h"

/* Reads a CSV file that has an id and a value from 0 to 1 for each of a model's criteria. */

struct sx_metrics {
    const char *id;
    enum sx_job_class class; /* from the columns idle_ratio and iowait_ratio, if it has them */
    double value[SX_MAX_CRITERIA]; /* NaN where a cell is empty */
};

/* Calls visit for each row, whose id lasts until it returns. "-" is stdin.
 * Returns 0, or -1 with the file and the line in err. */
int sx_metrics_read(const char *path, const struct sx_ahp_model *model,
                    void (*visit)(const struct sx_metrics *row, void *context), void *context,
                    struct sx_error *err);

#endif
