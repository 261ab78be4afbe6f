#ifndef SEXTANT_PROTO_AUTH_H
#define SEXTANT_PROTO_AUTH_H

#include "proto/config.h"
#include "common/json.h"

/* The greeting on a TCP connection, in which each side authenticates itself with munge.
 * The client goes first. The daemon's credential can be decoded only by that client's user, so
 * nobody can collect a credential of the daemon's to show elsewhere. */

/* Connects to the daemon. Returns the descriptor, or -1. */
int sx_auth_connect(const struct sx_config *config, double deadline, struct sx_error *err);

/* The daemon's side: its answer, which the caller owns, with the client's user in *uid; or NULL.
 * since is when it began to listen. An older credential may have been collected by whoever had the
 * port before. */
json_object *sx_auth_answer(const struct sx_config *config, json_object *greeting, double since,
                            uid_t *uid, struct sx_error *err);

#endif
