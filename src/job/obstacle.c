#include "job/obstacle.h"

const char *sx_obstacle_text(int obstacle)
{
    static const char *const texts[SX_OBSTACLE_COUNT] = {
        [SX_OBSTACLE_UNTAGGED] =
            "it has --sextant=off, is no batch job, or was submitted before Sextant was loaded",
        [SX_OBSTACLE_NOT_WANTED] =
            "it has --sextant=advise, runs sextant balance, or comes from scrontab",
        [SX_OBSTACLE_SEVERAL_NODES] = "it asks for several nodes; only jobs of one are planned",
        [SX_OBSTACLE_SPREAD] = "it may take several nodes; add -N 1",
        [SX_OBSTACLE_TOO_WIDE] = "it needs several nodes, as it fits on none that it may use",
        [SX_OBSTACLE_HETEROGENEOUS] = "it is a heterogeneous job",
        [SX_OBSTACLE_OVERSUBSCRIBED] = "its partition lets jobs share CPUs",
        [SX_OBSTACLE_SEVERAL_QOS] = "it names several QOSs",
        [SX_OBSTACLE_FEDERATION] = "it may run on another cluster of the federation",
        [SX_OBSTACLE_RESERVATION] = "it may run in a reservation",
        [SX_OBSTACLE_RESOURCES] =
            "it asks for licences, a burst buffer, or generic resources other than GPUs",
        [SX_OBSTACLE_PREFER] = "it has --prefer",
        [SX_OBSTACLE_DEADLINE] = "it has --deadline",
        [SX_OBSTACLE_REBOOT] = "a node might have to reboot to meet its constraint",
        [SX_OBSTACLE_PREEMPTS] = "it may preempt other jobs",
        [SX_OBSTACLE_SINGLETON] = "it is an array, and a singleton job has its name",
        [SX_OBSTACLE_BACKOFF] = "it did not start as planned, so Slurm decides for a while",
        [SX_OBSTACLE_BUSY] = "the queue is so long that there was no time to plan it",
        [SX_OBSTACLE_PAUSED] = "Sextant is paused, or in shadow mode",
        [SX_OBSTACLE_ALONE] =
            "it is a lone job, and only arrays, dependent jobs, loops and workflows are planned",
        [SX_OBSTACLE_HELD] = "it is held",
        [SX_OBSTACLE_NEVER_READY] = "its dependency can never be met",
        [SX_OBSTACLE_GIVEN_ORDER] =
            "its pipeline was given an order, by --nice, scontrol top or a priority",
        [SX_OBSTACLE_QUEUE_ORDER] =
            "the jobs that it came with cannot change places in the queue without harm",
        [SX_OBSTACLE_LIMIT] = "a limit of its QOS or association decides when it may start",
        [SX_OBSTACLE_BRIEF] =
            "its pipeline's tasks are so many and so short that a plan costs more than it saves",
        [SX_OBSTACLE_WOULD_BE_PASSED] =
            "it finds no room, and holding it would let smaller jobs pass it",
        [SX_OBSTACLE_FAILED] = "planning failed; sextantd's log has the cause",
        [SX_OBSTACLE_UNSEEN] = "it started before there was a plan, or before sextantd did",
    };

    return texts[obstacle >= 0 && obstacle < SX_OBSTACLE_COUNT ? obstacle : SX_OBSTACLE_FAILED];
}
