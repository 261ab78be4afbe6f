#include "plugins/common/billing.h"

#include <math.h>

#include "src/common/assoc_mgr.h"

double sx_billing_of(const node_record_t *node)
{
    double least = NAN;

    for (int i = 0; node->tres_cnt && i < node->part_cnt; i++) {
        const part_record_t *partition = node->part_pptr[i];

        if (partition->billing_weights)
            least = fmin(least, assoc_mgr_tres_weighted(node->tres_cnt, partition->billing_weights,
                                                        slurm_conf.priority_flags, false));
    }
    return least;
}
