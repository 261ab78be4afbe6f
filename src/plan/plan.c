#include "plan/plan.h"

#include "plan/heft.h"
#include "plan/mcs.h"
#include "plan/search.h"

const char *const sx_algorithm_names[] = {"auto", "heft", "peft", "mcs-heft", NULL};

static int plan_heft_or_peft(const struct sx_problem *problem, enum sx_algorithm algorithm,
                             struct sx_schedule *out)
{
    struct sx_list_sched *list = sx_list_sched_create(problem);
    int rc = !list                            ? -1
             : algorithm == SX_ALGORITHM_PEFT ? sx_peft(problem, list, out)
                                              : sx_heft(problem, list, out);

    sx_list_sched_destroy(list);
    return rc;
}

static bool has_choices(const struct sx_problem *problem)
{
    for (int t = 0; t < problem->task_count; t++)
        if (sx_task_movable(&problem->tasks[t]))
            return true;
    return false;
}

double sx_plan(const struct sx_problem *problem, const struct sx_plan_options *options,
               struct sx_schedule *out)
{
    enum sx_algorithm algorithm = has_choices(problem) ? options->algorithm : SX_ALGORITHM_HEFT;

    if (algorithm == SX_ALGORITHM_AUTO && options->budget > 0)
        return sx_search(problem, options, out);
    if (algorithm == SX_ALGORITHM_MCS_HEFT)
        return sx_mcs_heft(problem, options, out);
    return plan_heft_or_peft(problem, algorithm, out);
}
