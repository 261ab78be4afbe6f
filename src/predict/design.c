#include "predict/design.h"

#include <math.h>

int sx_design_type_column(const struct sx_design *terms, int type)
{
    for (int i = 0; i < terms->type_count; i++)
        if (terms->types[i] == type)
            return SX_DESIGN_FIRST_TYPE + i;
    return -1;
}

int sx_design_array_column(const struct sx_design *terms, uint32_t run)
{
    for (int i = 0; i < terms->run_count; i++)
        if (terms->runs[i] == run)
            return SX_DESIGN_FIRST_TYPE + terms->type_count + i;
    return -1;
}

/* The log of overhead plus size, up to a constant. share gets the size's part of that sum. */
static double load_of(const struct sx_design *terms, double log_size, double *share)
{
    *share = 1;
    if (isnan(terms->knee))
        return log_size;

    double work = exp(log_size - terms->knee);

    *share = work / (1 + work);
    return log1p(work);
}

int sx_design_init(struct sx_design *terms, const struct sx_sample *samples, int count,
                   const struct sx_fit_prior *setting, double knee)
{
    int first = count;

    *terms = (struct sx_design){setting->sized, 0, INFINITY, -INFINITY, knee};
    for (; first > 0; first--) {
        const struct sx_sample *sample = &samples[first - 1];
        bool new_type = !setting->types_fixed && sx_design_type_column(terms, sample->type) < 0;
        bool new_run = sample->run && sx_design_array_column(terms, sample->run) < 0;

        if ((new_type && terms->type_count == SX_DESIGN_MAX_TYPES) ||
            (new_run && terms->run_count == SX_DESIGN_MAX_ARRAYS))
            break;
        if (new_type) {
            terms->expected[terms->type_count] = setting->types[sample->type].mean;
            terms->types[terms->type_count++] = sample->type;
        }
        if (new_run)
            terms->runs[terms->run_count++] = sample->run;
        if (terms->sized) {
            terms->centre += sample->log_size;
            terms->low = fmin(terms->low, sample->log_size);
            terms->high = fmax(terms->high, sample->log_size);
        }
    }
    terms->centre /= count - first;
    terms->at_centre = load_of(terms, terms->centre, &terms->share_at_centre);
    terms->count = SX_DESIGN_FIRST_TYPE + terms->type_count + terms->run_count;
    return first;
}

static void put(struct sx_design_row *row, int term, double x)
{
    if (term >= 0 && x != 0) {
        row->term[row->count] = term;
        row->x[row->count++] = x;
    }
}

struct sx_design_row sx_design_row(const struct sx_design *terms, const struct sx_sample *sample,
                                   double expected)
{
    struct sx_design_row row = {.y = sample->log_value, .index = sample->run ? sample->index : -1};
    int type = sx_design_type_column(terms, sample->type);

    put(&row, SX_DESIGN_INTERCEPT, 1);
    if (terms->sized) {
        double share, x = load_of(terms, sample->log_size, &share) - terms->at_centre;
        double within = fmin(fmax(sample->log_size, terms->low), terms->high);

        put(&row, SX_DESIGN_SLOPE, x);
        put(&row, SX_DESIGN_KNOT, share - terms->share_at_centre);

        /* Beyond the sizes seen, the curve bends no further. */
        double edge =
            within == sample->log_size ? x : load_of(terms, within, &share) - terms->at_centre;

        put(&row, SX_DESIGN_CURVATURE, edge * (2 * x - edge));
    }
    put(&row, SX_DESIGN_SENSITIVITY,
        type < 0 ? expected : terms->expected[type - SX_DESIGN_FIRST_TYPE]);
    put(&row, type, 1);
    put(&row, sx_design_array_column(terms, sample->run), 1);
    return row;
}
