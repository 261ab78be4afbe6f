#ifndef SEXTANT_PREDICT_KNN_HISTORY_H
#define SEXTANT_PREDICT_KNN_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

/* One user's latest runs, from which a job's nearest neighbours are taken. */

/* What is known of a job at its submission. A logarithm is NaN if the figure is not given. */
struct sx_knn_job {
    int64_t uid;
    int64_t kind, name_hash, exact_hash; /* see struct sx_kind */
    double submit;
    uint32_t partition;    /* a hash of its name */
    uint32_t request_hash; /* of its kind, limit, CPUs and GPUs: equal for like requests */
    float log_limit;       /* on the value that is predicted */
    float log_other_limit; /* on memory if the value is a time, and the reverse */
    float log_cpus, log_nodes, log_gpus, log_input;

    /* The model fills these in. A burst is a user's submissions that follow within a minute. */
    float log_gap;   /* since its user's previous submission */
    float log_place; /* in its burst */
};

struct sx_knn_run {
    struct sx_knn_job job;
    double end;
    float log_value;
    bool failed;    /* or it was stopped from outside */
    bool hit_limit; /* on the value */
};

/* Starts zeroed. */
struct sx_knn_history {
    struct sx_knn_run *runs; /* in the order in which they ended */
    int count;
};

enum {
    SX_KNN_MAX_PAST_NEIGHBOURS = 56
};

struct sx_knn_past_neighbour {
    const struct sx_knn_run *run;
    int rank;      /* how many of the user's runs ended later */
    int like_rank; /* the same among like requests, if it is one */
};

void sx_knn_history_clear(struct sx_knn_history *history);

/* Returns 0, or -1 (ENOMEM). */
int sx_knn_history_add(struct sx_knn_history *history, const struct sx_knn_run *run);

/* Keeps only so many of a kind's latest runs. */
void sx_knn_history_forget(struct sx_knn_history *history, int64_t kind, int keep);

/* Takes the latest few of each step: like requests, the very same work, the kind or the name, and
 * any job of the user's. Returns their number. They last until the history changes. */
int sx_knn_history_neighbours(const struct sx_knn_history *history, const struct sx_knn_job *job,
                              struct sx_knn_past_neighbour found[SX_KNN_MAX_PAST_NEIGHBOURS]);

static inline bool sx_knn_same_work(const struct sx_knn_job *a, const struct sx_knn_job *b)
{
    return a->exact_hash && a->exact_hash == b->exact_hash && a->kind == b->kind;
}

/* Runs from accounting have only a name, which then stands for the kind. */
static inline bool sx_knn_is_similar(const struct sx_knn_job *a, const struct sx_knn_job *b)
{
    return (a->kind && a->kind == b->kind) || (a->name_hash && a->name_hash == b->name_hash);
}

#endif
