#ifndef SEXTANT_PLUGINS_COMMON_BILLING_H
#define SEXTANT_PLUGINS_COMMON_BILLING_H

#include "plugins/common/compat.h"

/* What the whole node is billed, by the TRESBillingWeights of its cheapest partition; NaN if its
 * partitions have none. Call it with the node and partition locks, and without assoc_mgr's. */
double sx_billing_of(const node_record_t *node);

#endif
