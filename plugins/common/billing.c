#include "plugins/common/billing.h"

#include <math.h>

double sx_billing_of(const node_record_t *node)
{
    (void)node;
    return NAN;
}
