#include "waits/model.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/hashtab.h"
#include "common/random.h"

/* How long the most CPUs in use stand for a queue's size. */
#define PARTITION_FADE_S (30 * 86400.0)
#define USER_FADE_S 86400.0

/* Behind so many of its user's jobs, a job is less and less likely to become an example. */
#define BURST_JOBS 8.0

/* The share of examples that bring one of a job that has already waited, as eta asks of those. */
#define LATER_EXAMPLES 0.3

/* Shorter waits are mostly the scheduler's intervals. */
#define MIN_PLAYED_WAIT_S 60.0
#define PLAY_ERROR_MEMORY 0.02
#define MAX_PLAY_ERROR 2.0 /* on the log scale */

enum {
    RECENT_SLOTS = 8192
};

struct keyed_queue {
    UT_hash_handle hh;
    uint64_t key;
    struct sx_queue queue;
};

/* Requests that share a slot take it from each other. */
struct recent_slot {
    uint64_t key;
    struct sx_recent_waits waits;
};

struct sx_wait_job {
    struct sx_wait_case open; /* first, as the learner hands it back */
    struct sx_queue *queues[SX_QUEUE_LEVELS];
    struct sx_queued_job in[SX_QUEUE_LEVELS];
    uint64_t like_key, same_key;
    double gap_s;
    double played_s; /* its wait in its partition's play, if it was studied */
};

struct sx_wait_model {
    struct sx_queue machine;
    struct keyed_queue *partitions, *users;
    struct sx_wait_learner *learner;
    uint64_t random;
    struct recent_slot recent[RECENT_SLOTS];
};

struct sx_wait_model *sx_wait_model_create(void)
{
    struct sx_wait_model *model = calloc(1, sizeof(*model));

    if (!model || !(model->learner = sx_wait_learner_create())) {
        free(model);
        return NULL;
    }
    model->machine.fade_s = PARTITION_FADE_S;
    model->random = SX_HASH_START;
    return model;
}

void sx_wait_model_destroy(struct sx_wait_model *model)
{
    if (!model)
        return;
    SX_HASHTAB_FREE(model->partitions, free);
    SX_HASHTAB_FREE(model->users, free);
    sx_wait_learner_destroy(model->learner);
    free(model);
}

static uint64_t partition_key(int64_t partition, bool gpus)
{
    return sx_hash_byte(sx_hash_number(SX_HASH_START, (uint64_t)partition), gpus);
}

static struct sx_queue *find_queue(struct keyed_queue *table, uint64_t key)
{
    struct keyed_queue *found;

    HASH_FIND(hh, table, &key, sizeof(key), found);
    return found ? &found->queue : NULL;
}

static struct sx_queue *find_or_add_queue(struct keyed_queue **table, uint64_t key, double fade_s)
{
    struct sx_queue *queue = find_queue(*table, key);
    struct keyed_queue *added = queue ? NULL : calloc(1, sizeof(*added));

    if (!added)
        return queue;
    added->key = key;
    added->queue.fade_s = fade_s;
    HASH_ADD(hh, *table, key, sizeof(key), added);
    if (SX_HASHTAB_ADDED(added))
        return &added->queue;
    free(added);
    return NULL;
}

void sx_wait_model_set_machine(struct sx_wait_model *model, double cpus)
{
    model->machine.size = cpus;
}

int sx_wait_model_set_partition(struct sx_wait_model *model, int64_t partition, bool gpus,
                                double size, double lent)
{
    struct sx_queue *queue =
        find_or_add_queue(&model->partitions, partition_key(partition, gpus), PARTITION_FADE_S);

    if (!queue)
        return -1;
    queue->changed |= queue->size != size || queue->lent != lent;
    queue->size = size;
    queue->lent = lent;
    return 0;
}

static int prepare(struct sx_wait_model *model, const struct sx_wait_request *request, double now,
                   struct sx_wait_job *job)
{
    bool gpus = request->gpus > 0;
    uint64_t partition = partition_key(request->partition, gpus);
    uint64_t user = sx_hash_number(partition, (uint64_t)request->uid);
    double width = fmax(gpus ? request->gpus : request->cpus, 1),
           limit_s = fmax(request->limit_s, 1);
    /* Slurm breaks ties by the time of submission. Where priorities are unknown, age must do. */
    struct sx_queued_job queued = {.cpus = width,
                                   .tasks = SX_MAX(request->tasks, 1),
                                   .priority = request->priority,
                                   .turn = request->priority ? request->submit : request->eligible,
                                   .eligible = request->eligible,
                                   .limit_s = request->limit_s,
                                   .runtime = request->runtime,
                                   .mean_s = fmax(sx_distribution_mean(request->runtime), 1)};

    *job = (struct sx_wait_job){
        .queues = {&model->machine,
                   find_or_add_queue(&model->partitions, partition, PARTITION_FADE_S),
                   find_or_add_queue(&model->users, user, USER_FADE_S)},
        .in = {queued, queued, queued},
        .like_key = sx_hash_number(sx_hash_number(partition, (uint64_t)log2(width)),
                                   (uint64_t)log(limit_s)),
        .same_key = sx_hash_number(sx_hash_number(user, (uint64_t)width), (uint64_t)limit_s)};
    if (!job->queues[SX_QUEUE_PARTITION] || !job->queues[SX_QUEUE_USER])
        return -1;
    job->in[SX_QUEUE_MACHINE].cpus = fmax(request->cpus, 1);
    job->gap_s = now - job->queues[SX_QUEUE_USER]->last_arrival;
    job->queues[SX_QUEUE_PARTITION]->whole =
        !gpus && HASH_COUNT(model->partitions) == 1 ? model->machine.size : 0;
    return 0;
}

static struct sx_wait_job *create_job(struct sx_wait_model *model,
                                      const struct sx_wait_request *request, double now)
{
    struct sx_wait_job *job = malloc(sizeof(*job));

    if (job && prepare(model, request, now, job) == 0)
        return job;
    free(job);
    return NULL;
}

struct sx_wait_job *sx_wait_model_add(struct sx_wait_model *model,
                                      const struct sx_wait_request *request, double now)
{
    struct sx_wait_job *job = create_job(model, request, now);

    for (int level = 0; job && level < SX_QUEUE_LEVELS; level++)
        sx_queue_add(job->queues[level], &job->in[level], now);
    return job;
}

struct sx_wait_job *sx_wait_model_add_running(struct sx_wait_model *model,
                                              const struct sx_wait_request *request, double start,
                                              double now)
{
    struct sx_wait_job *job = create_job(model, request, now);

    for (int level = 0; job && level < SX_QUEUE_LEVELS; level++)
        sx_queue_add_running(job->queues[level], &job->in[level], start, now);
    return job;
}

/* The low bits of such a hash are poorly mixed. */
static struct recent_slot *slot_of(struct sx_wait_model *model, uint64_t key)
{
    return &model->recent[sx_random_next(&key) % RECENT_SLOTS];
}

static struct sx_recent_waits recent_waits(struct sx_wait_model *model, uint64_t key)
{
    const struct recent_slot *slot = slot_of(model, key);

    return slot->key == key ? slot->waits : (struct sx_recent_waits){0};
}

static void add_recent_wait(struct sx_wait_model *model, uint64_t key, double wait_s, double now)
{
    struct recent_slot *slot = slot_of(model, key);

    *slot = (struct recent_slot){key, recent_waits(model, key)};
    sx_recent_waits_add(&slot->waits, wait_s, now);
}

static struct sx_mixture_input ask_experts(struct sx_wait_model *model,
                                           const struct sx_wait_job *job, double no_room_s,
                                           double now)
{
    const struct sx_queued_job *own = &job->in[SX_QUEUE_USER];
    const struct sx_queued_job *first = job->queues[SX_QUEUE_USER]->pending;
    struct sx_wait_situation situation = {.like = recent_waits(model, job->like_key),
                                          .same = recent_waits(model, job->same_key),
                                          .gap_s = job->gap_s,
                                          .no_room_s = no_room_s,
                                          .now = now};

    /* The first of a list has the last as its prev. A job that is in no list has none. */
    if (first && first != own)
        situation.previous = own->prev ? own->prev : first->prev;
    for (int level = 0; level < SX_QUEUE_LEVELS; level++) {
        situation.queues[level] = job->queues[level];
        situation.job[level] = &job->in[level];
    }
    return sx_wait_experts_ask(&situation);
}

/* Other queues' jobs are taken to last as the machine's do, which is played first. */
static void play(struct sx_wait_model *model, const struct sx_wait_job *job,
                 void (*how)(struct sx_queue *, double), double now)
{
    how(&model->machine, now);
    job->queues[SX_QUEUE_PARTITION]->lent_s = model->machine.typical_left_s;
    how(job->queues[SX_QUEUE_PARTITION], now);
    how(job->queues[SX_QUEUE_USER], now);
}

static void add_later_example(struct sx_wait_model *model, double now)
{
    struct sx_wait_job *job = (struct sx_wait_job *)sx_wait_learner_pick(model->learner);

    if (!job || job->in[SX_QUEUE_USER].eligible >= now)
        return;
    play(model, job, sx_queue_play_if_due, now);

    struct sx_mixture_input input = ask_experts(model, job, 0, now);

    sx_wait_learner_add(model->learner, &job->open, &input, now);
}

struct sx_wait sx_wait_model_study(struct sx_wait_model *model, struct sx_wait_job *job, double now)
{
    play(model, job, sx_queue_play_if_due, now);

    struct sx_mixture_input input = ask_experts(model, job, 0, now);
    struct sx_wait wait = sx_wait_learner_estimate(model->learner, &input, false);
    double waited_s = round(now - job->in[SX_QUEUE_USER].eligible);
    double chance = 1 / sqrt(1 + job->in[SX_QUEUE_USER].place.jobs / BURST_JOBS);

    job->played_s = waited_s + job->in[SX_QUEUE_PARTITION].place.start - now;
    job->open = (struct sx_wait_case){
        .scored = true, .p50_s = waited_s + wait.p50_s, .p90_s = waited_s + wait.p90_s};
    if (sx_random_unit(&model->random) < chance) {
        if (sx_random_unit(&model->random) < LATER_EXAMPLES)
            add_later_example(model, now);
        sx_wait_learner_add(model->learner, &job->open, &input, now);
    }
    return wait;
}

void sx_wait_model_update(struct sx_wait_job *job, const struct sx_wait_request *request)
{
    for (int level = 0; level < SX_QUEUE_LEVELS; level++) {
        struct sx_queued_job *queued = &job->in[level];

        job->queues[level]->changed |=
            queued->tasks != SX_MAX(request->tasks, 1) || queued->priority != request->priority;
        queued->tasks = SX_MAX(request->tasks, 1);
        queued->priority = request->priority;
        queued->limit_s = request->limit_s;
    }
}

static void note_play_error(struct sx_queue *queue, double error)
{
    error = fmin(fmax(error, -MAX_PLAY_ERROR), MAX_PLAY_ERROR);
    queue->play_error += PLAY_ERROR_MEMORY * (error - queue->play_error);
}

void sx_wait_model_start(struct sx_wait_model *model, struct sx_wait_job *job, bool counts,
                         double start, double now)
{
    if (!isnan(job->in[SX_QUEUE_USER].start))
        return;

    double wait_s = counts ? fmax(start - job->in[SX_QUEUE_USER].eligible, 0) : NAN;

    sx_wait_learner_close(model->learner, &job->open, start, wait_s);
    for (int level = 0; level < SX_QUEUE_LEVELS; level++)
        sx_queue_start(job->queues[level], &job->in[level], start, now);
    if (!counts)
        return;
    if (job->played_s > MIN_PLAYED_WAIT_S)
        note_play_error(job->queues[SX_QUEUE_PARTITION], log(fmax(wait_s, 1) / job->played_s));
    sx_recent_waits_add(&job->queues[SX_QUEUE_PARTITION]->waits, wait_s, now);
    sx_recent_waits_add(&job->queues[SX_QUEUE_USER]->waits, wait_s, now);
    add_recent_wait(model, job->like_key, wait_s, now);
    add_recent_wait(model, job->same_key, wait_s, now);
}

void sx_wait_model_remove(struct sx_wait_model *model, struct sx_wait_job *job, double now)
{
    if (!job)
        return;
    sx_wait_learner_close(model->learner, &job->open, now, NAN);
    for (int level = 0; level < SX_QUEUE_LEVELS; level++)
        sx_queue_remove(job->queues[level], &job->in[level], now);
    free(job);
}

struct sx_wait sx_wait_model_estimate(struct sx_wait_model *model, struct sx_wait_job *job,
                                      double no_room_s, double now)
{
    play(model, job, sx_queue_play, now);

    struct sx_mixture_input input = ask_experts(model, job, no_room_s, now);

    return sx_wait_learner_estimate(model->learner, &input, true);
}

/* Its user's unseen jobs are taken to be like it, and the others like those that are seen. */
int sx_wait_model_estimate_last(struct sx_wait_model *model, const struct sx_wait_request *request,
                                struct sx_unseen_jobs unseen, double now, struct sx_wait *wait)
{
    struct sx_wait_job job;

    if (prepare(model, request, now, &job) < 0)
        return -1;
    play(model, &job, sx_queue_play, now);
    for (int level = 0; level < SX_QUEUE_LEVELS; level++) {
        struct sx_queued_job *queued = &job.in[level];
        struct sx_queue_place *place = &queued->place;
        double others = level == SX_QUEUE_USER ? 0 : fmax(unseen.all - unseen.own, 0);

        *place = sx_queue_place_behind(job.queues[level], queued, now);
        /* The machine's jobs are shared among its partitions as those that are seen are. */
        others *= place->jobs / fmax(model->machine.tail.jobs, 1);

        double cpu_s = unseen.own * queued->cpus * queued->mean_s +
                       others * place->cpu_s / fmax(place->jobs, 1);

        place->start += cpu_s / sx_queue_size(job.queues[level]);
        place->jobs += unseen.own + others;
        place->cpu_s += cpu_s;
    }

    struct sx_mixture_input input = ask_experts(model, &job, 0, now);

    *wait = sx_wait_learner_estimate(model->learner, &input, true);
    return 0;
}

struct sx_traffic sx_wait_model_traffic(const struct sx_wait_model *model,
                                        const struct sx_wait_request *request, double over_s,
                                        double now)
{
    uint64_t key = partition_key(request->partition, request->gpus > 0);
    const struct sx_queue *partition = find_queue(model->partitions, key);

    if (!partition)
        return (struct sx_traffic){.size = NAN};

    struct sx_arrivals others = sx_queue_others_arrivals(
        partition, find_queue(model->users, sx_hash_number(key, (uint64_t)request->uid)), over_s,
        now);

    return (struct sx_traffic){.size = sx_queue_size(partition),
                               .load = others.cpu_s / sx_queue_size(partition),
                               .runtime_s = others.cpu_s > 0 ? others.cpu_s2 / others.cpu_s : 0,
                               .wait_s = sx_recent_waits_typical(&partition->waits)};
}

double sx_wait_model_play_factor(const struct sx_wait_model *model, int64_t partition, bool gpus)
{
    const struct sx_queue *queue = find_queue(model->partitions, partition_key(partition, gpus));

    return queue ? exp(queue->play_error) : 1;
}

int64_t sx_wait_model_count(const struct sx_wait_model *model)
{
    return sx_wait_learner_count(model->learner);
}
