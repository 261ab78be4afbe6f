#include "proto/site.h"

#include <string.h>

#include "common/error.h"
#include "common/token.h"
#include "proto/slurm_conf.h"

/* Each of the list is NAME or NAME(ADDRESS). */
static void add_hosts(char *hosts, const char *list)
{
    for (struct sx_token host; sx_token_next(&list, ",", &host);) {
        const char *open = memchr(host.text, '(', host.length);

        if (open)
            host = (struct sx_token){open + 1, (int)strcspn(open + 1, "),")};
        if (host.length > 0 && !sx_token_is_in(host, hosts))
            sx_token_append(hosts, SX_CONFIG_TEXT_SIZE, ",", host);
    }
}

static void find_controllers(char *hosts, const json_object *settings)
{
    add_hosts(hosts, sx_json_string(settings, "slurmctldhost", ""));
    add_hosts(hosts, sx_json_string(settings, "controladdr",
                                    sx_json_string(settings, "controlmachine", "")));
    add_hosts(hosts, sx_json_string(settings, "backupaddr",
                                    sx_json_string(settings, "backupcontroller", "")));
    add_hosts(hosts, sx_json_string(settings, "slurmctldaddr", ""));
}

/* AuthInfo is a list with socket=PATH in it, or in the old form just that path. */
static void find_munge_socket(char *path, const char *info)
{
    const char *socket = strstr(info, "socket=");

    socket = socket ? socket + strlen("socket=") : *info == '/' ? info : "";
    snprintf(path, SX_CONFIG_TEXT_SIZE, "%.*s", (int)strcspn(socket, ","), socket);
}

static bool is_loopback(const char *hosts)
{
    for (struct sx_token host; sx_token_next(&hosts, ",", &host);)
        if (!sx_token_is_in(host, "localhost,::1") && strncmp(host.text, "127.", 4) != 0)
            return false;
    return true;
}

static bool mentions(const json_object *settings, const char *key, const char *word)
{
    return strcasestr(sx_json_string(settings, key, ""), word);
}

void sx_site_apply(struct sx_config *config, const json_object *settings)
{
    struct sx_site *site = &config->site;

    site->loaded = true;
    site->host_given = *config->host;
    if (!site->host_given)
        find_controllers(config->host, settings);
    site->listens_on_all = !site->host_given && !is_loopback(config->host) &&
                           !mentions(settings, "communicationparameters", "NoCtldInAddrAny");
    if (!*config->slurm_user)
        snprintf(config->slurm_user, sizeof(config->slurm_user), "%s",
                 settings ? sx_json_string(settings, "slurmuser", "root") : "slurm");
    if (!*config->munge_socket)
        find_munge_socket(config->munge_socket, sx_json_string(settings, "authinfo", ""));
    if (!strcmp(basename(sx_json_string(settings, "authtype", "")), "slurm"))
        site->auth = SX_AUTH_SLURM;
    snprintf(site->slurmd_spool_dir, sizeof(site->slurmd_spool_dir), "%s",
             settings ? sx_json_string(settings, "slurmdspooldir", "/var/spool/slurmd") : "");
    site->has_slurmdbd = mentions(settings, "accountingstoragetype", "slurmdbd");
    site->names_plugins = mentions(settings, "jobsubmitplugins", "sextant") ||
                          mentions(settings, "plugindir", "sextant") ||
                          mentions(settings, "jobcomptype", "sextant");
}

/* A command may connect many times, and asks slurmctld once. The caller owns a reference. */
static json_object *fetch_settings(struct sx_error *err)
{
    static json_object *settings;

    if (!settings)
        settings = sx_slurm_conf_read("", err);
    return json_object_get(settings);
}

int sx_site_load(struct sx_config *config, bool may_ask, struct sx_error *err)
{
    struct sx_error cause = {"slurm.conf names no SlurmctldHost"};
    char path[PATH_MAX];

    if (!config->site.loaded) {
        json_object *settings = NULL;

        if (sx_slurm_conf_find(path))
            settings = sx_slurm_conf_read(path, &cause);
        else if (may_ask && !*config->host)
            settings = fetch_settings(&cause);
        else
            sx_error_set(&cause, ENOENT, "no slurm.conf was found; SLURM_CONF may name it");
        sx_site_apply(config, settings);
        json_object_put(settings);
    }
    return *config->host
               ? 0
               : sx_fail(err, ENOENT, "no sextant.conf names its host, and %s", cause.text);
}

bool sx_site_has_daemon(struct sx_config *config)
{
    return *config->path || (sx_site_load(config, true, NULL) == 0 && config->site.names_plugins);
}
