#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "formats/workflow_reader.h"

#define MAX_BYTES 1e18

/* A misspelt key would otherwise drop a dependency or a request in silence. */
static int check_spelling(struct sx_workflow_reader *reader, json_object *item, const char *owner,
                          const char *name)
{
    static const char *const misspellings[][2] = {
        {"after", "after"},      {"parents", "after"},
        {"deps", "after"},       {"depends", "after"},
        {"depends_on", "after"}, {"dependencies", "after"},
        {"cpus", "cpus"},        {"cpu", "cpus"},
        {"cores", "cpus"},       {"gpus", "gpus"},
        {"gpu", "gpus"},         {"slots", "slots"},
        {"slot", "slots"},       {"mem_bytes", "mem_bytes"},
        {"mem_mb", "mem_bytes"}, {"mem_gb", "mem_bytes"},
        {"runtime", "runtime"},
    };

    json_object_object_foreach (item, key, value) {
        (void)value;
        for (int i = 0; i < SX_COUNT(misspellings); i++)
            if (!strcasecmp(key, misspellings[i][0]) && strcmp(key, misspellings[i][1]) != 0)
                return sx_fail(reader->err, EINVAL, "%s '%s': '%s' is not a field; write '%s'",
                               owner, name, key, misspellings[i][1]);
    }
    return 0;
}

/* Leaves *out alone if the key is absent. */
static int read_count(struct sx_workflow_reader *reader, json_object *item, const char *owner,
                      const char *name, const char *key, int low, int *out)
{
    json_object *value = sx_json_get(item, key);
    double number;

    if (!value)
        return 0;
    if (sx_workflow_read_number(reader, value, owner, name, key, low, SX_MAX_SLOTS, &number) < 0)
        return -1;
    if (number != floor(number))
        return sx_fail(reader->err, EINVAL, "%s '%s': its %s must be a whole number, not %g", owner,
                       name, key, number);
    *out = (int)number;
    return 0;
}

static int read_resources(struct sx_workflow_reader *reader, json_object *item, const char *owner,
                          const char *name, int *gpus, double *memory)
{
    static const char *const memory_keys[] = {"mem_bytes", "mem", "memory"};

    for (int i = 0; i < SX_COUNT(memory_keys); i++) {
        json_object *value = sx_json_get(item, memory_keys[i]);

        if (value && sx_workflow_read_number(reader, value, owner, name, "memory in bytes", 0,
                                             MAX_BYTES, memory) < 0)
            return -1;
    }
    if (check_spelling(reader, item, owner, name) < 0)
        return -1;
    return read_count(reader, item, owner, name, "gpus", 0, gpus);
}

static const char *type_of(json_object *node)
{
    const char *type = sx_workflow_read_text(sx_json_get(node, "type"));

    return type ? type : sx_workflow_read_text(sx_json_get(node, "name"));
}

static int read_nodes(struct sx_workflow_reader *reader, json_object *nodes)
{
    int count = sx_json_length(nodes);

    if (count == 0)
        return sx_fail(reader->err, EINVAL, "'nodes' must list at least one node");
    for (int n = 0; n < count; n++) {
        json_object *item = json_object_array_get_idx(nodes, n);

        if (!sx_workflow_read_text(sx_json_get(item, "name")))
            return sx_fail(reader->err, EINVAL, "node number %d has no name", n + 1);
        if (sx_strtab_add(&reader->types, type_of(item)) < 0)
            return sx_fail_memory(reader->err);
    }
    if (!(reader->problem = sx_problem_create(reader->types.count, reader->err)))
        return -1;
    for (int n = 0; n < count; n++) {
        json_object *item = json_object_array_get_idx(nodes, n);
        const char *name = sx_workflow_read_text(sx_json_get(item, "name"));

        if (sx_strtab_find(&reader->problem->strings, name) >= 0)
            return sx_fail(reader->err, EINVAL, "node '%s' is listed twice", name);

        struct sx_plan_node *node = sx_problem_add_node(
            reader->problem, name, sx_strtab_find(&reader->types, type_of(item)), reader->err);

        if (!node || read_count(reader, item, "node", name, "slots", 1, &node->slots) < 0 ||
            read_resources(reader, item, "node", name, &node->gpus, &node->memory) < 0)
            return -1;
    }
    return 0;
}

static int read_runtimes(struct sx_workflow_reader *reader, json_object *given, int task)
{
    const char *id = reader->problem->tasks[task].id;
    double *runtime = sx_problem_runtimes(reader->problem, task), seconds;

    if (!json_object_is_type(given, json_type_object)) {
        if (sx_workflow_read_number(reader, given, "task", id, "runtime", 0, SX_MAX_SECONDS,
                                    &seconds) < 0)
            return -1;
        for (int type = 0; type < reader->types.count; type++)
            runtime[type] = seconds;
        return 0;
    }
    json_object_object_foreach (given, name, value) {
        int type = sx_strtab_find(&reader->types, name);

        if (!value)
            continue;
        if (sx_workflow_read_number(reader, value, "task", id, "run time", 0, SX_MAX_SECONDS,
                                    &seconds) < 0)
            return -1;
        if (type >= 0)
            runtime[type] = seconds;
        for (int other = 0; type < 0 && other < reader->types.count; other++)
            if (!strcasecmp(name, reader->types.text[other]))
                return sx_fail(reader->err, EINVAL, "task '%s': the node type is '%s', not '%s'",
                               id, reader->types.text[other], name);
    }
    return 0;
}

static int read_task(struct sx_workflow_reader *reader, json_object *item)
{
    struct sx_problem *problem = reader->problem;
    struct sx_task *task =
        sx_workflow_add_task(reader, sx_workflow_read_text(sx_json_get(item, "id")));
    const char *array = sx_workflow_read_text(sx_json_get(item, "array"));
    json_object *cv = sx_json_get(item, "cv");

    if (!task || read_resources(reader, item, "task", task->id, &task->gpus, &task->memory) < 0 ||
        read_count(reader, item, "task", task->id, "cpus", 1, &task->cpus) < 0)
        return -1;
    task->cv = NAN;
    if (cv && sx_workflow_read_number(reader, cv, "task", task->id, "cv", 0, 10, &task->cv) < 0)
        return -1;
    if (array && (task->stage = sx_strtab_add(&problem->stages, array)) < 0)
        return sx_fail_memory(reader->err);
    return read_runtimes(reader, sx_json_get(item, "runtime"), problem->task_count - 1);
}

/* One delay task waits for all of an array's tasks, so waiting for an array takes one edge. */
static int join_arrays(struct sx_workflow_reader *reader)
{
    struct sx_problem *problem = reader->problem;
    int tasks = problem->task_count;

    for (int stage = 0; stage < problem->stages.count; stage++) {
        const char *name = problem->stages.text[stage];

        if (sx_strtab_find(&reader->ids, name) >= 0)
            return sx_fail(reader->err, EINVAL, "'%s' names both a task and an array", name);
        if (sx_strtab_add(&reader->ids, name) < 0)
            return sx_fail_memory(reader->err);
        if (sx_problem_add_delay(problem, name, 0, reader->err) < 0)
            return -1;
    }
    for (int t = 0; t < tasks; t++)
        if (problem->tasks[t].stage >= 0 &&
            sx_problem_add_edge(problem, t, tasks + problem->tasks[t].stage, 0, reader->err) < 0)
            return -1;
    return 0;
}

static int link_task(struct sx_workflow_reader *reader, int task, const char *name, double cost)
{
    int parent = sx_workflow_read_parent(reader, task, name);

    return parent < 0 ? -1 : sx_problem_add_edge(reader->problem, parent, task, cost, reader->err);
}

static int read_parents(struct sx_workflow_reader *reader, json_object *after, int task)
{
    const char *id = reader->problem->tasks[task].id;

    if (!after || json_object_is_type(after, json_type_array)) {
        for (int i = 0; i < sx_json_length(after); i++)
            if (link_task(reader, task, sx_workflow_read_text(json_object_array_get_idx(after, i)),
                          0) < 0)
                return -1;
        return 0;
    }
    if (!json_object_is_type(after, json_type_object))
        return sx_fail(reader->err, EINVAL,
                       "task '%s': 'after' must map each parent to a transfer time", id);
    json_object_object_foreach (after, name, value) {
        double cost;

        if (sx_workflow_read_number(reader, value, "task", id, "transfer time", 0, SX_MAX_SECONDS,
                                    &cost) < 0 ||
            link_task(reader, task, name, cost) < 0)
            return -1;
    }
    return 0;
}

int sx_workflow_read_native(struct sx_workflow_reader *reader, json_object *root)
{
    json_object *tasks = sx_json_get(root, "tasks");
    int count = sx_json_length(tasks), rc;
    double *speed = NULL;

    if (reader->options->nodes && sx_json_get(root, "nodes"))
        return sx_fail(reader->err, EINVAL, "the file lists its nodes, so --nodes does not apply");
    rc = reader->options->nodes ? sx_workflow_read_listed_nodes(reader, &speed)
                                : read_nodes(reader, sx_json_get(root, "nodes"));
    for (int t = 0; t < count && rc == 0; t++) {
        json_object *item = json_object_array_get_idx(tasks, t);
        bool by_type = json_object_is_type(sx_json_get(item, "runtime"), json_type_object);

        rc = read_task(reader, item);
        for (int type = 0; rc == 0 && speed && !by_type && type < reader->types.count; type++)
            sx_problem_runtimes(reader->problem, t)[type] /= speed[type];
    }
    free(speed);
    if (rc == 0)
        rc = join_arrays(reader);
    for (int t = 0; t < count && rc == 0; t++)
        rc = read_parents(reader, sx_json_get(json_object_array_get_idx(tasks, t), "after"), t);
    return rc;
}
