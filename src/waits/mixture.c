#include "waits/mixture.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"

enum {
    EXPERTS = SX_MIXTURE_EXPERTS,
    INPUTS = EXPERTS + SX_MIXTURE_FEATURES,
    HIDDEN = 32,
    /* The outputs are three rows, with a column for each expert. */
    WEIGHT = 0,
    SHIFT = EXPERTS,
    SCALE = 2 * EXPERTS,
    OUTPUTS = 3 * EXPERTS,
    PARAMETERS = (INPUTS + 1) * HIDDEN + (HIDDEN + 1) * OUTPUTS,
};

#define MIN_SCALE 0.1F
#define FIRST_SCALE 0.5F
#define MIN_WEIGHT 1e-4F /* of an expert that counts in a quantile */

#define RATE 0.002F

/* Jobs come in bursts, whose examples are nearly copies. Weight decay, and noise on the inputs in
 * training, keep the network from learning a burst by heart. */
#define DECAY 0.15F
#define NOISE 0.5F /* at most */

/* The shares of the newest step in two running averages. */
#define SQUARE_MEMORY 0.002F
#define AVERAGE_MEMORY 0.01F

union parameters {
    struct {
        float hidden[INPUTS + 1][HIDDEN],
            output[HIDDEN + 1][OUTPUTS]; /* the last rows are biases */
    };
    float all[PARAMETERS];
};

struct sx_mixture {
    union parameters latest, average, mean_square;
    float log_weights[EXPERTS];
    int64_t steps;
    uint64_t random;
};

struct activations {
    float input[INPUTS + 1], hidden[HIDDEN + 1], output[OUTPUTS];
};

struct sx_mixture *sx_mixture_create(const float weights[SX_MIXTURE_EXPERTS])
{
    struct sx_mixture *mixture = calloc(1, sizeof(*mixture));

    if (!mixture)
        return NULL;
    for (int i = 0; i <= INPUTS; i++)
        for (int h = 0; h < HIDDEN; h++)
            mixture->latest.hidden[i][h] =
                (float)(sx_random_normal(&mixture->random) / sqrt(INPUTS));
    for (int e = 0; e < EXPERTS; e++)
        mixture->log_weights[e] = logf(weights[e]);
    mixture->average = mixture->latest;
    return mixture;
}

void sx_mixture_destroy(struct sx_mixture *mixture)
{
    free(mixture);
}

static inline void add_scaled(float *restrict sum, const float *restrict row, float factor,
                              int count)
{
    for (int i = 0; i < count; i++)
        sum[i] += factor * row[i];
}

static float clamp(float value, float bound)
{
    return value < -bound ? -bound : value > bound ? bound : value;
}

static struct activations activations_of(const struct sx_mixture_input *input)
{
    struct activations at = {.input[INPUTS] = 1, .hidden[HIDDEN] = 1};

    for (int e = 0; e < EXPERTS; e++)
        at.input[e] = sx_mixture_scaled(input->guess[e]);
    for (int f = 0; f < SX_MIXTURE_FEATURES; f++)
        at.input[EXPERTS + f] = input->feature[f];
    return at;
}

static struct sx_mixture_output forward(const struct sx_mixture *mixture,
                                        const union parameters *parameters,
                                        const struct sx_mixture_input *input,
                                        struct activations *at)
{
    struct sx_mixture_output out = {0};
    float total = 0;

    for (int i = 0; i <= INPUTS; i++)
        add_scaled(at->hidden, parameters->hidden[i], at->input[i], HIDDEN);
    for (int h = 0; h <= HIDDEN; h++) {
        at->hidden[h] = SX_MAX(at->hidden[h], 0);
        if (at->hidden[h] > 0)
            add_scaled(at->output, parameters->output[h], at->hidden[h], OUTPUTS);
    }
    for (int e = 0; e < EXPERTS; e++) {
        if (isnan(input->guess[e]))
            continue;
        total += out.weight[e] = expf(clamp(at->output[WEIGHT + e], 30) + mixture->log_weights[e]);
        out.centre[e] = input->guess[e] + at->output[SHIFT + e];
        out.scale[e] = MIN_SCALE + FIRST_SCALE * expf(clamp(at->output[SCALE + e], 8));
    }
    for (int e = 0; e < EXPERTS; e++)
        out.weight[e] /= total;
    return out;
}

struct sx_mixture_output sx_mixture_predict(const struct sx_mixture *mixture,
                                            const struct sx_mixture_input *input)
{
    struct activations at = activations_of(input);

    return forward(mixture, &mixture->average, input, &at);
}

/* The gradient of the example's log likelihood by the network's outputs. That of a shift is
 * multiplied by its scale, so that narrow distributions do not drown the others. */
static void output_gradient(const struct sx_mixture_output *out,
                            const struct sx_mixture_example *example, float gradient[OUTPUTS])
{
    float likelihood[EXPERTS] = {0}, total = 0;

    for (int e = 0; e < EXPERTS; e++) {
        if (out->weight[e] == 0)
            continue;

        float z = clamp((example->value - out->centre[e]) / out->scale[e], 30);
        float above = 1 / (1 + expf(z)), below = 1 / (1 + expf(-z));
        float slope = example->censored ? below : below - above;

        total += likelihood[e] =
            out->weight[e] * above * (example->censored ? 1 : below / out->scale[e]);
        gradient[SHIFT + e] = slope;
        gradient[SCALE + e] = clamp(slope * z - (example->censored ? 0.0F : 1.0F), 5) *
                              (1 - MIN_SCALE / out->scale[e]);
    }
    for (int e = 0; e < EXPERTS; e++) {
        float share = likelihood[e] / total;

        gradient[WEIGHT + e] = share - out->weight[e];
        gradient[SHIFT + e] *= share;
        gradient[SCALE + e] *= share;
    }
}

static void add_gradient(struct sx_mixture *mixture, const struct sx_mixture_example *example,
                         union parameters *sum)
{
    struct activations at = activations_of(example->input);
    float by_output[OUTPUTS] = {0}, by_hidden[HIDDEN + 1] = {0};

    for (int i = 0; i < INPUTS; i++)
        at.input[i] += NOISE * (float)(2 * sx_random_unit(&mixture->random) - 1);

    struct sx_mixture_output out = forward(mixture, &mixture->latest, example->input, &at);

    output_gradient(&out, example, by_output);
    for (int h = 0; h <= HIDDEN; h++) {
        if (at.hidden[h] == 0)
            continue;
        add_scaled(sum->output[h], by_output, at.hidden[h], OUTPUTS);
        for (int o = 0; o < OUTPUTS; o++)
            by_hidden[h] += by_output[o] * mixture->latest.output[h][o];
    }
    for (int i = 0; i <= INPUTS; i++)
        add_scaled(sum->hidden[i], by_hidden, at.input[i], HIDDEN);
}

/* RMSprop with weight decay. Predictions use a running average of the steps, which is steadier. */
void sx_mixture_train(struct sx_mixture *mixture, const struct sx_mixture_example *batch, int count)
{
    union parameters gradient = {0};
    float first = 1 / (float)++mixture->steps;
    float square_memory = fmaxf(first, SQUARE_MEMORY),
          average_memory = fmaxf(first, AVERAGE_MEMORY);

    for (int i = 0; i < count; i++)
        add_gradient(mixture, &batch[i], &gradient);
    for (int p = 0; p < PARAMETERS; p++) {
        float slope = gradient.all[p], *value = &mixture->latest.all[p];
        float *square = &mixture->mean_square.all[p], *average = &mixture->average.all[p];

        /* The small terms keep unused parameters from fading into slow, subnormal numbers. */
        *square += square_memory * (slope * slope + 1e-4F - *square);
        *value += RATE * (slope / sqrtf(*square) - DECAY * (*value + 1e-6F));
        *average += average_memory * (*value - *average);
    }
}

static double cdf(const struct sx_mixture_output *output, double value)
{
    double sum = 0;

    for (int e = 0; e < EXPERTS; e++)
        if (output->weight[e] > MIN_WEIGHT)
            sum += output->weight[e] /
                   (1 + expf(clamp((output->centre[e] - (float)value) / output->scale[e], 30)));
    return sum;
}

double sx_mixture_quantile(const struct sx_mixture_output *output, double log_odds)
{
    double low = INFINITY, high = -INFINITY, probability = 1 / (1 + exp(-log_odds));

    /* It lies between the experts' own quantiles. */
    for (int e = 0; e < EXPERTS; e++) {
        if (output->weight[e] > MIN_WEIGHT) {
            low = fmin(low, output->centre[e] + log_odds * output->scale[e]);
            high = fmax(high, output->centre[e] + log_odds * output->scale[e]);
        }
    }
    while (high - low > 0.005) {
        double middle = (low + high) / 2;

        *(cdf(output, middle) < probability ? &low : &high) = middle;
    }
    return (low + high) / 2;
}
