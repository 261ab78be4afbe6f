#include "sextantd/routes.h"

#include <string.h>

#include "proto/wire.h"

static const struct sx_route core_routes[] = {
    {"snapshot", SX_CONTROLLER, sx_handle_snapshot},
    {"reports", SX_CONTROLLER, sx_handle_reports},
    {"import", SX_ADMIN, sx_handle_import},
    {"eta", SX_ANY_USER, sx_handle_eta},
    {"gantt", SX_ANY_USER, sx_handle_gantt},
    {"status", SX_ANY_USER, sx_handle_status},
    {0},
};

static const struct sx_route *find_in(const struct sx_route *route, const char *type)
{
    while (route && route->type && strcmp(route->type, type) != 0)
        route++;
    return route && route->type ? route : NULL;
}

static const struct sx_route *find_route(const char *type)
{
    const struct sx_route *route = find_in(core_routes, type);

    for (int i = 0; !route && sx_modules[i]; i++)
        route = find_in(sx_modules[i]->routes, type);
    return route;
}

const struct sx_route *sx_routes_find(struct sx_rpc *rpc)
{
    const char *type = sx_json_string(rpc->request, "type", "");
    const struct sx_route *route = find_route(type);

    if (sx_json_number(rpc->request, "protocol", 0) != SX_PROTOCOL)
        sx_error_set(&rpc->err, EPROTO, "this sextantd speaks protocol %d", SX_PROTOCOL);
    else if (!route)
        sx_error_set(&rpc->err, ENOSYS, "this sextantd knows no request '%.40s'", type);
    else if (route->sender == SX_CONTROLLER && !rpc->controller)
        sx_error_set(&rpc->err, EACCES, "only slurmctld may send '%s'", type);
    else if (route->sender == SX_ADMIN && !rpc->admin)
        sx_error_set(&rpc->err, EACCES, "only root, Slurm's user and sextantd's may %s", type);
    else
        return route;
    return NULL;
}
