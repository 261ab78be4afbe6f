/* The evaluation itself, which schedule_eval.c includes once for each form that it needs:
 *   NAME(x)  the form's own name for x       REAL   the type of a time
 *   WIDTH    the draws taken side by side    SLACK  the rounding error to forgive in a share
 *
 * As a node starts its tasks in order, all that matters of its past is when each slot comes
 * free. Those times are kept sorted, so a task takes a few maxima and minima with no branch that
 * depends on the draw. */

/* Delays start until the node's running tasks hold no more than 1 - need of a resource. */
static inline void NAME(await_share)(const REAL *free_at, const REAL *held, int slots, REAL need,
                                     REAL *start)
{
    REAL sum[WIDTH];

    SX_EACH_LANE (l)
        sum[l] = need;
    for (size_t i = slots; i-- > 0;) {
        SX_EACH_LANE (l) {
            REAL later = SX_MAX(start[l], free_at[i * WIDTH + l]);

            sum[l] += held[i * WIDTH + l];
            start[l] = sum[l] > 1 + SLACK ? later : start[l];
        }
    }
}

/* Moves a resource's shares along with the slots that take_slots() is about to move. */
static inline void NAME(take_share)(const REAL *free_at, REAL *held, int slots, int taken,
                                    REAL each, const REAL *end)
{
    for (size_t i = 0; i < (size_t)slots; i++) {
        size_t next = SX_MIN(i + taken, (size_t)slots);

        SX_EACH_LANE (l) {
            REAL own = held[i * WIDTH + l], moved = held[next * WIDTH + l];
            REAL stays = free_at[i * WIDTH + l] > end[l] ? own : each;

            held[i * WIDTH + l] = free_at[next * WIDTH + l] <= end[l] ? moved : stays;
        }
    }
}

/* Drops the `taken` earliest times, and merges in as many copies of end. */
static inline void NAME(take_slots)(REAL *free_at, int slots, int taken, const REAL *end)
{
    size_t i = 0;

    for (; i + taken < (size_t)slots; i++) {
        SX_EACH_LANE (l) {
            REAL own = SX_MAX(free_at[i * WIDTH + l], end[l]);

            free_at[i * WIDTH + l] = SX_MIN(free_at[(i + taken) * WIDTH + l], own);
        }
    }
    for (; i < (size_t)slots; i++)
        SX_EACH_LANE (l)
            free_at[i * WIDTH + l] = SX_MAX(free_at[i * WIDTH + l], end[l]);
}

/* factor[task * stride + lane] scales the run times. starts may be NULL. */
static inline void NAME(evaluate)(const struct sx_schedule_eval *eval, const float *factor,
                                  size_t stride, REAL *starts, REAL *ends, REAL *makespan,
                                  REAL *total_end)
{
    const struct sx_problem *problem = eval->problem;
    const size_t plane = (size_t)eval->rows * WIDTH;
    REAL *state = eval->state, longest[WIDTH] = {0}, total[WIDTH] = {0};

    memset(state, 0, plane * (problem->multi_resource ? 1 + SHARES : 1) * sizeof(REAL));
    for (int n = 0; n < problem->node_count; n++)
        SX_EACH_LANE (l)
            state[(size_t)(eval->first_row[n + 1] - 1) * WIDTH + l] = INFINITY;

    for (const struct eval_entry *entry = eval->entries;
         entry < eval->entries + problem->task_count; entry++) {
        REAL start[WIDTH], end[WIDTH], duration = (REAL)entry->duration;
        REAL *last_start = &state[(size_t)entry->row * WIDTH], *free_at = last_start + WIDTH;

        SX_EACH_LANE (l)
            start[l] = (REAL)entry->release;
        for (const struct sx_task_link *input = entry->inputs; input < entry[1].inputs; input++) {
            const REAL *parent = &ends[(size_t)input->task * WIDTH], cost = (REAL)input->cost;

            SX_EACH_LANE (l)
                start[l] = SX_MAX(start[l], parent[l] + cost);
        }
        if (entry->taken > 0) {
            for (int r = 0; problem->multi_resource && r < SHARES; r++)
                NAME(await_share)
            (free_at, free_at + (r + 1) * plane, entry->slots, (REAL)entry->share[r], start);
            SX_EACH_LANE (l) {
                REAL slots_free =
                    SX_MAX(last_start[l], free_at[(size_t)(entry->taken - 1) * WIDTH + l]);

                last_start[l] = start[l] = SX_MAX(start[l], slots_free);
            }
        }
        SX_EACH_LANE (l) {
            end[l] = start[l] + duration * factor[entry->task * stride + l];
            ends[(size_t)entry->task * WIDTH + l] = end[l];
        }
        if (starts)
            starts[entry->task] = start[0];
        if (entry->taken > 0) {
            for (int r = 0; problem->multi_resource && r < SHARES; r++)
                NAME(take_share)
            (free_at, free_at + (r + 1) * plane, entry->slots, entry->taken,
             (REAL)(entry->share[r] / entry->taken), end);
            NAME(take_slots)(free_at, entry->slots, entry->taken, end);
        }
        if (entry->counts) {
            SX_EACH_LANE (l) {
                longest[l] = SX_MAX(longest[l], end[l]);
                total[l] += end[l];
            }
        }
    }
    memcpy(makespan, longest, sizeof(longest));
    memcpy(total_end, total, sizeof(total));
}

#undef NAME
#undef REAL
#undef WIDTH
#undef SLACK
