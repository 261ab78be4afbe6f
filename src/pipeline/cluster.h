#ifndef SEXTANT_PIPELINE_CLUSTER_H
#define SEXTANT_PIPELINE_CLUSTER_H

#include "job/input_sizes.h"
#include "pipeline/pipeline.h"
#include "plan/problem.h"
#include "plan/resource_profile.h"
#include "predict/model.h"

/* A snapshot together with what has been learned: what is free, and how long things will take. */

/* Where run times come from. */
struct sx_predictor {
    struct sx_model *model;
    /* The sizes of a job's inputs, or NULL. They must last as long as the cluster. */
    const struct sx_input_sizes *(*sizes)(void *context, const struct sx_job *job);
    void *context;
};

/* A running job's hold on one host, or that of a task which has just been told to start. */
struct sx_cluster_alloc {
    const struct sx_job *job;
    int task, pipeline;
    int next;               /* on the same host, or -1 */
    double remaining_s, cv; /* NaN until asked for */
    int samples;            /* behind that estimate */
    bool late;              /* it has run for longer than 19 in 20 would */
};

struct sx_cluster_node {
    struct sx_plan_node spec; /* its type is the model's */
    struct sx_resource_set free;
    int first_alloc, alloc_count;
    /* For the pipeline in hand, in seconds: the work that is ahead of it in the queue, and when
     * backfill's first reservation for a job ahead begins. See queue.h. */
    double queue_wait_s, reserved_in_s;
};

struct sx_cluster {
    const struct sx_pipelines *all;
    const struct sx_predictor *predictor;
    struct sx_cluster_node *nodes; /* by host */
    struct sx_cluster_alloc *allocs;
    int alloc_count;
    double *work;    /* by job of the snapshot: its CPU seconds, or 0 until that is asked for */
    int user_starts; /* tasks of the user in hand that have been told to start */
};

/* Estimates the tasks of one job's record. */
struct sx_job_predictor {
    struct sx_model *model;
    const struct sx_job *job;
    const struct sx_input_sizes *sizes;
    struct sx_fallback fallback;
};

/* Returns 0, or -1 (ENOMEM). Clear the cluster in either case. */
int sx_cluster_init(struct sx_cluster *cluster, const struct sx_pipelines *all,
                    const struct sx_predictor *predictor);
void sx_cluster_clear(struct sx_cluster *cluster);

/* Forgets what was in store for the last pipeline, to plan one of this user's. */
void sx_cluster_turn_to(struct sx_cluster *cluster, int64_t uid);

/* Takes room on the host for a task. Returns 0, or -1 (ENOMEM). */
int sx_cluster_allocate(struct sx_cluster *cluster, const struct sx_job *job, int task, int host,
                        int pipeline);

/* What the job takes on the host. */
struct sx_resource_set sx_cluster_demand(const struct sx_cluster *cluster, const struct sx_job *job,
                                         int host);

/* How many more of a pending job's tasks its limits let start now. */
int sx_cluster_headroom(const struct sx_cluster *cluster, const struct sx_job *job);

/* Whether a steerable job could start on the host now. */
bool sx_cluster_has_room(const struct sx_cluster *cluster, const struct sx_job *job, int host);

/* The tenant, with its remaining time worked out. */
const struct sx_cluster_alloc *sx_cluster_predict_alloc(struct sx_cluster *cluster, int alloc,
                                                        int host);

/* A task as the model sees it. sizes may be NULL. */
struct sx_features sx_predictor_features(int64_t uid, int64_t id, int task,
                                         const struct sx_job_key *traits,
                                         const struct sx_input_sizes *sizes);

struct sx_job_predictor sx_job_predictor_for(const struct sx_predictor *predictor,
                                             const struct sx_job *job);
struct sx_estimate sx_job_predictor_estimate(const struct sx_job_predictor *estimator, int task,
                                             int type);

/* The mean of an estimate, within the job's time limit, with the time that Slurm takes to start
 * the next task. */
double sx_job_predictor_mean(const struct sx_job_predictor *estimator, struct sx_predictive guess);

#endif
