#ifndef SEXTANT_CLUSTER_H
#define SEXTANT_CLUSTER_H

#include "common/sizes.h"
#include "pipeline/pipeline.h"
#include "plan/problem.h"
#include "plan/timeline.h"
#include "predict/model.h"

/* A snapshot together with what has been learned: what is free, and how long things will take. */

/* Where run times come from. */
struct sx_knowledge {
    struct sx_model *model;
    /* The sizes of a job's inputs, or NULL. They must last as long as the cluster. */
    const struct sx_sizes *(*sizes)(void *context, const struct sx_job *job);
    void *context;
};

/* A running job's hold on one host, or that of a task which has just been told to start. */
struct sx_tenant {
    const struct sx_job *job;
    int task, pipeline;
    int next;             /* on the same host, or -1 */
    double remaining, cv; /* NaN until asked for */
    int samples;          /* behind that estimate */
    bool late;            /* it has run for longer than 19 in 20 would */
};

struct sx_site {
    struct sx_node node; /* its type is the model's */
    struct sx_load free;
    int first_tenant, tenant_count;
    /* For the pipeline in hand, in seconds: the work that is ahead of it in the queue, and when
     * backfill's first reservation for a job ahead begins. See queue.h. */
    double backlog, claimed;
};

struct sx_cluster {
    const struct sx_pipelines *all;
    const struct sx_knowledge *knowledge;
    struct sx_site *sites; /* by host */
    struct sx_tenant *tenants;
    int tenant_count;
    double *work;    /* by job of the snapshot: its CPU seconds, or 0 until that is asked for */
    int user_starts; /* tasks of the user in hand that have been told to start */
};

/* Estimates the tasks of one job's record. */
struct sx_estimator {
    struct sx_model *model;
    const struct sx_job *job;
    const struct sx_sizes *sizes;
    struct sx_fallback fallback;
};

/* Returns 0, or -1 (ENOMEM). Clear the cluster in either case. */
int sx_cluster_init(struct sx_cluster *cluster, const struct sx_pipelines *all,
                    const struct sx_knowledge *knowledge);
void sx_cluster_clear(struct sx_cluster *cluster);

/* Forgets what was in store for the last pipeline, to plan one of this user's. */
void sx_cluster_turn_to(struct sx_cluster *cluster, int64_t uid);

/* Takes room on the host for a task. Returns 0, or -1 (ENOMEM). */
int sx_cluster_occupy(struct sx_cluster *cluster, const struct sx_job *job, int task, int host,
                      int pipeline);

/* What the job takes on the host. */
struct sx_load sx_cluster_load(const struct sx_cluster *cluster, const struct sx_job *job,
                               int host);

/* How many more of a pending job's tasks its limits let start now. */
int sx_cluster_headroom(const struct sx_cluster *cluster, const struct sx_job *job);

/* Whether a steerable job could start on the host now. */
bool sx_cluster_has_room(const struct sx_cluster *cluster, const struct sx_job *job, int host);

/* The tenant, with its remaining time worked out. */
const struct sx_tenant *sx_cluster_tenant(struct sx_cluster *cluster, int tenant, int host);

/* A task as the model sees it. sizes may be NULL. */
struct sx_subject sx_subject_of(int64_t uid, int64_t id, int task, const struct sx_traits *traits,
                                const struct sx_sizes *sizes);

struct sx_estimator sx_estimator_for(const struct sx_knowledge *knowledge,
                                     const struct sx_job *job);
struct sx_estimate sx_estimator_run(const struct sx_estimator *estimator, int task, int type);

/* The mean of an estimate, within the job's time limit, with the time that Slurm takes to start
 * the next task. */
double sx_estimator_mean(const struct sx_estimator *estimator, struct sx_guess guess);

#endif
