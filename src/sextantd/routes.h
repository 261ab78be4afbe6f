#ifndef SEXTANT_SEXTANTD_ROUTES_H
#define SEXTANT_SEXTANTD_ROUTES_H

#include "sextantd/daemon.h"

/* The route of the call's request, if its sender may use it. Otherwise NULL, with call->err. */
const struct sx_route *sx_routes_find(struct sx_rpc *rpc);

#endif
