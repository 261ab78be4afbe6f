#include "plan/heft.h"

#include <stdlib.h>

#include "common/array.h"
#include "plan/task_order.h"
#include "plan/rank.h"

int sx_heft(const struct sx_problem *problem, struct sx_list_sched *list, struct sx_schedule *out)
{
    double *weight = sx_rank_means(problem, problem->runtime);
    int rc = weight && sx_list_sched_run_ranked(list, weight, NULL, out) >= 0 ? 0 : -1;

    free(weight);
    return rc;
}

int sx_peft(const struct sx_problem *problem, struct sx_list_sched *list, struct sx_schedule *out)
{
    double *oct = sx_rank_optimistic(problem);
    double *rank = oct ? sx_rank_means(problem, oct) : NULL;
    int *order = SX_NEW(order, problem->task_count), rc = -1;

    if (rank && order && sx_task_order_topological(problem, rank, order) >= 0 &&
        sx_list_sched_run(list, order, &(struct sx_list_sched_opts){.penalty = oct}, out) >= 0)
        rc = 0;
    free(oct);
    free(rank);
    free(order);
    return rc;
}
