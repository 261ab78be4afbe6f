#include "formats/metrics.h"

#include "classify/classify.h"
#include "csv/reader.h"

enum {
    ID,
    IDLE,
    IOWAIT,
    FIRST_CRITERION
};

struct metrics_reading {
    const struct sx_ahp_model *model;
    void (*visit)(const struct sx_metrics *row, void *context);
    void *context;
};

static int take_row(struct sx_csv_reader *reader, void *context, struct sx_error *err)
{
    const struct metrics_reading *reading = context;
    struct sx_metrics row = {.id = sx_csv_text(reader, ID)};
    struct sx_kmeans_point point;

    for (int c = 0; c < reading->model->count; c++)
        if (sx_csv_ratio(reader, FIRST_CRITERION + c, 1, &row.value[c], err) < 0)
            return -1;
    if (sx_csv_ratio(reader, IDLE, 1e9, &point.idle, err) < 0 ||
        sx_csv_ratio(reader, IOWAIT, 1e9, &point.iowait, err) < 0)
        return -1;
    row.class = sx_classify(&(struct sx_classify_input){.ratios = &point});
    reading->visit(&row, reading->context);
    return 0;
}

int sx_metrics_read(const char *path, const struct sx_ahp_model *model,
                    void (*visit)(const struct sx_metrics *row, void *context), void *context,
                    struct sx_error *err)
{
    struct sx_csv_column columns[FIRST_CRITERION + SX_MAX_CRITERIA] = {
        [ID] = {"id", SX_CSV_REQUIRED},
        [IDLE] = {"idle_ratio", SX_CSV_OPTIONAL},
        [IOWAIT] = {"iowait_ratio", SX_CSV_OPTIONAL},
    };
    struct sx_csv_schema schema = {
        .columns = columns, .count = FIRST_CRITERION + model->count, .on_row = take_row};
    struct metrics_reading reading = {.model = model, .visit = visit, .context = context};

    for (int c = 0; c < model->count; c++)
        columns[FIRST_CRITERION + c] = (struct sx_csv_column){model->name[c], SX_CSV_MAY_BE_EMPTY};
    return sx_csv_read(path, &schema, &reading, err);
}
