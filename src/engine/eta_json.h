#ifndef SEXTANT_ENGINE_ETA_JSON_H
#define SEXTANT_ENGINE_ETA_JSON_H

#include "common/units.h"
#include "engine/eta.h"

/* The answers to `sextant eta`. Their times count from now. */

/* A job or task as squeue writes it. */
struct sx_shortstr sx_eta_id_text(int64_t id, int task);

/* Writes what sx_eta_prepare() has found, with an object in "stages" for each of the lookup's. */
void sx_eta_write_prepared(const struct sx_eta *eta, const struct sx_engine *engine,
                           const struct sx_pipeline_lookup *lookup, json_object *answer);

/* Adds what sx_eta_forecast() has found, and the start of the job that was asked about. */
void sx_eta_write_forecast(const struct sx_eta *eta, const struct sx_pipeline_lookup *lookup,
                           int64_t job, double now, json_object *answer);

/* Lists a page of the user's jobs and arrays in the latest snapshot: those after the request's id
 * "after", with the id to go on from in "next". One that is in a pipeline has only that pipeline's
 * id, as its times take a forecast. If the request has "unlisted" jobs, which the snapshot lacks,
 * those are listed instead. Returns 0, or -1 (ENOMEM). */
int sx_eta_write_jobs(struct sx_engine *engine, int64_t uid, const json_object *request, double now,
                      json_object *answer);

enum {
    SX_ETA_PAGE_JOBS = 200 /* so that the engine is not held for long */
};

#endif
