#include "predict/knn.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hashtab.h"
#include "common/random.h"
#include "predict/calibration.h"
#include "predict/knn_mixture.h"

#define BURST_GAP_S 60.0
#define MAX_GAP_S 86400.0

/* The prior is a histogram of the cluster's values, in e-folds below their limit, for each e-fold
 * of the limit. It is coarse, and takes one run of a user's an hour, so it shows nobody's job. */
#define PRIOR_INTERVAL_S 3600.0
#define PRIOR_DECAY (1 / 64.0F)
#define LOG_NO_LIMIT 14.0F /* stands in for the limit of a job that has none */

enum {
    PRIORS = 20, /* the first is for no limit */

    /* A case keeps its mixture to learn from, at 7 KiB. Of a burst the first few do, and then fewer
     * and fewer, as they would all teach the same. */
    MAX_MIXTURES = 8192,
    MAX_USER_MIXTURES = 256,
    FIRST_OF_BURST = 4,
};

/* Until the cluster's own runs outweigh it. */
static const float first_prior[SX_KNN_PRIOR_POINTS] = {1, 1, 1, 1, 0.7F, 0.5F, 0.3F};
static const float first_prior_without_limit[SX_KNN_PRIOR_POINTS] = {
    [4] = 0.3F, 0.5F, 0.7F, 0.7F, 0.7F, 0.7F, 0.7F, 0.7F, 0.5F};

struct knn_user {
    UT_hash_handle hh;
    int64_t uid;
    struct sx_knn_history history;
    struct sx_knn_offsets offsets;
    struct sx_knn_case **running;
    int running_count, mixtures;
    double last_submit, last_in_prior;
    int place; /* of the last submission in its burst */
    uint64_t random;
};

struct sx_knn_case {
    struct knn_user *user;
    struct sx_knn_job job;
    struct sx_knn_prediction prediction;
    struct sx_knn_mixture *mixture; /* or NULL */
    double start;
    int running_index; /* or -1 */
};

struct sx_knn {
    bool capped;
    struct knn_user *users;
    struct sx_knn_offsets offsets;
    float priors[PRIORS][SX_KNN_PRIOR_POINTS];
    struct sx_calibration calibrations[SX_EVIDENCE_EXACT + 1];
    struct sx_knn_mixture *scratch;
    int mixtures;
};

static size_t mixture_bytes(int neighbours)
{
    return sizeof(struct sx_knn_mixture) + neighbours * sizeof(struct sx_knn_neighbour);
}

struct sx_knn *sx_knn_create(bool capped)
{
    struct sx_knn *knn = calloc(1, sizeof(*knn));

    if (!knn || !(knn->scratch = malloc(mixture_bytes(SX_KNN_MAX_NEIGHBOURS)))) {
        free(knn);
        return NULL;
    }
    knn->capped = capped;
    for (int i = 0; i < PRIORS; i++)
        memcpy(knn->priors[i], i ? first_prior : first_prior_without_limit, sizeof(first_prior));
    return knn;
}

static void free_user(struct knn_user *user)
{
    sx_knn_history_clear(&user->history);
    free(user->running);
    free(user);
}

void sx_knn_destroy(struct sx_knn *knn)
{
    if (!knn)
        return;
    SX_HASHTAB_FREE(knn->users, free_user);
    free(knn->scratch);
    free(knn);
}

static struct knn_user *find_user(const struct sx_knn *knn, int64_t uid)
{
    struct knn_user *user;

    HASH_FIND(hh, knn->users, &uid, sizeof(uid), user);
    return user;
}

static struct knn_user *find_or_add_user(struct sx_knn *knn, int64_t uid)
{
    struct knn_user *user = find_user(knn, uid);

    if (user || !(user = calloc(1, sizeof(*user))))
        return user;
    user->uid = uid;
    user->last_submit = user->last_in_prior = -INFINITY;
    HASH_ADD(hh, knn->users, uid, sizeof(uid), user);
    if (SX_HASHTAB_ADDED(user))
        return user;
    free(user);
    return NULL;
}

static float *prior_of(struct sx_knn *knn, const struct sx_knn_job *job)
{
    return knn
        ->priors[isnan(job->log_limit) ? 0 : (int)fminf(fmaxf(job->log_limit, 1), PRIORS - 1)];
}

static float prior_top(const struct sx_knn_job *job)
{
    return isnan(job->log_limit) ? LOG_NO_LIMIT : job->log_limit;
}

static void add_to_prior(struct sx_knn *knn, const struct sx_knn_run *run)
{
    float *prior = prior_of(knn, &run->job), below = prior_top(&run->job) - run->log_value;

    for (int i = 0; i < SX_KNN_PRIOR_POINTS; i++)
        prior[i] *= 1 - PRIOR_DECAY;
    prior[(int)fminf(fmaxf(roundf(below), 0), SX_KNN_PRIOR_POINTS - 1)]++;
}

static void begin_mixture(struct sx_knn *knn, const struct sx_knn_job *job)
{
    struct sx_knn_mixture *mixture = knn->scratch;
    const float *prior = prior_of(knn, job);
    float total = 0;

    *mixture = (struct sx_knn_mixture){
        .log_limit = job->log_limit,
        .log_max = knn->capped && !isnan(job->log_limit) ? job->log_limit : INFINITY,
        .prior_top = prior_top(job)};
    for (int i = 0; i < SX_KNN_PRIOR_POINTS; i++)
        total += prior[i];
    for (int i = 0; i < SX_KNN_PRIOR_POINTS; i++)
        mixture->prior[i] = prior[i] / total;
}

static enum sx_evidence_level add_neighbours(struct sx_knn_mixture *mixture,
                                             const struct knn_user *user,
                                             const struct sx_knn_job *job, double now)
{
    struct sx_knn_past_neighbour past[SX_KNN_MAX_PAST_NEIGHBOURS];
    int count = sx_knn_history_neighbours(&user->history, job, past);
    int sampled = SX_MIN(user->running_count, SX_KNN_MAX_RUNNING_NEIGHBOURS);
    enum sx_evidence_level evidence = SX_EVIDENCE_NONE;

    for (int i = 0; i < count; i++) {
        enum sx_evidence_level level = sx_knn_same_work(&past[i].run->job, job) ? SX_EVIDENCE_EXACT
                                       : sx_knn_is_similar(&past[i].run->job, job)
                                           ? SX_EVIDENCE_SIMILAR
                                           : SX_EVIDENCE_USER;

        evidence = SX_MAX(evidence, level);
        mixture->neighbours[mixture->count++] = sx_knn_neighbour_past(job, past[i], now);
    }
    for (int i = 0; i < sampled; i++) {
        const struct sx_knn_case *running = user->running[i * user->running_count / sampled];

        mixture->neighbours[mixture->count++] = sx_knn_neighbour_running(
            job, &running->job, now - running->start, (double)user->running_count / sampled);
    }
    return evidence;
}

/* Leaves the mixture in knn->scratch. */
static struct sx_knn_prediction predict(struct sx_knn *knn, const struct knn_user *user,
                                        const struct sx_knn_job *job, double now)
{
    static const struct sx_knn_offsets none;
    struct sx_knn_prediction prediction = {.evidence = SX_EVIDENCE_NONE};
    double probabilities[SX_DISTRIBUTION_POINTS];

    begin_mixture(knn, job);
    if (user)
        prediction.evidence = add_neighbours(knn->scratch, user, job, now);
    sx_calibration_probabilities(&knn->calibrations[prediction.evidence], probabilities);
    prediction.distribution = sx_knn_mixture_quantiles(
        knn->scratch, &knn->offsets, user ? &user->offsets : &none, probabilities);
    return prediction;
}

struct sx_knn_prediction sx_knn_predict(struct sx_knn *knn, const struct sx_knn_job *job,
                                        double now)
{
    struct sx_knn_job alone = *job;

    alone.log_gap = alone.log_place = NAN;
    return predict(knn, find_user(knn, job->uid), &alone, now);
}

static void place_in_burst(struct knn_user *user, struct sx_knn_job *job)
{
    double gap_s = fmin(fabs(job->submit - user->last_submit), MAX_GAP_S);

    user->place = gap_s < BURST_GAP_S ? SX_MIN(user->place, 1 << 30) + 1 : 0;
    user->last_submit = job->submit;
    job->log_gap = log1pf((float)gap_s);
    job->log_place = log1pf((float)user->place);
}

static void keep_mixture(struct sx_knn *knn, struct sx_knn_case *known)
{
    struct knn_user *user = known->user;
    size_t bytes = mixture_bytes(knn->scratch->count);

    if (knn->scratch->count == 0 || knn->mixtures >= MAX_MIXTURES ||
        user->mixtures >= MAX_USER_MIXTURES ||
        sx_random_unit(&user->random) * user->place > FIRST_OF_BURST ||
        !(known->mixture = malloc(bytes)))
        return;
    memcpy(known->mixture, knn->scratch, bytes);
    knn->mixtures++;
    user->mixtures++;
}

struct sx_knn_case *sx_knn_submit(struct sx_knn *knn, const struct sx_knn_job *job, double now,
                                  struct sx_knn_prediction *prediction)
{
    struct knn_user *user = find_or_add_user(knn, job->uid);
    struct sx_knn_case *known = user ? malloc(sizeof(*known)) : NULL;

    if (!known) {
        *prediction = sx_knn_predict(knn, job, now);
        return NULL;
    }
    *known = (struct sx_knn_case){.user = user, .job = *job, .running_index = -1};
    place_in_burst(user, &known->job);
    *prediction = known->prediction = predict(knn, user, &known->job, now);
    keep_mixture(knn, known);
    return known;
}

void sx_knn_start(struct sx_knn_case *known, double now)
{
    struct knn_user *user = known ? known->user : NULL;

    if (!user || known->running_index >= 0 ||
        !sx_array_push(&user->running, &user->running_count, sizeof(void *)))
        return;
    known->start = now;
    known->running_index = user->running_count - 1;
    user->running[known->running_index] = known;
}

void sx_knn_cancel(struct sx_knn *knn, struct sx_knn_case *known)
{
    if (!known)
        return;

    struct knn_user *user = known->user;

    if (known->running_index >= 0) {
        user->running[known->running_index] = user->running[--user->running_count];
        user->running[known->running_index]->running_index = known->running_index;
    }
    knn->mixtures -= known->mixture != NULL;
    user->mixtures -= known->mixture != NULL;
    free(known->mixture);
    free(known);
}

int sx_knn_end(struct sx_knn *knn, struct sx_knn_case *known, const struct sx_knn_run *run)
{
    struct knn_user *user = known ? known->user : find_or_add_user(knn, run->job.uid);
    struct sx_knn_run ended = *run;

    ended.job.log_gap = known ? known->job.log_gap : NAN;
    ended.job.log_place = known ? known->job.log_place : NAN;
    if (knn->capped && ended.log_value > ended.job.log_limit)
        ended.log_value = ended.job.log_limit;
    if (known && known->mixture)
        sx_knn_mixture_learn(known->mixture, ended.log_value, &knn->offsets, &user->offsets);
    /* Slurm takes some seconds to stop a job at its limit. A quantile at the limit has then neither
     * held nor failed, so it counts as half of each. */
    for (int i = 0; known && i < 2; i++)
        sx_calibration_update(&knn->calibrations[known->prediction.evidence],
                              &known->prediction.distribution,
                              expf(i ? run->log_value : ended.log_value), 0.5);
    sx_knn_cancel(knn, known);
    if (!user)
        return -1;
    if (fabs(run->end - user->last_in_prior) >= PRIOR_INTERVAL_S) {
        user->last_in_prior = run->end;
        add_to_prior(knn, &ended);
    }
    return sx_knn_history_add(&user->history, &ended);
}

void sx_knn_forget(struct sx_knn *knn, int64_t uid, int64_t kind, int keep)
{
    struct knn_user *user = find_user(knn, uid);

    if (user)
        sx_knn_history_forget(&user->history, kind, keep);
}
