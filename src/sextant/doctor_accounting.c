#include <stdlib.h>
#include <string.h>

#include "sextant/doctor.h"

/* sacctmgr would wait for a quarter of an hour on a slurmdbd that hangs. */
#define SACCTMGR "timeout", "10", "sacctmgr", "--quiet", "--noheader", "--parsable2"

/* slurmdbd has a PrivateData of its own, which is listed after slurm.conf's. Slurm 26.05 lists
 * slurm.conf's twice. */
static bool hides_jobs(void)
{
    char *said = sx_doctor_output_of((const char *[]){SACCTMGR, "show", "config", NULL}),
         *rest = said;
    bool hides = false;

    for (char *line; (line = strsep(&rest, "\n"));)
        if (!strncmp(line, "PrivateData", strlen("PrivateData")))
            hides = strstr(line, "jobs");
    free(said);
    return hides;
}

/* To a user who may not see them, sacct lists no jobs, and reports no error. */
void sx_doctor_check_accounting(struct sx_doctor *doctor)
{
    const struct sx_config *config = &doctor->config;
    uid_t uid = sx_config_uid(config->user);

    if (!config->accounting || uid == 0 || uid == sx_config_uid(config->slurm_user) ||
        !strstr(sx_json_string(doctor->slurm, "accountingstoragetype", ""), "slurmdbd") ||
        (!config->admin_comment && !hides_jobs()))
        return;

    char *level = sx_doctor_output_of(
        (const char *[]){SACCTMGR, "show", "user", config->user, "format=adminlevel", NULL});

    if (level && (*level == 'A' || (*level == 'O' && !config->admin_comment))) {
        sx_doctor_report(doctor, SX_HEALTH_OK, "accounting", "%s has the rights that it needs",
                         config->user);
    } else {
        sx_doctor_report(doctor, SX_HEALTH_WARNING, "accounting", "%s",
                         config->admin_comment
                             ? "sextantd may not write scores into AdminComment"
                             : "PrivateData hides jobs from sextantd, so it scores none, and finds "
                               "none that it has missed");
        sx_doctor_add_fix(doctor, "a shell", "sacctmgr %s user %s %s adminlevel=%s",
                          level && *level ? "modify" : "add", config->user,
                          level && *level ? "set" : "account=root",
                          config->admin_comment ? "admin" : "operator");
    }
    free(level);
}
