#include "formats/bo_csv.h"

#include <math.h>
#include <stdlib.h>

#include "classify/curves.h"
#include "common/array.h"
#include "common/error.h"
#include "csv/reader.h"

#define MOST 1e12

enum {
    MOST_TYPES = 5000,
    MOST_RUNS = 5000000,
    MOST_NODES = 1000000
};

/* Every table starts with these columns, or with the first. */
enum {
    TYPE,
    NODES
};

enum {
    WORKLOAD = NODES + 1,
    INPUT,
    RUNTIME,
    COMPLETED,
    CPU,
    IOWAIT,
    DISK,
    NET
};

static const struct sx_csv_column type_columns[] = {
    {"type", SX_CSV_REQUIRED},      {"cpus", SX_CSV_OPTIONAL},
    {"mem_gib", SX_CSV_OPTIONAL},   {"cpu_ghz", SX_CSV_OPTIONAL},
    {"disk_mbps", SX_CSV_OPTIONAL}, {"net_mbps", SX_CSV_OPTIONAL},
    {"disk_gib", SX_CSV_OPTIONAL},  {"price_per_hour", SX_CSV_REQUIRED},
};

static const struct sx_csv_column run_columns[] = {
    {"type", SX_CSV_REQUIRED},          {"nodes", SX_CSV_REQUIRED},
    {"workload", SX_CSV_REQUIRED},      {"input_gib", SX_CSV_OPTIONAL},
    {"runtime_s", SX_CSV_MAY_BE_EMPTY}, {"completed", SX_CSV_OPTIONAL},
    {"cpu_util", SX_CSV_OPTIONAL},      {"iowait", SX_CSV_OPTIONAL},
    {"disk_mbps", SX_CSV_OPTIONAL},     {"net_mbps", SX_CSV_OPTIONAL},
};

static int take_type(struct sx_csv_reader *row, void *context, struct sx_error *err)
{
    struct sx_bo_csv *catalog = context;
    const char *name = sx_csv_text(row, TYPE);
    struct sx_bo_node_spec *offer;

    if (sx_strtab_find(&catalog->types, name) >= 0)
        return sx_fail(err, EINVAL, "the type '%.80s' is listed twice", name);
    if (sx_strtab_add(&catalog->types, name) < 0 ||
        !(offer = SX_PUSH(catalog->offers, catalog->problem.offer_count)))
        return sx_fail_memory(err);

    double *figures[] = {&offer->cpus,          &offer->mem_gib,  &offer->cpu_ghz,
                         &offer->disk_mbps,     &offer->net_mbps, &offer->disk_gib,
                         &offer->price_per_hour};

    for (int i = 0; i < SX_COUNT(figures); i++)
        if (sx_csv_number(row, i + 1, 0, MOST, figures[i], err) < 0)
            return -1;
    return 0;
}

/* The type is -1 if it is not listed. */
static int take_setup(const struct sx_bo_csv *catalog, struct sx_csv_reader *row,
                      struct sx_bo_config *setup, struct sx_error *err)
{
    double nodes;

    if (sx_csv_integer(row, NODES, 1, MOST_NODES, &nodes, err) < 0)
        return -1;
    *setup =
        (struct sx_bo_config){sx_strtab_find(&catalog->types, sx_csv_text(row, TYPE)), (int)nodes};
    return 0;
}

static int unlisted(const struct sx_csv_reader *row, struct sx_error *err)
{
    return sx_fail(err, EINVAL, "the type '%.80s' is not in the file of types",
                   sx_csv_text(row, TYPE));
}

static int take_candidate(struct sx_csv_reader *row, void *context, struct sx_error *err)
{
    struct sx_bo_csv *catalog = context;
    struct sx_bo_config setup, *added;

    if (take_setup(catalog, row, &setup, err) < 0)
        return -1;
    if (setup.type < 0)
        return unlisted(row, err);
    for (int c = 0; c < catalog->problem.candidate_count; c++)
        if (catalog->candidates[c].type == setup.type &&
            catalog->candidates[c].nodes == setup.nodes)
            return 0;
    if (catalog->problem.candidate_count == SX_BO_MAX_CANDIDATES)
        return sx_fail(err, E2BIG, "there are more candidates than the limit of %d",
                       SX_BO_MAX_CANDIDATES);
    if (!(added = SX_PUSH(catalog->candidates, catalog->problem.candidate_count)))
        return sx_fail_memory(err);
    *added = setup;
    return 0;
}

static int take_usage(struct sx_bo_csv *catalog, struct sx_csv_reader *row, struct sx_error *err)
{
    struct sx_usage_point point = {.value[SX_CHANNEL_CPU_WAIT] = NAN};

    if (sx_csv_ratio(row, CPU, 1, &point.value[SX_CHANNEL_CPU], err) < 0 ||
        sx_csv_ratio(row, IOWAIT, 1, &point.value[SX_CHANNEL_IOWAIT], err) < 0 ||
        sx_csv_number(row, DISK, 0, MOST, &point.value[SX_CHANNEL_DISK], err) < 0 ||
        sx_csv_number(row, NET, 0, MOST, &point.value[SX_CHANNEL_NET], err) < 0)
        return -1;

    double waiting = sx_curves_io_wait(&point), busy = point.value[SX_CHANNEL_CPU] + waiting;

    catalog->busy += busy > 0 ? busy : 0;
    catalog->waiting += busy > 0 ? waiting : 0;
    return 0;
}

static int take_run(struct sx_csv_reader *row, void *context, struct sx_error *err)
{
    struct sx_bo_csv *catalog = context;
    const char *name = sx_csv_text(row, WORKLOAD);
    struct sx_bo_observation trial = {sx_strtab_add(&catalog->workloads, name)}, *added;
    bool own = trial.workload == 0;
    double completed;

    if (take_setup(catalog, row, &trial.setup, err) < 0 ||
        sx_csv_number(row, INPUT, 0, MOST, &trial.input_gib, err) < 0 ||
        sx_csv_number(row, RUNTIME, 0, MOST, &trial.runtime, err) < 0 ||
        sx_csv_flag(row, COMPLETED, &completed, err) < 0 ||
        (own && take_usage(catalog, row, err) < 0))
        return -1;
    if (trial.setup.type < 0) {
        catalog->skipped_rows++;
        return own ? unlisted(row, err) : 0;
    }
    trial.completed = completed != 0;
    if (own && !isnan(trial.input_gib))
        catalog->problem.input_gib = trial.input_gib;
    if (trial.workload < 0 || !(added = SX_PUSH(catalog->trials, catalog->problem.trial_count)))
        return sx_fail_memory(err);
    *added = trial;
    return 0;
}

int sx_bo_csv_read(struct sx_bo_csv *catalog, const struct sx_bo_csv_files *files,
                   struct sx_error *err)
{
    static const struct sx_csv_schema types = {type_columns, SX_COUNT(type_columns), MOST_TYPES,
                                               take_type},
                                      candidates = {run_columns, WORKLOAD, MOST_RUNS,
                                                    take_candidate},
                                      runs = {run_columns, SX_COUNT(run_columns), MOST_RUNS,
                                              take_run};
    struct sx_bo_problem *quest = &catalog->problem;

    quest->input_gib = NAN;
    catalog->types.any_case = catalog->workloads.any_case = true;
    if (sx_strtab_add(&catalog->workloads, files->workload) < 0)
        return sx_fail_memory(err);
    if (sx_csv_read(files->types, &types, catalog, err) < 0 ||
        sx_csv_read(files->candidates, &candidates, catalog, err) < 0 ||
        sx_csv_read(files->history, &runs, catalog, err) < 0)
        return -1;
    if (!quest->candidate_count)
        return sx_fail(err, EINVAL, "%s lists no candidates", files->candidates);
    quest->offers = catalog->offers;
    quest->candidates = catalog->candidates;
    quest->trials = catalog->trials;
    quest->class = sx_job_class_parse(
        sx_curves_class_by_share(catalog->busy > 0 ? catalog->waiting / catalog->busy : NAN));
    return 0;
}

void sx_bo_csv_clear(struct sx_bo_csv *catalog)
{
    sx_strtab_clear(&catalog->types);
    sx_strtab_clear(&catalog->workloads);
    free(catalog->offers);
    free(catalog->candidates);
    free(catalog->trials);
    *catalog = (struct sx_bo_csv){0};
}
