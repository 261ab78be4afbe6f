#ifndef SEXTANT_PREDICT_KNN_FEATURES_H
#define SEXTANT_PREDICT_KNN_FEATURES_H

#include "predict/knn_history.h"

/* How a neighbour differs from the job that is predicted. Its weight is log-linear in these. */
enum sx_knn_feature {
    SX_KNN_BIAS,
    /* What it is. */
    SX_KNN_OTHER_WORK,
    SX_KNN_OTHER_KIND,
    SX_KNN_OTHER_NAME,
    SX_KNN_INPUT_DISTANCE,
    /* What it asked for. */
    SX_KNN_OTHER_REQUEST,
    SX_KNN_OTHER_LIMIT,
    SX_KNN_LIMIT_DISTANCE,
    SX_KNN_LIMIT_BELOW,
    SX_KNN_OTHER_CPUS,
    SX_KNN_CPU_DISTANCE,
    SX_KNN_OTHER_NODES,
    SX_KNN_OTHER_GPUS,
    SX_KNN_OTHER_PARTITION,
    SX_KNN_OTHER_SECOND_LIMIT,
    /* When it came. */
    SX_KNN_RANK,
    SX_KNN_LIKE_RANK,
    SX_KNN_END_AGE,
    SX_KNN_SUBMIT_AGE,
    SX_KNN_GAP_DISTANCE,
    SX_KNN_PLACE_DISTANCE,
    SX_KNN_SAME_PLACE,
    /* How it went. */
    SX_KNN_FAILED,
    SX_KNN_HIT_LIMIT,
    SX_KNN_SHORT,
    SX_KNN_SHARE_OF_LIMIT,
    SX_KNN_OVER_LIMIT,
    SX_KNN_MULTIPLICITY, /* how many running jobs it stands for */
    SX_KNN_FEATURES
};

struct sx_knn_neighbour {
    float features[SX_KNN_FEATURES];
    float log_value; /* so far, if it is running */
    float log_limit;
    bool running;
};

struct sx_knn_neighbour sx_knn_neighbour_past(const struct sx_knn_job *job,
                                              struct sx_knn_past_neighbour past, double now);

/* One of the user's running jobs, which stands for so many. */
struct sx_knn_neighbour sx_knn_neighbour_running(const struct sx_knn_job *job,
                                                 const struct sx_knn_job *running, double elapsed_s,
                                                 double multiplicity);

#endif
