#ifndef SEXTANT_ENGINE_CONFIG_SEARCH_H
#define SEXTANT_ENGINE_CONFIG_SEARCH_H

#include "advice/kind_profile.h"
#include "engine/node_groups.h"
#include "engine/request_log.h"

/* Runs the optimiser of src/bayesopt for one kind, over the cluster's node types and the counts
 * that the job could ask for. It goes in two steps, so that the caller can release the engine for
 * the slow one. */
struct sx_config_search;

/* Copies what it needs. The request may be NULL, for the one that the log has of the kind's latest
 * run. The caller owns the result. NULL on failure. */
struct sx_config_search *
sx_config_search_create(struct sx_engine *engine, const struct sx_node_groups *groups,
                        const struct sx_kind_profile *profile, const struct sx_job_request *request,
                        const struct sx_request_log *log, struct sx_error *err);
void sx_config_search_destroy(struct sx_config_search *search); /* accepts NULL */

/* It does not touch the engine. The search owns the scaling's points, of which there are none if
 * there is nothing to choose between, or to go on. Returns 0, or -1 (ENOMEM, EDOM). */
int sx_config_search_run(struct sx_config_search *search, struct sx_scaling *scaling,
                         struct sx_error *err);

#endif
