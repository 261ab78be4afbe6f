#ifndef SEXTANT_JOB_SUBMIT_KINDS_H
#define SEXTANT_JOB_SUBMIT_KINDS_H

#include "job/kind_catalog.h"

/* The plugin's catalog of kinds, which the daemon stores and fills. Any thread may call these. */

/* Gives the job the kind of its user's jobs that it is like. owner is the plugin's name. */
void sx_kinds_resolve(const char *owner, uint32_t uid, struct sx_kind *kind);

void sx_kinds_add(const struct sx_form_record *record);
void sx_kinds_clear(void);

#endif
