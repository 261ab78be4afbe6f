#ifndef SEXTANT_COMMON_HOSTLIST_H
#define SEXTANT_COMMON_HOSTLIST_H

#include <stdbool.h>
#include <stddef.h>

/* Slurm's host lists, such as gpu[07-09,12],n3 or r[1-2]n[1-4]. Commas or spaces separate the
 * items. libslurm reads them too, but linking it would tie sextantd to one release of Slurm.
 * These allocate nothing, and accept any text. */

/* Whether the text is a list, and is not empty. */
bool sx_hostlist_is_valid(const char *list);

bool sx_hostlist_contains(const char *list, const char *host);

/* One that is named twice counts twice. */
double sx_hostlist_count(const char *list);

/* Whether the list is one name, with no ranges. */
bool sx_hostlist_is_single(const char *list);

/* Writes the name of the first host, cut to fit in size bytes. */
void sx_hostlist_first(const char *list, char *host, size_t size);

/* The length of the first item without its closing numbers: 3 for gpu07, gpu-1-2 or gpu[1-4]. */
size_t sx_hostlist_prefix_length(const char *list);

#endif
