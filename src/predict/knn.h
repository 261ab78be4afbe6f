#ifndef SEXTANT_PREDICT_KNN_H
#define SEXTANT_PREDICT_KNN_H

#include "job/evidence_level.h"
#include "predict/distribution.h"
#include "predict/knn_history.h"

/* Predicts any job's run time or peak memory from its nearest neighbours: its user's latest runs
 * and running jobs, and behind those the cluster's. It learns which neighbours to trust, and keeps
 * score of its quantiles, from its own predictions. doc/learning.md has the method. Not
 * thread-safe. */
struct sx_knn;

/* A job between its submission and its end. */
struct sx_knn_case;

struct sx_knn_prediction {
    struct sx_distribution distribution; /* always known */
    enum sx_evidence_level evidence;
};

/* Values are of order 1 to 10^8, as seconds and MiB are. With capped, none exceeds its job's limit.
 * The caller owns the result, and must end or cancel all its cases first. NULL means ENOMEM. */
struct sx_knn *sx_knn_create(bool capped);
void sx_knn_destroy(struct sx_knn *knn); /* accepts NULL */

/* For a job that is not submitted. It changes nothing. */
struct sx_knn_prediction sx_knn_predict(struct sx_knn *knn, const struct sx_knn_job *job,
                                        double now);

/* Predicts, and remembers that. NULL means ENOMEM, with the prediction still made. */
struct sx_knn_case *sx_knn_submit(struct sx_knn *knn, const struct sx_knn_job *job, double now,
                                  struct sx_knn_prediction *prediction);

/* The functions below accept NULL for a case. */

/* From now on, its time so far is a lower bound on its value. */
void sx_knn_start(struct sx_knn_case *known, double now);

/* Learns a run, and frees its case. Returns 0, or -1 (ENOMEM). */
int sx_knn_end(struct sx_knn *knn, struct sx_knn_case *known, const struct sx_knn_run *run);

/* Frees the case of a job that will have no value. */
void sx_knn_cancel(struct sx_knn *knn, struct sx_knn_case *known);

/* Keeps only so many of a kind's latest runs. */
void sx_knn_forget(struct sx_knn *knn, int64_t uid, int64_t kind, int keep);

#endif
