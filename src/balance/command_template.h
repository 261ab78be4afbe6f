#ifndef SEXTANT_BALANCE_COMMAND_TEMPLATE_H
#define SEXTANT_BALANCE_COMMAND_TEMPLATE_H

#include <stdint.h>

#include "common/error.h"

/* The user's command: its words, up to NULL, in which {} stands for the item. */

/* The command for one item, which is added at the end if there is no {}. In the script of a shell's
 * -c, {} becomes $SEXTANT_ITEM, so that no item is ever taken for code. NULL means ENOMEM. */
char **sx_command_template_expand(char *const *words, const char *item);
void sx_command_template_free(char **words);

/* Returns 0, or -1 if the program is not there to be run. */
int sx_command_template_check(char *const *words, struct sx_error *err);

/* The same for the tasks that run one line, even if a task's number or node is part of it. */
uint64_t sx_command_template_hash(char *const *words, const char *node);

#endif
