#ifndef SEXTANT_PROTO_CLIENT_H
#define SEXTANT_PROTO_CLIENT_H

#include <argp.h>
#include <stdint.h>

#include "common/error.h"
#include "common/json.h"

/* Sends one request to the daemon, and frees it. The caller owns the answer. NULL on failure. */
json_object *sx_client_call(json_object *request, struct sx_error *err);

/* The same, waiting no longer than this for the connection, and again for the answer. */
json_object *sx_client_call_within(json_object *request, double seconds, struct sx_error *err);

/* The id in a job's name such as 12, 12_3, 12_[1-5], 12+0, 12.batch or "12;cluster"; or 0. */
int64_t sx_client_job_id(const char *text);

/* The same for a subcommand's argument, where anything else is wrong usage. */
int64_t sx_client_job_argument(struct argp_state *state, const char *text);

/* A request of that type about a job. */
json_object *sx_client_job_request(const char *type, int64_t id);

#endif
