#include "predict/design.h"

#include <math.h>

int sx_design_type_column(const struct sx_design *design, int type)
{
    for (int i = 0; i < design->type_count; i++)
        if (design->types[i] == type)
            return SX_DESIGN_FIRST_TYPE + i;
    return -1;
}

int sx_design_array_column(const struct sx_design *design, uint32_t array_id)
{
    for (int i = 0; i < design->array_count; i++)
        if (design->arrays[i] == array_id)
            return SX_DESIGN_FIRST_TYPE + design->type_count + i;
    return -1;
}

/* The log of overhead plus size, up to a constant. slope gets its derivative in log size. */
static double size_basis(const struct sx_design *design, double log_size, double *slope)
{
    *slope = 1;
    if (isnan(design->knot))
        return log_size;

    double work = exp(log_size - design->knot);

    *slope = work / (1 + work);
    return log1p(work);
}

int sx_design_init(struct sx_design *design, const struct sx_sample *samples, int count,
                   const struct sx_fit_prior *prior, double knot)
{
    int first = count;

    *design = (struct sx_design){
        .sized = prior->sized, .min_log_size = INFINITY, .max_log_size = -INFINITY, .knot = knot};
    for (; first > 0; first--) {
        const struct sx_sample *sample = &samples[first - 1];
        bool new_type = !prior->types_fixed && sx_design_type_column(design, sample->type) < 0;
        bool new_array = sample->array_id && sx_design_array_column(design, sample->array_id) < 0;

        if ((new_type && design->type_count == SX_DESIGN_MAX_TYPES) ||
            (new_array && design->array_count == SX_DESIGN_MAX_ARRAYS))
            break;
        if (new_type) {
            design->pooled[design->type_count] = prior->types[sample->type].mean;
            design->types[design->type_count++] = sample->type;
        }
        if (new_array)
            design->arrays[design->array_count++] = sample->array_id;
        if (design->sized) {
            design->centre += sample->log_size;
            design->min_log_size = fmin(design->min_log_size, sample->log_size);
            design->max_log_size = fmax(design->max_log_size, sample->log_size);
        }
    }
    design->centre /= count - first;
    design->basis_at_centre = size_basis(design, design->centre, &design->slope_at_centre);
    design->columns = SX_DESIGN_FIRST_TYPE + design->type_count + design->array_count;
    return first;
}

static void set_column(struct sx_design_row *row, int column, double x)
{
    if (column >= 0 && x != 0) {
        row->column[row->count] = column;
        row->x[row->count++] = x;
    }
}

struct sx_design_row sx_design_encode(const struct sx_design *design,
                                      const struct sx_sample *sample, double pooled)
{
    struct sx_design_row row = {.y = sample->log_value,
                                .index = sample->array_id ? sample->index : -1};
    int type = sx_design_type_column(design, sample->type);

    set_column(&row, SX_DESIGN_INTERCEPT, 1);
    if (design->sized) {
        double slope, x = size_basis(design, sample->log_size, &slope) - design->basis_at_centre;
        double clamped = fmin(fmax(sample->log_size, design->min_log_size), design->max_log_size);

        set_column(&row, SX_DESIGN_SLOPE, x);
        set_column(&row, SX_DESIGN_KNOT, slope - design->slope_at_centre);

        /* Outside the sizes seen the quadratic goes on along its tangent, as a natural spline
         * does. */
        double edge = clamped == sample->log_size
                          ? x
                          : size_basis(design, clamped, &slope) - design->basis_at_centre;

        set_column(&row, SX_DESIGN_CURVATURE, edge * (2 * x - edge));
    }
    set_column(&row, SX_DESIGN_SENSITIVITY,
               type < 0 ? pooled : design->pooled[type - SX_DESIGN_FIRST_TYPE]);
    set_column(&row, type, 1);
    set_column(&row, sx_design_array_column(design, sample->array_id), 1);
    return row;
}
