#include <math.h>
#include <stdlib.h>

#include "balance/progress.h"
#include "common/array.h"
#include "common/clock.h"
#include "sextantd/purge.h"
#include "sextantd/balance_session.h"
#include "sextantd/job_scores.h"

struct speed {
    int64_t uid;
    const char *type;
    double effect, seen;
    int workers;
};

static const struct sx_field fields[] = {SX_FIELD(struct speed, uid),
                                         SX_FIELD(struct speed, type),
                                         SX_FIELD(struct speed, effect),
                                         SX_FIELD(struct speed, seen),
                                         {0}};

double sx_balance_session_slowdown(struct sx_daemon *daemon, int64_t uid, const char *node)
{
    const char *name = sx_job_scores_type_of(daemon, node);
    int type = name ? sx_model_type(daemon->engine->model, name) : -1;

    if (type < 0)
        return NAN;

    /* Of a kind that it has never seen, the model tells the type's effect alone. */
    double effect = sx_model_estimate(daemon->engine->model,
                                      &(struct sx_features){uid, -1, -1, .input_bytes = NAN}, type,
                                      &(struct sx_fallback){1, 1, NAN})
                        .log.mean;

    if (effect == 0 && isnan(sx_model_type_slowdown(daemon->engine->model, type)))
        return NAN;
    return exp(effect) * sx_model_node_slowdown(daemon->engine->model, node, sx_clock_wall());
}

static int tell_model(void *row, void *context)
{
    const struct speed *speed = row;
    struct sx_daemon *daemon = context;
    int type = sx_model_type(daemon->engine->model, speed->type);

    return type < 0
               ? -1
               : sx_model_set_user_prior(daemon->engine->model, speed->uid, type, speed->effect);
}

void sx_balance_session_teach(struct sx_daemon *daemon, const struct sx_balance_session *session)
{
    struct sx_strtab types = {0};
    struct speed *speeds = SX_NEW(speeds, session->terms.workers);

    for (int w = 0; speeds && w < session->terms.workers; w++) {
        double effect = sx_progress_effect(session->queue, w);
        const char *name =
            isnan(effect) ? NULL : sx_job_scores_type_of(daemon, session->slots[w].worker_id.node);
        int type = name ? sx_strtab_add(&types, name) : -1;

        if (type >= 0)
            speeds[type].effect += (effect - speeds[type].effect) / ++speeds[type].workers;
    }
    /* One type alone compares with nothing. */
    for (int t = 0; speeds && types.count > 1 && t < types.count; t++) {
        struct speed speed = {session->uid, types.text[t], speeds[t].effect, sx_clock_wall()};

        tell_model(&speed, daemon);
        sx_store_run(daemon->store,
                     (struct sx_query){"REPLACE INTO speeds VALUES (:uid, :type, :effect, :seen)",
                                       fields, &speed},
                     NULL);
    }
    sx_strtab_clear(&types);
    free(speeds);
}

int sx_balance_session_recall_speeds(struct sx_daemon *daemon, struct sx_error *err)
{
    struct speed old = {.seen = sx_purge_cutoff(daemon)}, row;

    sx_store_run(daemon->store,
                 (struct sx_query){"DELETE FROM speeds WHERE seen < :seen", fields, &old}, NULL);
    return sx_store_each(daemon->store, (struct sx_query){"SELECT * FROM speeds"}, fields, &row,
                         tell_model, daemon, err) < 0
               ? -1
               : 0;
}
