#include "sextant/cli.h"
#include "sextant/commands.h"

int sx_command_probe(int argc, char **argv)
{
    (void)argc;
    sx_cli_warn("%s is not built", argv[0]);
    return 1;
}
