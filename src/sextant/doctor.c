#include "sextant/doctor.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "nodes/type_config.h"
#include "proto/site.h"
#include "proto/wire.h"
#include "proto/client.h"
#include "plan/plan.h"
#include "sextant/commands.h"

enum {
    SLURM_CONF = 0x100,
    LOCAL,
    JSON,
    TEXT = 8192
};

static const char *const health_names[] = {"ok", "off", "warning", "fault"};

struct doctor_args {
    struct sx_doctor doctor;
    bool local, json;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct doctor_args *request = state->input;

    if (key == SLURM_CONF)
        snprintf(request->doctor.path, sizeof(request->doctor.path), "%s", text);
    else if (key == LOCAL || key == JSON)
        *(key == LOCAL ? &request->local : &request->json) = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void set_text(json_object *object, const char *key, const char *format, va_list arguments)
{
    char text[TEXT];

    vsnprintf(text, sizeof(text), format, arguments);
    sx_json_set_string(object, key, text);
}

void sx_doctor_report(struct sx_doctor *doctor, enum sx_health health, const char *name,
                      const char *format, ...)
{
    json_object *check = sx_json_push_object(doctor->checks);
    va_list arguments;

    sx_json_set_string(check, "name", name);
    sx_json_set_string(check, "state", health_names[health]);
    va_start(arguments, format);
    set_text(check, "text", format, arguments);
    va_end(arguments);
    sx_json_set_array(check, "lines");
}

void sx_doctor_add_fix(struct sx_doctor *doctor, const char *file, const char *format, ...)
{
    json_object *check =
        json_object_array_get_idx(doctor->checks, sx_json_length(doctor->checks) - 1);
    json_object *line = sx_json_push_object(sx_json_get(check, "lines"));
    va_list arguments;

    sx_json_set_string(line, "file", file);
    va_start(arguments, format);
    set_text(line, "line", format, arguments);
    va_end(arguments);
}

static void check_config(struct sx_doctor *doctor)
{
    const char *slurm_user = sx_json_string(doctor->slurm, "slurmuser", "root");
    struct sx_config *config = &doctor->config;
    struct sx_type_config types = {0};
    const struct sx_config_extras extras = {.algorithms = sx_algorithm_names,
                                            SX_TYPE_CONFIG_EXTRAS(&types)};
    struct sx_error err;
    int rc = sx_config_load_all(config, NULL, &extras, &err);

    sx_type_config_clear(&types);
    sx_site_apply(config, doctor->slurm);
    if (rc < 0)
        sx_doctor_report(doctor, SX_HEALTH_FAULT, "sextant.conf", "%s", err.text);
    else
        sx_doctor_report(doctor, SX_HEALTH_OK, "sextant.conf", "%s; sextantd is sought at %s:%d",
                         *config->path ? config->path : "none, so the defaults hold", config->host,
                         (int)config->port);
    if (sx_config_uid(slurm_user) != 0 &&
        sx_config_uid(slurm_user) != sx_config_uid(config->slurm_user)) {
        sx_doctor_report(doctor, SX_HEALTH_FAULT, "sextant.conf",
                         "sextantd would not trust slurmctld's user");
        sx_doctor_add_fix(doctor, "sextant.conf", "slurm_user = %s", slurm_user);
    }
}

static void check_daemon(struct sx_doctor *doctor)
{
    struct sx_error err;
    json_object *status = sx_client_call(sx_wire_request("status"), &err);
    json_object *problems = sx_json_get(status, "problems");

    if (!status)
        sx_doctor_report(doctor, SX_HEALTH_FAULT, "sextantd", "%s", err.text);
    else
        sx_doctor_report(doctor, SX_HEALTH_OK, "sextantd", "version %s, %s",
                         sx_json_string(status, "version", "unknown"),
                         sx_json_string(status, "mode", "steering"));
    doctor->reaches_daemon = status;
    if (json_object_is_type(problems, json_type_object)) {
        for (struct lh_entry *at = json_object_get_object(problems)->head; at; at = at->next) {
            const char *name = lh_entry_k(at);
            bool fault = !strcmp(name, "samplers") || !strcmp(name, "private_data") ||
                         !strcmp(name, "snapshot");

            sx_doctor_report(doctor, fault ? SX_HEALTH_FAULT : SX_HEALTH_WARNING, "sextantd", "%s",
                             sx_json_string(problems, name, ""));
        }
    }
    json_object_put(status);
}

static void print_check(const json_object *check)
{
    const json_object *lines = sx_json_get(check, "lines");

    printf("%-8s %-13s ", sx_json_string(check, "state", ""), sx_json_string(check, "name", ""));
    sx_escape_print(stdout, sx_json_string(check, "text", ""));
    putchar('\n');
    for (int i = 0; i < sx_json_length(lines); i++) {
        fputs("         in ", stdout);
        sx_escape_print(stdout, sx_json_string(json_object_array_get_idx(lines, i), "file", ""));
        fputs(":  ", stdout);
        sx_escape_print(stdout, sx_json_string(json_object_array_get_idx(lines, i), "line", ""));
        putchar('\n');
    }
}

int sx_command_doctor(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"slurm-conf", SLURM_CONF, "FILE", 0,
         "Check this file, such as a draft, and not the cluster's"},
        {"local", LOCAL, NULL, 0, "Do not look at the nodes"},
        {"json", JSON, NULL, 0, "Print one JSON object"},
        {0}};
    static const struct argp parser = {options, parse_option, NULL,
                                       "Checks the installation, and prints the lines to add or "
                                       "change. It changes nothing, and exits with 1 on a fault."};
    struct doctor_args request = {0};
    struct sx_doctor *doctor = &request.doctor;
    struct sx_error err;
    bool healthy = true;

    argp_parse(&parser, argc, argv, 0, NULL, &request);
    if (!*doctor->path)
        sx_slurm_conf_find(doctor->path);
    if (!(doctor->slurm = sx_slurm_conf_read(doctor->path, &err)))
        return sx_cli_refuse(&err);

    json_object *answer = json_object_new_object();

    doctor->checks = sx_json_set_array(answer, "checks");
    check_config(doctor);
    sx_doctor_check_plugins(doctor);
    check_daemon(doctor);
    sx_doctor_check_accounting(doctor);
    if (!request.local)
        sx_doctor_check_nodes(doctor);
    for (int i = 0; i < sx_json_length(doctor->checks); i++) {
        const json_object *check = json_object_array_get_idx(doctor->checks, i);

        healthy &= strcmp(sx_json_string(check, "state", ""), health_names[SX_HEALTH_FAULT]) != 0;
        if (!request.json)
            print_check(check);
    }
    sx_json_set_bool(answer, "healthy", healthy);
    if (request.json)
        sx_cli_print_json(json_object_get(answer));
    json_object_put(answer);
    json_object_put(doctor->slurm);
    return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
