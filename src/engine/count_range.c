#include "engine/count_range.h"

#include "common/array.h"

#define REACH 8.0 /* the factor by which a count may lie outside those that have run */

static void add_count(struct sx_count_range *range, double cpus, int max_count)
{
    int at = 0;

    while (at < range->count && range->cpus[at] < cpus)
        at++;
    if (!(cpus >= 1 && cpus <= SX_MAX_RESOURCE_COUNT) ||
        range->count >= SX_MIN(max_count, SX_MAX_RANGE_COUNTS) ||
        (at < range->count && range->cpus[at] == cpus))
        return;
    for (int i = range->count++; i > at; i--)
        range->cpus[i] = range->cpus[i - 1];
    range->cpus[at] = (int)cpus;
}

/* Counts that people would write: powers of two, and so many steps from each to the next. */
static void add_steps(struct sx_count_range *range, int unit, double min, double max, int steps,
                      int max_count)
{
    for (int power = 1; power <= max / unit && power < SX_MAX_RESOURCE_COUNT; power *= 2) {
        for (int step = 0; step < steps; step++) {
            double units = power + (double)power * step / steps;

            if (units == floor(units) && unit * units >= min && unit * units <= max)
                add_count(range, unit * units, max_count);
        }
    }
}

struct sx_count_range sx_count_range_of(const struct sx_work_runs *work,
                                        const struct sx_job_request *request, int max_count)
{
    const struct sx_resources *asked = &request->resources;
    const struct sx_work_cell *latest = work->cells;
    struct sx_count_range range = {0};
    double min = asked->cpus, max = asked->cpus;
    bool by_nodes = asked->nodes > 1;

    add_count(&range, asked->cpus, SX_MAX_RANGE_COUNTS);
    add_count(&range, latest->cpus, SX_MAX_RANGE_COUNTS);
    add_count(&range, work->kind_cpus, SX_MAX_RANGE_COUNTS);
    for (const struct sx_work_cell *cell = latest; cell < work->cells + work->count; cell++) {
        add_count(&range, cell->cpus, max_count);
        min = fmin(min, cell->cpus);
        max = fmax(max, cell->cpus);
        by_nodes |= cell->nodes > 1 && !cell->similar;
    }
    if (by_nodes && !(isnan(asked->nodes) && asked->cpus > 1))
        range.node_cpus = (int)ceil(asked->cpus > 0 ? sx_resources_cpus_per_node(asked)
                                                    : (double)latest->cpus / latest->nodes);
    if (max == 1 && !request->reads_counts)
        return range;

    int unit = range.node_cpus                    ? range.node_cpus
               : asked->cpus > request->task_cpus ? (int)fmin(fmax(request->task_cpus, 1), max)
                                                  : 1;

    /* The cheapest count that meets a deadline lies close to it, so finer steps pay there. */
    for (int steps = 1; steps <= (isnan(request->deadline_s) ? 2 : 4); steps *= 2)
        add_steps(&range, unit, min / REACH, max * REACH, steps, max_count);
    return range;
}
