#include "job/run.h"

static const struct sx_field fields[] = {SX_RUN_FIELDS, SX_RUN_FIELD(explores), {0}};

void sx_run_write(const struct sx_run *run, json_object *object)
{
    sx_fields_write(fields, run, object);
    sx_json_set_string(object, "state", sx_state_name(run->state));
}

void sx_run_read(struct sx_run *run, const json_object *object)
{
    *run = (struct sx_run){.state = sx_state_parse(sx_json_string(object, "state", ""))};
    sx_fields_read(fields, run, object);
}
