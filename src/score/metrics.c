#include "score/metrics.h"

#include "common/sheet.h"

enum {
    ID,
    IDLE,
    IOWAIT,
    FIRST_CRITERION
};

struct reading {
    const struct sx_hierarchy *model;
    void (*visit)(const struct sx_metrics *row, void *context);
    void *context;
};

static int take_row(struct sx_sheet *sheet, void *context, struct sx_error *err)
{
    const struct reading *reading = context;
    struct sx_metrics row = {sx_sheet_text(sheet, ID)};
    struct sx_point point;

    for (int c = 0; c < reading->model->count; c++)
        if (sx_sheet_ratio(sheet, FIRST_CRITERION + c, 1, &row.value[c], err) < 0)
            return -1;
    if (sx_sheet_ratio(sheet, IDLE, 1e9, &point.idle, err) < 0 ||
        sx_sheet_ratio(sheet, IOWAIT, 1e9, &point.iowait, err) < 0)
        return -1;
    row.class = sx_kmeans_class(sx_kmeans_reference(), point);
    reading->visit(&row, reading->context);
    return 0;
}

int sx_metrics_read(struct sx_stream *stream, const struct sx_hierarchy *model,
                    void (*visit)(const struct sx_metrics *row, void *context), void *context,
                    struct sx_error *err)
{
    struct sx_sheet_column columns[FIRST_CRITERION + SX_MAX_CRITERIA] = {
        [ID] = {"id", SX_SHEET_FILLED},
        [IDLE] = {"idle_ratio", SX_SHEET_OPTIONAL},
        [IOWAIT] = {"iowait_ratio", SX_SHEET_OPTIONAL},
    };
    struct sx_sheet_form form = {columns, FIRST_CRITERION + model->count, 0, take_row};

    for (int c = 0; c < model->count; c++)
        columns[FIRST_CRITERION + c] = (struct sx_sheet_column){model->name[c], SX_SHEET_PRESENT};
    return sx_sheet_read_stream(stream, &form, &(struct reading){model, visit, context}, err);
}
