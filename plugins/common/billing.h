#ifndef SEXTANT_BILLING_H
#define SEXTANT_BILLING_H

#include "plugins/common/compat.h"

/* What the whole node is billed, by TRESBillingWeights; NaN if its partitions have none. */
double sx_billing_of(const node_record_t *node);

#endif
