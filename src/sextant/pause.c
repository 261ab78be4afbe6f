#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "proto/wire.h"
#include "proto/client.h"
#include "sextant/cli.h"
#include "sextant/commands.h"

#define RELEASE_TIMEOUT_S 30.0

static int await_release(struct sx_error *err)
{
    for (double deadline = sx_clock_steady() + RELEASE_TIMEOUT_S; sx_clock_steady() < deadline;) {
        json_object *status = sx_client_call(sx_wire_request("status"), err);
        bool acting = json_object_get_boolean(sx_json_get(status, "acting"));

        if (!status)
            return -1;
        json_object_put(status);
        if (!acting)
            return 0;
        usleep(200000);
    }
    return sx_fail(err, ETIMEDOUT, "paused, but slurmctld has not yet said that it has let go");
}

static int set_paused(bool paused, int argc, char **argv)
{
    const struct argp parser = {
        .doc = paused
                   ? "Leaves every job to Slurm, until 'sextant resume'. Sextant goes on learning."
                   : "Lets Sextant act on jobs again."};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, NULL);

    json_object *request = sx_wire_request("pause");

    sx_json_set_bool(request, "paused", paused);

    json_object *answer = sx_client_call(request, &err);
    const char *unsaved = sx_json_string(answer, "unsaved", NULL);
    int rc = !answer ? -1 : paused ? await_release(&err) : 0;

    if (unsaved)
        sx_cli_warn("this lasts only until sextantd restarts: %s", unsaved);
    if (rc == 0 && paused)
        puts("Paused. Every job is Slurm's again.");
    else if (rc == 0)
        puts(json_object_get_boolean(sx_json_get(answer, "shadow"))
                 ? "Resumed, in shadow mode: sextant.conf has shadow = yes."
                 : "Resumed.");
    json_object_put(answer);
    return rc < 0 ? sx_cli_refuse(&err) : EXIT_SUCCESS;
}

int sx_command_pause(int argc, char **argv)
{
    return set_paused(true, argc, argv);
}

int sx_command_resume(int argc, char **argv)
{
    return set_paused(false, argc, argv);
}
