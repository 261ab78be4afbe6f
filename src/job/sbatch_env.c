#include "job/sbatch_env.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/token.h"

/* Takes over the entry, which is NULL after ENOMEM. A later value replaces an earlier one. */
static int put(struct sx_sbatch_env *environment, char *entry)
{
    size_t length = entry ? strcspn(entry, "=") + 1 : 0;
    char **slot = NULL;

    for (int i = 0; entry && !slot && i < environment->count; i++)
        if (!strncmp(environment->entries[i], entry, length))
            slot = &environment->entries[i];
    if (!entry || (!slot && !(slot = SX_PUSH(environment->entries, environment->count)))) {
        free(entry);
        return -1;
    }
    free(*slot);
    *slot = entry;
    return 0;
}

/* An item of --export is ALL, a name, or a name with its value. */
static int put_item(struct sx_sbatch_env *environment, char *const *own, struct sx_token item)
{
    bool all = item.length == 3 && !strncasecmp(item.text, "ALL", 3);

    if (memchr(item.text, '=', item.length))
        return put(environment, strndup(item.text, item.length));
    for (char *const *entry = own; *entry; entry++)
        if ((all || (!strncmp(*entry, item.text, item.length) && (*entry)[item.length] == '=')) &&
            put(environment, strdup(*entry)) < 0)
            return -1;
    return 0;
}

const char *sx_sbatch_env_value(char *const *entries, const char *name)
{
    for (size_t length = strlen(name); *entries; entries++)
        if (!strncmp(*entries, name, length) && (*entries)[length] == '=')
            return *entries + length + 1;
    return NULL;
}

int sx_sbatch_env_make(struct sx_sbatch_env *environment, char *const *own, const char *exported,
                       const char *folder)
{
    const char *items = exported ? exported : "ALL",
               *inherited = sx_sbatch_env_value(own, "SLURM_EXPORT_ENV");
    char *entry = NULL;
    int rc = 0;

    *environment = (struct sx_sbatch_env){.exported = inherited ? inherited : exported};
    for (struct sx_token item; rc == 0 && sx_token_next(&items, ",", &item);)
        rc = put_item(environment, own, item);
    if (rc < 0 || asprintf(&entry, "SLURM_SUBMIT_DIR=%s", folder) < 0 ||
        put(environment, entry) < 0) {
        sx_sbatch_env_clear(environment);
        return -1;
    }
    return 0;
}

void sx_sbatch_env_clear(struct sx_sbatch_env *environment)
{
    for (int i = 0; i < environment->count; i++)
        free(environment->entries[i]);
    free(environment->entries);
    *environment = (struct sx_sbatch_env){0};
}
