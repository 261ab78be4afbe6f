#include <stddef.h>
#include <strings.h>

#include "score/ahp_model.h"

static const char slurm_model[] =
    "# Sextant's default model for Slurm jobs.\n"
    "# A section is a group, and the first is the whole score. In a group, either judge each pair\n"
    "# (a / b = 3: a matters three times as much as b, from 1/9 to 9) or give weights (a = 0.6).\n"
    "# [group: io] and [group: cpu] replace the group for jobs of that class.\n"
    "\n"
    "[score]\n"
    "resources / outcome = 2\n"
    "resources / efficiency = 2\n"
    "outcome / efficiency = 1\n"
    "\n"
    "# Was what the job asked for used?\n"
    "[resources]\n"
    "cpu / memory = 2\n"
    "cpu / time = 4\n"
    "cpu / gpu = 1/2\n"
    "memory / time = 2\n"
    "memory / gpu = 1/3\n"
    "time / gpu = 1/6\n"
    "\n"
    "[resources: io]\n"
    "cpu / memory = 1\n"
    "cpu / time = 2\n"
    "cpu / gpu = 1/3\n"
    "memory / time = 2\n"
    "memory / gpu = 1/3\n"
    "time / gpu = 1/5\n"
    "\n"
    "# Did it run as well as it can?\n"
    "[efficiency]\n"
    "balance / speed = 2\n"
    "balance / io = 3\n"
    "speed / io = 2\n"
    "\n"
    "[efficiency: io]\n"
    "balance / speed = 1\n"
    "balance / io = 1/2\n"
    "speed / io = 1/2\n";

static const char spark_model[] =
    "# The paper's weights for CPU-bound Spark jobs.\n"
    "[score]\nB1 = 0.10\nB2 = 0.18\nB3 = 0.36\nB4 = 0.36\n\n"
    "[B1]\nJob = 0.40\nStage = 0.40\nConfig = 0.20\n\n"
    "[B2]\nCpuLoad = 0.67\nPeakMem = 0.22\nIO = 0.11\n\n"
    "[B3]\nShuffle = 0.67\nGC = 0.17\nTask = 0.08\nExecutorTime = 0.08\n\n"
    "[B4]\nShuffleRead = 0.57\nShuffleWrite = 0.29\nThroughputRate = 0.14\n";

const char *sx_ahp_model_builtin(const char *name)
{
    if (!strcasecmp(name, "default") || !strcasecmp(name, "slurm"))
        return slurm_model;
    return strcasecmp(name, "spark") ? NULL : spark_model;
}
