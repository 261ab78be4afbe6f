#include "sextant/script_inputs.h"

#include <stdlib.h>

#include "common/array.h"
#include "inputs/scan.h"
#include "proto/config.h"

void sx_script_inputs_write(struct sx_sbatch_script *script, const struct sx_sbatch_call *call,
                            json_object *message)
{
    char **arguments = SX_NEW(arguments, call->argument_count + 2);
    const struct sx_input_scan scan = {.search = {.script = call->text,
                                                  .arguments = arguments,
                                                  .environment = call->environment,
                                                  .submit_folder = call->folder,
                                                  .array = script->request.indexes,
                                                  .chdir = script->chdir,
                                                  .export = script->export,
                                                  .input = script->input,
                                                  .name = script->name},
                                       .finds = true};
    struct sx_config config;

    for (int i = 0; arguments && i <= call->argument_count; i++)
        arguments[i] = i == 0 ? (char *)call->path : call->arguments[i - 1];
    sx_config_load(&config, NULL, NULL);

    char *text = arguments && config.find_inputs ? sx_input_scan(&scan, NULL) : NULL;

    sx_input_set_sign(&script->kind, sx_input_set_signature(text));
    script->request.form = script->kind.form;
    sx_json_set_string(message, "inputs", text);
    free(text);
    free(arguments);
}
