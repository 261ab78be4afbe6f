#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/units.h"
#include "formats/workflow_reader.h"

/* One item of a list of nodes, TYPE:COUNTxSLOTS@SPEED, cut up in place. */
static int add_group(struct sx_workflow_reader *reader, char *item, double *speeds)
{
    char *speed_text = item, *slots_text, *name, *count_text;

    slots_text = strsep(&speed_text, "@");
    name = strsep(&slots_text, ":");
    count_text = strsep(&slots_text, "xX");

    double count = count_text ? sx_units_parse_number(count_text) : NAN;
    double slots = slots_text ? sx_units_parse_number(slots_text) : NAN;
    double speed = speed_text ? sx_units_parse_number(speed_text) : 1;
    int type = reader->types.count;

    if (!*name || !(count >= 1 && slots >= 1 && speed >= 1e-6 && speed <= 1e6) ||
        count != floor(count) || slots != floor(slots))
        return sx_fail(reader->err, EINVAL,
                       "--nodes: '%s' needs a count, slots and a speed above 0, as in fast:2x4@1.0",
                       name);
    if (count > SX_MAX_NODES || slots > SX_MAX_SLOTS)
        return sx_fail(reader->err, E2BIG,
                       "--nodes: '%s' is over the limit of %d nodes of %d slots", name,
                       SX_MAX_NODES, SX_MAX_SLOTS);
    if (sx_strtab_add(&reader->types, name) != type)
        return sx_fail(reader->err, EINVAL, "--nodes: type '%s' is listed twice", name);
    speeds[type] = speed;
    for (int i = 1; i <= count; i++) {
        char label[128];

        /* The dash keeps node 11 of type t1 apart from node 1 of type t11. */
        snprintf(label, sizeof(label), "%.100s%s%d", name,
                 strchr("0123456789", name[strlen(name) - 1]) ? "-" : "", i);

        struct sx_plan_node *node = sx_problem_add_node(reader->problem, label, type, reader->err);

        if (!node)
            return -1;
        node->slots = (int)slots;
    }
    return 0;
}

int sx_workflow_read_listed_nodes(struct sx_workflow_reader *reader, double **speed)
{
    const char *list = reader->options->nodes;
    int types = 1, rc = 0;

    for (const char *c = list; *c; c++)
        types += *c == ',';

    char *copy = strdup(list), *rest = copy;

    if (!copy || !SX_NEW(*speed, types) || !(reader->problem = sx_problem_create(types, NULL)))
        rc = sx_fail_memory(reader->err);
    for (char *item; rc == 0 && (item = strsep(&rest, ","));)
        rc = add_group(reader, item + strspn(item, " "), *speed);
    free(copy);
    return rc;
}
