#include <math.h>
#include <stdlib.h>

#include "common/units.h"
#include "common/wire.h"
#include "sextant/client.h"
#include "sextant/commands.h"

enum {
    JSON = 0x100
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key != JSON)
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

int sx_command_status(int argc, char **argv)
{
    static const struct argp_option options[] = {{"json", JSON, NULL, 0, "Print one JSON object"},
                                                 {0}};
    static const struct argp parser = {options, parse_option, NULL, "Shows the daemon's health."};
    struct sx_error err;
    bool json = false;

    argp_parse(&parser, argc, argv, 0, NULL, &json);

    json_object *answer = sx_client_ask(sx_wire_request("status"), &err);
    double silence = sx_json_number(answer, "last_snapshot_s", NAN);

    if (!answer)
        return sx_cli_refuse(&err);
    if (json) {
        sx_cli_print_json(answer);
        return EXIT_SUCCESS;
    }
    printf("sextantd %s, up for %s\n", sx_json_string(answer, "version", ""),
           sx_units_duration(sx_json_number(answer, "uptime_s", NAN)).text);
    if (isnan(silence))
        puts("slurmctld has not reported yet");
    else
        printf("slurmctld reported %s ago\n", sx_units_duration(silence).text);
    printf("%.0f pipelines are being planned; the history holds %.0f runs\n",
           sx_json_number(answer, "pipelines", 0), sx_json_number(answer, "runs", 0));
    json_object_put(answer);
    return EXIT_SUCCESS;
}
