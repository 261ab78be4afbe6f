#ifndef SEXTANT_TEST_STORE_FIXTURE_H
#define SEXTANT_TEST_STORE_FIXTURE_H

#include "store/purge.h"
#include "test.h"

/* A test whose *state is an empty store in memory. */
#define STORE_TEST(name) TEST_WITH(name, store_set_up, store_tear_down)

static inline int store_set_up(void **state)
{
    return (*state = sx_store_open(":memory:", NULL)) ? 0 : -1;
}

static inline int store_tear_down(void **state)
{
    sx_store_close(*state);
    return 0;
}

/* A task of user 1000 and kind 11 that completed after 60 s, and was seen as it ended. */
static inline struct sx_run store_run(int64_t id, int task, double start)
{
    return (struct sx_run){.id = id,
                           .uid = 1000,
                           .task = task,
                           .name = "map",
                           .key = {.kind = 11, .name_hash = 13, .exact_hash = 15},
                           .node = "n1",
                           .type = "fast",
                           .nodes = 1,
                           .cpus = 2,
                           .state = SX_STATE_COMPLETED,
                           .start = start,
                           .end = start + 60,
                           .seconds = 60,
                           .input_bytes = NAN,
                           .seen = start + 60};
}

static inline void store_note_left(void *left, int64_t uid, int64_t kind, int count)
{
    assert_true(uid == 1000 && kind == 11);
    *(int *)left = count;
}

static inline int store_purge(struct sx_store *store, double cutoff)
{
    return sx_store_purge(store, cutoff, store_note_left, &(int){0}, NULL);
}

#endif
