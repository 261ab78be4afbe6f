#include "engine/history_replay.h"

#include <stdlib.h>

#include "common/array.h"

enum {
    MAX_REPLAYED_RUNS = 20000
};

struct sx_replayed_run {
    struct sx_run run;
    struct sx_job_cases cases;
};

struct history_event {
    double time;
    enum {
        HISTORY_SUBMIT,
        HISTORY_START,
        HISTORY_END,
        HISTORY_EVENTS
    } type;
    int run;
};

static int end_run(struct sx_job_models *models, struct sx_replayed_run *replayed)
{
    return sx_job_models_add_run(models, &replayed->run, &replayed->cases);
}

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
        if (end_run(replay->models, slot) < 0)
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

static int play(struct sx_history_replay *replay, const struct history_event *event)
{
    struct sx_replayed_run *replayed = &replay->runs[event->run];
    struct sx_job_query query = sx_job_query_of_run(&replayed->run);

    if (event->type == HISTORY_END)
        return end_run(replay->models, replayed);
    if (event->type == HISTORY_START)
        sx_knn_start(replayed->cases.runtime, event->time);
    else if (replayed->run.start > 0)
        sx_job_models_predict(replay->models, &query, event->time, &replayed->cases);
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
        const double times[] = {fmin(sx_job_query_of_run(run).submit, start), start, run->end};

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
