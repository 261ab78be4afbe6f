#ifndef SEXTANT_HINTS_H
#define SEXTANT_HINTS_H

/* The variables of a job's control environment in which the SPANK plugin passes on sbatch's
 * options. The job_submit plugin takes them out again. */
#define SX_HINT_MODE "SEXTANT_MODE"
#define SX_HINT_RUNTIME "SEXTANT_RUNTIME"   /* seconds */
#define SX_HINT_DEADLINE "SEXTANT_DEADLINE" /* seconds */
#define SX_HINT_SIZES "SEXTANT_SIZES"       /* see src/common/sizes.h */

#endif
