#include "predict/knn_history.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"

enum {
    LATEST = 24,
    LIKE = 16,
    SAME_WORK = 8,
    SIMILAR = SX_KNN_MAX_PAST_NEIGHBOURS - LATEST - LIKE - SAME_WORK,

    MAX_RUNS = 512,
    KEPT_RUNS = MAX_RUNS * 3 / 4,
    STRATA = 4096,
};

void sx_knn_history_clear(struct sx_knn_history *history)
{
    free(history->runs);
    *history = (struct sx_knn_history){0};
}

/* Drops the runs that enough later ones of a like request hide, and then the oldest. So a burst of
 * one job does not push out the user's others. */
static void thin(struct sx_knn_history *history)
{
    uint8_t later[STRATA] = {0};
    int first = history->count;

    for (int i = history->count - 1; i >= 0 && history->count - first < KEPT_RUNS; i--) {
        uint8_t *like = &later[history->runs[i].job.request_hash % STRATA];

        if (*like < LIKE || history->count - i <= LATEST) {
            ++*like;
            history->runs[--first] = history->runs[i];
        }
    }
    history->count -= first;
    memmove(history->runs, history->runs + first, history->count * sizeof(*history->runs));
}

int sx_knn_history_add(struct sx_knn_history *history, const struct sx_knn_run *run)
{
    if (history->count >= MAX_RUNS)
        thin(history);
    if (!SX_PUSH(history->runs, history->count))
        return -1;

    int at = history->count - 1;

    /* Imports and accounting bring old runs. */
    for (; at > 0 && history->runs[at - 1].end > run->end; at--)
        history->runs[at] = history->runs[at - 1];
    history->runs[at] = *run;
    return 0;
}

void sx_knn_history_forget(struct sx_knn_history *history, int64_t kind, int keep)
{
    int surplus = -keep, kept = 0;

    for (int i = 0; i < history->count; i++)
        surplus += history->runs[i].job.kind == kind;
    for (int i = 0; i < history->count; i++)
        if (history->runs[i].job.kind != kind || surplus-- <= 0)
            history->runs[kept++] = history->runs[i];
    history->count = kept;
}

int sx_knn_history_neighbours(const struct sx_knn_history *history, const struct sx_knn_job *job,
                              struct sx_knn_past_neighbour found[SX_KNN_MAX_PAST_NEIGHBOURS])
{
    int count = 0, likes = 0, same = 0, similar = 0;

    for (int rank = 0; rank < history->count; rank++) {
        const struct sx_knn_run *run = &history->runs[history->count - 1 - rank];
        bool like = run->job.request_hash == job->request_hash;
        bool wanted = rank < LATEST || (like && likes < LIKE);

        wanted |= sx_knn_same_work(&run->job, job) && same++ < SAME_WORK;
        wanted |= !like && sx_knn_is_similar(&run->job, job) && similar++ < SIMILAR;
        if (wanted)
            found[count++] = (struct sx_knn_past_neighbour){
                .run = run, .rank = rank, .like_rank = like ? likes : rank};
        likes += like;
    }
    return count;
}
