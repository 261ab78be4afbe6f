#include "formats/workflow_reader.h"

#include <math.h>

const char *sx_workflow_read_text(json_object *value)
{
    bool usable = json_object_is_type(value, json_type_string) || !isnan(sx_json_as_number(value));

    return usable ? json_object_get_string(value) : NULL;
}

struct sx_task *sx_workflow_add_task(struct sx_workflow_reader *reader, const char *id)
{
    int number = reader->problem->task_count;

    if (!id || !*id)
        sx_error_set(reader->err, EINVAL, "task number %d has no id", number + 1);
    else if (sx_strtab_find(&reader->ids, id) >= 0)
        sx_error_set(reader->err, EINVAL, "task '%s' is listed twice", id);
    else if (sx_strtab_add(&reader->ids, id) < 0)
        (void)sx_fail_memory(reader->err);
    else
        return sx_problem_add_task(reader->problem, id, reader->err);
    return NULL;
}

int sx_workflow_read_parent(struct sx_workflow_reader *reader, int child, const char *parent)
{
    int number = parent ? sx_strtab_find(&reader->ids, parent) : -1;

    if (number < 0)
        return sx_fail(reader->err, EINVAL, "task '%s' waits for '%s', an unknown task",
                       reader->problem->tasks[child].id, parent ? parent : "");
    return number;
}

int sx_workflow_read_number(struct sx_workflow_reader *reader, json_object *value,
                            const char *owner, const char *name, const char *what, double low,
                            double high, double *out)
{
    *out = sx_json_as_number(value);
    if (*out >= low && *out <= high)
        return 0;
    if (!value)
        return sx_fail(reader->err, EINVAL, "%s '%s' has no %s", owner, name, what);
    if (isnan(*out))
        return sx_fail(reader->err, EINVAL, "%s '%s': its %s must be a number, not %.60s", owner,
                       name, what, sx_json_text(value));
    if (*out < 0)
        return sx_fail(reader->err, EINVAL, "%s '%s': its %s is negative (%g)", owner, name, what,
                       *out);
    return sx_fail(reader->err, ERANGE, "%s '%s': its %s is %g, and must be from %g to %g", owner,
                   name, what, *out, low, high);
}
