#ifndef SEXTANT_PLAN_HEFT_H
#define SEXTANT_PLAN_HEFT_H

#include "plan/list_sched.h"

/* The two textbook planners, on mean run times. They return 0, or -1 (ENOMEM). */

/* Topcuoglu, Hariri and Wu, IEEE TPDS 13(3), 2002. */
int sx_heft(const struct sx_problem *problem, struct sx_list_sched *list, struct sx_schedule *out);

/* Arabnejad and Barbosa, IEEE TPDS 25(3), 2014. */
int sx_peft(const struct sx_problem *problem, struct sx_list_sched *list, struct sx_schedule *out);

#endif
