#ifndef SEXTANT_PREDICT_PREDICTOR_H
#define SEXTANT_PREDICT_PREDICTOR_H

#include "job/input_sizes.h"
#include "job/snapshot.h"
#include "predict/model.h"

/* Run times for a snapshot's jobs: from the regression where that explains them, and otherwise from
 * a fallback. */

/* From a task's end to the next one's start on its CPUs. */
#define SX_TURNAROUND_S 0.25

struct sx_predictor {
    struct sx_model *model;
    /* The sizes of a job's inputs, or NULL. They must last as long as its sx_job_predictor. */
    const struct sx_input_sizes *(*sizes)(void *context, const struct sx_job *job);
    /* Its run time by its hint or its nearest neighbours. The input_bytes are not read. */
    struct sx_fallback (*fallback)(void *context, const struct sx_job *job);
    /* See struct sx_features. It is asked after the sizes, and may be NULL. */
    bool (*has_new_inputs)(void *context, const struct sx_job *job);
    void *context;
};

/* The same for the tasks of one job record. It owns nothing. */
struct sx_job_predictor {
    struct sx_model *model;
    const struct sx_job *job;
    const struct sx_input_sizes *sizes;
    bool has_new_inputs;
    struct sx_fallback fallback;
};

/* A task as the model sees it. sizes may be NULL. */
struct sx_features sx_predictor_features(int64_t uid, int64_t id, int task,
                                         const struct sx_job_key *key,
                                         const struct sx_input_sizes *sizes);

struct sx_job_predictor sx_job_predictor_for(const struct sx_predictor *predictor,
                                             const struct sx_job *job);

/* type is the model's number of a node type. */
struct sx_estimate sx_job_predictor_estimate(const struct sx_job_predictor *predictor, int task,
                                             int type);

/* Whether the regression is the better guide. It is not for a plain job of unknown input whose
 * kind's runs differ widely, as tests, crashes and real runs do. */
bool sx_predictor_explains(const struct sx_features *features, const struct sx_estimate *estimate);

/* The mean in seconds, capped by the job's time limit, plus SX_TURNAROUND_S. */
double sx_job_predictor_mean(const struct sx_job_predictor *predictor, struct sx_predictive log);

#endif
