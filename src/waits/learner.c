#include "waits/learner.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"

enum {
    MAX_EXAMPLES = 32768,
    BATCH = 8,
    PICK_AMONG = 256, /* of the latest examples */
    PICK_TRIES = 4,
};

/* Jobs that start at once would hide a p90 that fails for those that wait. So jobs that waited for
 * longer than this make up a fixed share of its score, however few they are. */
#define LONG_WAIT_S 60.0
#define LONG_SHARE_OF_SCORE 0.6
#define MIN_LONG_SHARE 0.1
#define LONG_SHARE_MEMORY 0.0005

/* How far one job moves a level, in log odds. */
#define LEVEL_STEP 0.002
#define LOG_ODDS_OF_P90 2.1972

struct example {
    struct sx_mixture_input input;
    double time;
    struct sx_wait_case *open; /* or NULL, and then: */
    float value;
    bool censored;
    int64_t earlier; /* of the same case, or 0 */
};

struct sx_wait_learner {
    struct sx_mixture *mixture;
    struct example *examples; /* a ring */
    int kept;
    int64_t added, scored;
    uint64_t random;

    /* The log odds of the mixture's quantiles that have held as often as a p50 and a p90 should.
     * A p90 that is no long wait has a level of its own. */
    double p50_level, p90_level, short_p90_level;
    double long_share; /* of recent jobs */
};

struct sx_wait_learner *sx_wait_learner_create(void)
{
    struct sx_wait_learner *learner = malloc(sizeof(*learner));

    if (!learner)
        return NULL;
    *learner = (struct sx_wait_learner){.mixture = sx_mixture_create(sx_wait_first_weights),
                                        .p90_level = LOG_ODDS_OF_P90,
                                        .short_p90_level = LOG_ODDS_OF_P90 / 2,
                                        .long_share = 0.5};
    if (learner->mixture)
        return learner;
    free(learner);
    return NULL;
}

void sx_wait_learner_destroy(struct sx_wait_learner *learner)
{
    if (!learner)
        return;
    sx_mixture_destroy(learner->mixture);
    free(learner->examples);
    free(learner);
}

static enum sx_wait_basis basis_of(const struct sx_mixture_output *output)
{
    double weight[SX_WAIT_BASES] = {0};
    enum sx_wait_basis best = SX_WAIT_BY_QUEUE;

    for (int e = 0; e < SX_MIXTURE_EXPERTS; e++) {
        enum sx_wait_basis basis = sx_wait_expert_bases[e];

        weight[basis] += output->weight[e];
        best = weight[basis] > weight[best] ? basis : best;
    }
    return best;
}

static double wait_at(const struct sx_mixture_output *output, double level)
{
    return round(sx_wait_from_value(sx_mixture_quantile(output, level)));
}

struct sx_wait sx_wait_learner_estimate(const struct sx_wait_learner *learner,
                                        const struct sx_mixture_input *input, bool with_points)
{
    struct sx_mixture_output output = sx_mixture_predict(learner->mixture, input);
    double level = learner->p90_level;
    struct sx_wait wait = {.p50_s = wait_at(&output, learner->p50_level),
                           .p90_s = wait_at(&output, level),
                           .basis = basis_of(&output)};

    if (wait.p90_s < LONG_WAIT_S) {
        level = fmin(fmax(learner->short_p90_level, learner->p50_level), level);
        wait.p90_s = wait_at(&output, level);
    }
    wait.p90_s = fmax(wait.p90_s, wait.p50_s);
    for (int i = 0; with_points && i < SX_WAIT_POINTS; i++) {
        double spread = log((i + 0.5) / (SX_WAIT_POINTS - i - 0.5)) / LOG_ODDS_OF_P90;

        wait.seconds[i] =
            wait_at(&output, learner->p50_level + spread * (level - learner->p50_level));
    }
    return wait;
}

/* NULL if it is no longer kept. */
static struct example *example_of(const struct sx_wait_learner *learner, int64_t number)
{
    return number > learner->added - learner->kept ? &learner->examples[(number - 1) % MAX_EXAMPLES]
                                                   : NULL;
}

/* Recent examples are drawn more often. A job that has not waited yet says nothing. */
static void train(struct sx_wait_learner *learner, double now)
{
    struct sx_mixture_example batch[BATCH];
    int count = 0;

    for (int i = 0; i < BATCH; i++) {
        double age = sx_random_unit(&learner->random);
        const struct example *example =
            example_of(learner, learner->added - (int)(age * age * learner->kept));
        float value = example->open ? sx_wait_to_value(now - example->time) : example->value;

        if (value > 0 || !example->censored)
            batch[count++] = (struct sx_mixture_example){&example->input, value, example->censored};
    }
    if (count > 0)
        sx_mixture_train(learner->mixture, batch, count);
}

void sx_wait_learner_add(struct sx_wait_learner *learner, struct sx_wait_case *open,
                         const struct sx_mixture_input *input, double now)
{
    if (learner->kept < MAX_EXAMPLES && !SX_PUSH(learner->examples, learner->kept))
        return;
    learner->examples[learner->added++ % MAX_EXAMPLES] = (struct example){
        .input = *input, .time = now, .open = open, .censored = true, .earlier = open->example};
    open->example = learner->added;
    train(learner, now);
}

struct sx_wait_case *sx_wait_learner_pick(struct sx_wait_learner *learner)
{
    int among = SX_MIN(learner->kept, PICK_AMONG);

    for (int i = 0; among > 0 && i < PICK_TRIES; i++) {
        const struct example *example =
            example_of(learner, learner->added - sx_random_below(&learner->random, among));

        if (example->open)
            return example->open;
    }
    return NULL;
}

static void move(double *level, double by, double min, double max)
{
    *level = fmin(fmax(*level + LEVEL_STEP * by, min), max);
}

static void score(struct sx_wait_learner *learner, const struct sx_wait_case *said, double wait_s)
{
    bool is_long = wait_s > LONG_WAIT_S;
    double p90_error = (wait_s > said->p90_s) - 0.1;

    learner->scored++;
    learner->long_share += LONG_SHARE_MEMORY * (is_long - learner->long_share);

    double weight = 1 - LONG_SHARE_OF_SCORE +
                    LONG_SHARE_OF_SCORE * is_long / fmax(learner->long_share, MIN_LONG_SHARE);

    move(&learner->p90_level, weight * p90_error, 1, 4);
    if (said->p90_s < LONG_WAIT_S)
        move(&learner->short_p90_level, p90_error, 0, 4);
    /* Most ties are of jobs that were to start at once, and did. */
    if (wait_s != said->p50_s)
        move(&learner->p50_level, (wait_s > said->p50_s) - 0.5, -0.5, 0.5);
}

void sx_wait_learner_close(struct sx_wait_learner *learner, struct sx_wait_case *open, double time,
                           double wait_s)
{
    for (struct example *example = example_of(learner, open->example); example;
         example = example_of(learner, example->earlier)) {
        example->open = NULL;
        example->value = sx_wait_to_value(time - example->time);
        example->censored = isnan(wait_s);
    }
    if (open->scored && !isnan(wait_s))
        score(learner, open, round(wait_s));
    *open = (struct sx_wait_case){0};
}

int64_t sx_wait_learner_count(const struct sx_wait_learner *learner)
{
    return learner->scored;
}
