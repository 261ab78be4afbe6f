#include "common/conf.h"

#include <ctype.h>
#include <ini.h>
#include <math.h>
#include <pwd.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/error.h"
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
    KEY(host, "localhost", 0),   KEY(listen, "", 0),
    KEY(port, "6821", 1, 65535), KEY(socket, "/run/sextant/sextantd.sock", 0),
    KEY(munge_socket, "", 0),    KEY(state_dir, "/var/lib/sextant", 0),
    KEY(user, "sextant", 0),     KEY(slurm_user, "slurm", 0),
    KEY(jobcomp, "", 0),         KEY(algorithm, "auto", .choices = "auto heft peft mcs-heft "),
    KEY(budget, "0.05", 0, 0.5), KEY(history_days, "180", 1, 36500),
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
        snprintf(at, SX_CONFIG_TEXT, "%s", value);
    else if (number >= key->low && number <= key->high)
        *(double *)at = number;
    else
        return sx_fail(err, EINVAL, "%s takes a number from %g to %g, not '%s'", key->name,
                       key->low, key->high, value);
    return 0;
}

/* StateDir, state-dir and state_dir are one key. */
static bool same_key(const char *name, const char *written)
{
    for (;; name++, written++) {
        name += strspn(name, "_");
        written += strspn(written, "_-");
        if (*name != tolower((unsigned char)*written) || !*name)
            return !*name && !*written;
    }
}

struct reading {
    struct sx_config *config;
    FILE *file;
    int line, bad_line;
    struct sx_error fault; /* on bad_line */
};

/* Takes what slurm.conf allows, and inih does not: indented keys, and # after a value. */
static char *next_line(char *text, int size, void *context)
{
    struct reading *reading = context;

    if (!fgets(text, size, reading->file))
        return NULL;
    reading->line++;
    if (!strchr(text, '\n') && !feof(reading->file)) {
        if (!strchr(text, '#') && !reading->bad_line) {
            reading->bad_line = reading->line;
            sx_error_set(&reading->fault, EINVAL, "the line is longer than %d bytes", size - 2);
        }
        for (int c = 0; c != '\n' && c != EOF;)
            c = fgetc(reading->file);
    }
    text[strcspn(text, "#")] = '\0';

    size_t indent = strspn(text, " \t");

    return memmove(text, text + indent, strlen(text + indent) + 1);
}

static int take_pair(void *context, const char *section, const char *name, const char *value)
{
    struct reading *reading = context;
    size_t length = strlen(value);
    char bare[SX_CONFIG_TEXT];
    struct sx_error fault;
    int i = 0, quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;

    (void)section;
    snprintf(bare, sizeof(bare), "%.*s", (int)length - 2 * quoted, value + quoted);
    while (i < SX_COUNT(keys) && !same_key(keys[i].name, name))
        i++;
    if ((i == SX_COUNT(keys) ? sx_fail(&fault, EINVAL, "'%s' is not a key", name)
                             : set(reading->config, &keys[i], bare, &fault)) < 0 &&
        !reading->bad_line) {
        reading->bad_line = reading->line;
        reading->fault = fault;
    }
    return 1;
}

static bool find_file(char *path)
{
    const char *slurm = getenv("SLURM_CONF"), *slash = slurm ? strrchr(slurm, '/') : NULL;
    const char *folders[] = {slash ? slurm : ".", "/etc/slurm", SYSCONFDIR};

    for (int i = slurm ? 0 : 1; i < SX_COUNT(folders); i++) {
        int length = i == 0 && slash ? (int)(slash - slurm) : (int)strlen(folders[i]);

        snprintf(path, SX_CONFIG_TEXT, "%.*s/sextant.conf", length, folders[i]);
        if (access(path, F_OK) == 0)
            return true;
    }
    *path = '\0';
    return false;
}

int sx_config_load(struct sx_config *config, const char *path, struct sx_error *err)
{
    struct reading reading = {config};

    for (int i = 0; i < SX_COUNT(keys); i++)
        set(config, &keys[i], keys[i].initial, NULL);
    if (!path)
        path = getenv("SEXTANT_CONF");
    if (path && *path)
        snprintf(config->path, sizeof(config->path), "%s", path);
    else if (!find_file(config->path))
        return 0;
    if (!(reading.file = fopen(config->path, "re")))
        return sx_fail(err, errno, "%s: %s", config->path, strerror(errno));

    int malformed = ini_parse_stream(next_line, &reading, take_pair, &reading);

    fclose(reading.file);
    if (malformed && (!reading.bad_line || malformed < reading.bad_line))
        return sx_fail(err, EINVAL, "%s: line %d: expected KEY = VALUE", config->path, malformed);
    if (reading.bad_line)
        return sx_fail(err, EINVAL, "%s: line %d: %s", config->path, reading.bad_line,
                       reading.fault.text);
    return 0;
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
