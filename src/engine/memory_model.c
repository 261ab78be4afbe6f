#include "engine/memory_model.h"

void sx_memory_model_clear(struct sx_memory_model *memory)
{
    sx_model_destroy(memory->model);
    memory->model = NULL;
}

static void make_room(struct sx_memory_model *memory, struct sx_profile_key key)
{
    int at = 0;

    while (at < SX_MAX_CONTRIBUTORS &&
           (memory->kinds[at].uid != key.uid || memory->kinds[at].kind != key.kind))
        at++;
    if (at == SX_MAX_CONTRIBUTORS) {
        at = memory->next;
        memory->next = (at + 1) % SX_MAX_CONTRIBUTORS;
    }
    sx_model_forget(memory->model, memory->kinds[at].uid, memory->kinds[at].kind, 0);
    memory->kinds[at].uid = key.uid;
    memory->kinds[at].kind = key.kind;
}

static int observe(struct sx_model *model, struct sx_profile_key key, const struct sx_run *run)
{
    struct sx_observation observation = {
        .features = {.uid = key.uid,
                     .kind = key.kind,
                     .exact_hash = run->key.exact_hash,
                     .array_id = run->task < 0 ? 0 : run->id,
                     .index = run->task,
                     .input_bytes = run->input_bytes,
                     .cpus = sx_run_cpus(run),
                     .nodes = run->nodes},
        .type = sx_model_type(model, run->type),
        .value = run->peak_bytes,
        .censored = sx_state_memory_use(run->state) == SX_USE_CENSORED,
        .end_time = run->start,
    };

    return observation.type < 0 ? -1 : sx_model_observe(model, &observation);
}

struct sx_model *sx_memory_model_load(struct sx_memory_model *memory, struct sx_profile_key key,
                                      const struct sx_past_run *runs, int count)
{
    if (!memory->model && !(memory->model = sx_model_create_for_memory()))
        return NULL;
    make_room(memory, key);
    for (int i = count - 1; i >= 0; i--) {
        const struct sx_run *run = &runs[i].run;

        if (sx_state_memory_use(run->state) != SX_USE_NONE && !runs[i].no_op &&
            run->peak_bytes > 0 && observe(memory->model, key, run) < 0)
            return NULL;
    }
    return memory->model;
}
