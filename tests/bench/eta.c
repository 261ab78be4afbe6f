/* How often a pipeline's eta holds in the simulator, beside another user's jobs. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../unit/sim/busy_eta.h"
#include "common/array.h"
#include "common/stats.h"

enum {
    SEEDS = 60
};

int main(void)
{
    static const struct busy_case cases[] = {{.load = 0.001},
                                             {.load = 0.4},
                                             {.load = 0.8},
                                             {.load = 0.4, .fair_share = true},
                                             {.load = 0.8, .fair_share = true}};

    printf("others' load  order       p50 held  p90 held  real/p50  p90/p50, medians of %d runs\n",
           SEEDS);
    for (int c = 0; c < SX_COUNT(cases); c++) {
        struct busy_case chosen = cases[c];
        double ratios[SEEDS], widths[SEEDS], p50_held = 0, p90_held = 0;

        for (int i = 0; i < SEEDS; i++) {
            chosen.seed = (uint64_t)i + 1;

            struct busy_result result = busy_run(chosen);

            if (isnan(ratios[i] = result.real_s / result.p50_s))
                return EXIT_FAILURE;
            widths[i] = result.p90_s / result.p50_s;
            p50_held += result.real_s <= result.p50_s;
            p90_held += result.real_s <= result.p90_s;
        }
        printf("%11.0f%%  %-10s %8.0f%% %8.0f%% %9.2f %8.2f\n", 100 * chosen.load,
               chosen.fair_share ? "fair share" : "by age", 100 * p50_held / SEEDS,
               100 * p90_held / SEEDS, sx_stats_median(ratios, SEEDS),
               sx_stats_median(widths, SEEDS));
    }
    return EXIT_SUCCESS;
}
