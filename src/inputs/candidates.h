#ifndef SEXTANT_INPUTS_CANDIDATES_H
#define SEXTANT_INPUTS_CANDIDATES_H

#include "inputs/shell.h"
#include "job/input_set.h"

/* What the tasks of one job mention. A plain job has one task. */
struct sx_task_mentions {
    const char *folder;        /* in which the job starts */
    struct sx_mention *shared; /* by all tasks, before the script looks at the index */
    struct sx_task_mention_list {
        int index;
        struct sx_mention *first;
    } * tasks;
    int count;
    int followed; /* the tasks through which the script was followed: all, or the first few */
};

/* Measures what was mentioned, and fills in the set. Returns 0, or -1 (ENOMEM). */
int sx_candidates_make(struct sx_files *files, const struct sx_task_mentions *mentions,
                       struct sx_input_set *set);

#endif
