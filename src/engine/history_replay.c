#include "engine/history_replay.h"

#include <stdlib.h>

#include "common/array.h"

#define MAX_CLOCK_ERROR_S 60.0

enum {
    MAX_REPLAYED_RUNS = 20000
};

struct sx_replayed_run {
    struct sx_run run;
    struct sx_job_cases cases;
    struct sx_distribution runtime;
    struct sx_wait_job *wait;
};

struct history_event {
    double time;
    enum {
        HISTORY_SUBMIT,
        HISTORY_ELIGIBLE,
        HISTORY_START,
        HISTORY_END,
        HISTORY_EVENTS
    } type;
    int run;
};

int sx_history_replay_add(struct sx_history_replay *replay, const struct sx_run *run)
{
    const char *partition =
        sx_strtab_intern(&replay->partitions, run->partition ? run->partition : "");
    struct sx_replayed_run *slot;

    if (!partition)
        return -1;
    if (replay->count < MAX_REPLAYED_RUNS) {
        if (!(slot = SX_PUSH(replay->runs, replay->count)))
            return -1;
    } else {
        slot = &replay->runs[replay->oldest];
        if (sx_job_models_add_run(replay->models, &slot->run, &slot->cases) < 0)
            return -1;
        replay->oldest = (replay->oldest + 1) % MAX_REPLAYED_RUNS;
    }
    slot->run = *run;
    slot->run.name = slot->run.node = slot->run.type = "";
    slot->run.partition = partition;
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const struct history_event *a = left, *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->type != b->type ? (int)a->type - (int)b->type : a->run - b->run;
}

static void play_wait(struct sx_wait_model *waits, struct sx_replayed_run *replayed,
                      const struct history_event *event)
{
    const struct sx_run *run = &replayed->run;
    struct sx_wait_request request = sx_waits_request_of_run(run, &replayed->runtime);

    if (event->type == HISTORY_END)
        sx_wait_model_remove(waits, replayed->wait, event->time);
    else if (event->type == HISTORY_START && replayed->wait)
        sx_wait_model_start(waits, replayed->wait, true, event->time, event->time);
    else if (event->type == HISTORY_START)
        replayed->wait = sx_wait_model_add_running(waits, &request, event->time, event->time);
    else if (event->type == HISTORY_ELIGIBLE && run->eligible == event->time &&
             (replayed->wait = sx_wait_model_add(waits, &request, event->time)))
        (void)sx_wait_model_study(waits, replayed->wait, event->time);
}

static int play(struct sx_history_replay *replay, const struct history_event *event)
{
    struct sx_replayed_run *replayed = &replay->runs[event->run];
    struct sx_job_query query = sx_job_query_of_run(&replayed->run);

    /* A run of an older release has no request, and an import may have no dates, or future ones. */
    if (replayed->run.start > 0 && replayed->run.submit > 0 &&
        replayed->run.end <= replayed->run.seen + MAX_CLOCK_ERROR_S)
        play_wait(replay->waits, replayed, event);
    if (event->type == HISTORY_END)
        return sx_job_models_add_run(replay->models, &replayed->run, &replayed->cases);
    if (event->type == HISTORY_START)
        sx_knn_start(replayed->cases.runtime, event->time);
    else if (event->type == HISTORY_SUBMIT && replayed->run.start > 0)
        replayed->runtime =
            sx_job_models_predict(replay->models, &query, event->time, &replayed->cases).runtime;
    return 0;
}

int sx_history_replay_finish(struct sx_history_replay *replay)
{
    int count = HISTORY_EVENTS * replay->count;
    struct history_event *events = SX_NEW(events, count);
    int rc = events ? 0 : -1;

    for (int i = 0; events && i < count; i++) {
        const struct sx_run *run = &replay->runs[i / HISTORY_EVENTS].run;
        double start = fmin(run->start, run->end);
        double submit = fmin(sx_job_query_of_run(run).submit, start);
        const double times[] = {submit, fmin(fmax(run->eligible, submit), start), start, run->end};

        events[i] = (struct history_event){.time = fmax(times[i % HISTORY_EVENTS], 0),
                                           .type = i % HISTORY_EVENTS,
                                           .run = i / HISTORY_EVENTS};
    }
    if (events)
        sx_array_sort(events, count, sizeof(*events), by_time);
    for (int i = 0; events && i < count; i++)
        rc |= play(replay, &events[i]);
    free(events);
    free(replay->runs);
    sx_strtab_clear(&replay->partitions);
    return rc;
}
