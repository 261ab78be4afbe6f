#include "proto/config.h"

#include <math.h>
#include <pwd.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/error.h"
#include "common/ini.h"
#include "common/units.h"

#define KEY(member, initial, ...)                                                                  \
    {                                                                                              \
#member, offsetof(struct sx_config, member), initial, __VA_ARGS__                          \
    }

/* A key is a choice if it has choices, a number if it has a range, and otherwise text. */
static const struct key {
    const char *name;
    size_t offset;
    const char *initial;
    double low, high;
    const char *choices; /* each followed by a space, in the order of their numbers */
} keys[] = {
    KEY(host, "localhost", 0),
    KEY(listen, "", 0),
    KEY(port, "6821", 1, 65535),
    KEY(socket, "/run/sextant/sextantd.sock", 0),
    KEY(munge_socket, "", 0),
    KEY(state_dir, "/var/lib/sextant", 0),
    KEY(user, "sextant", 0),
    KEY(slurm_user, "slurm", 0),
    KEY(jobcomp, "", 0),
    KEY(algorithm, "auto", .choices = "auto heft peft mcs-heft "),
    KEY(model, "default", 0),
    KEY(accounting, "yes", .choices = "no yes "),
    KEY(admin_comment, "no", .choices = "no yes "),
    KEY(shadow, "no", .choices = "no yes "),
    KEY(sampling, "yes", .choices = "no yes "),
    KEY(submit, "advise", .choices = "off advise apply "),
    KEY(always_print, "no", .choices = "no yes "),
    KEY(aim, "soonest", .choices = "soonest cheapest "),
    KEY(trials, "4", 0, 100),
    KEY(budget, "0.05", 0, 0.5),
    KEY(history_days, "180", 1, 36500),
};

static int set_choice(const struct key *key, const char *value, int *out, struct sx_error *err)
{
    const char *choice = key->choices;

    for (int number = 0; *choice; number++) {
        size_t length = strcspn(choice, " ");

        if (strlen(value) == length && !strncasecmp(choice, value, length)) {
            *out = number;
            return 0;
        }
        choice += length + 1;
    }
    return sx_fail(err, EINVAL, "%s cannot be '%s'; its values are: %s", key->name, value,
                   key->choices);
}

static int set(struct sx_config *config, const struct key *key, const char *value,
               struct sx_error *err)
{
    void *at = (char *)config + key->offset;
    double number = sx_units_parse_number(value);

    if (key->choices)
        return set_choice(key, value, at, err);
    if (key->high == 0)
        snprintf(at, SX_CONFIG_TEXT_SIZE, "%s", value);
    else if (number >= key->low && number <= key->high)
        *(double *)at = number;
    else
        return sx_fail(err, EINVAL, "%s takes a number from %g to %g, not '%s'", key->name,
                       key->low, key->high, value);
    return 0;
}

const char *sx_config_subject(const char *key, const char *word)
{
    size_t length = strlen(word);
    size_t gap = strncasecmp(key, word, length) ? 0 : strspn(key + length, "._- \t");

    return gap && key[length + gap] ? key + length + gap : NULL;
}

static int take(void *config, const struct sx_ini_entry *setting, struct sx_error *err)
{
    for (int i = 0; i < SX_COUNT(keys); i++)
        if (sx_same_name(keys[i].name, setting->key))
            return set(config, &keys[i], setting->value, err);
    if (sx_config_subject(setting->key, "price") || sx_config_subject(setting->key, "type"))
        return 0;
    return sx_fail(err, EINVAL, "'%s' is not a key", setting->key);
}

static bool find_file(char *path)
{
    const char *slurm = getenv("SLURM_CONF"), *slash = slurm ? strrchr(slurm, '/') : NULL;
    const char *folders[] = {slash ? slurm : ".", "/etc/slurm", SYSCONFDIR};

    for (int i = slurm ? 0 : 1; i < SX_COUNT(folders); i++) {
        int length = i == 0 && slash ? (int)(slash - slurm) : (int)strlen(folders[i]);

        snprintf(path, SX_CONFIG_TEXT_SIZE, "%.*s/sextant.conf", length, folders[i]);
        if (access(path, F_OK) == 0)
            return true;
    }
    *path = '\0';
    return false;
}

int sx_config_load(struct sx_config *config, const char *path, struct sx_error *err)
{
    for (int i = 0; i < SX_COUNT(keys); i++)
        set(config, &keys[i], keys[i].initial, NULL);
    if (!path)
        path = getenv("SEXTANT_CONF");
    if (path && *path)
        snprintf(config->path, sizeof(config->path), "%s", path);
    else if (!find_file(config->path))
        return 0;

    FILE *file = fopen(config->path, "re");

    if (!file)
        return sx_fail(err, errno, "%s: %s", config->path, strerror(errno));

    int rc = sx_ini_read(file, take, config, err);

    fclose(file);
    return rc < 0 ? sx_fail(err, EINVAL, "%s: %s", config->path, err ? err->text : "") : 0;
}

uid_t sx_config_uid(const char *user)
{
    double number = sx_units_parse_number(user);
    struct passwd entry, *found = NULL;
    char buffer[4096];

    if (number >= 0 && number < (uid_t)-1)
        return (uid_t)number;
    getpwnam_r(user, &entry, buffer, sizeof(buffer), &found);
    return found ? found->pw_uid : (uid_t)-1;
}
