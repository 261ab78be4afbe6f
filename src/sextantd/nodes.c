#include "sextantd/nodes.h"

#include <math.h>

const char *sx_nodes_type(struct sx_daemon *daemon, const char *node, const char *described)
{
    (void)daemon;
    (void)node;
    return described;
}

void sx_nodes_refine(struct sx_daemon *daemon)
{
    (void)daemon;
}

const char *sx_nodes_label(struct sx_daemon *daemon, const char *type)
{
    (void)daemon;
    return type;
}

double sx_nodes_price(struct sx_daemon *daemon, const char *type)
{
    (void)daemon;
    (void)type;
    return NAN;
}

const struct sx_part sx_nodes_part = {0};
