#include "sextant/gpu_print.h"

#include <math.h>

#include "advice/node_group.h"
#include "common/array.h"
#include "common/units.h"
#include "render/table.h"
#include "sextant/cli.h"

struct gpu_model_row {
    const char *model, *cost, *fits;
    double bytes;
    struct sx_shortstr cost_text;
};

static void print_models(const json_object *models)
{
    static const struct sx_table_column columns[] = {
        {"", "GPU", SX_TABLE_TEXT, offsetof(struct gpu_model_row, model)},
        {"", "Memory", SX_TABLE_BYTES, offsetof(struct gpu_model_row, bytes)},
        {"", "Cost", SX_TABLE_TEXT, offsetof(struct gpu_model_row, cost)},
        {"", "Fits", SX_TABLE_TEXT, offsetof(struct gpu_model_row, fits)},
        {0}};
    struct gpu_model_row rows[SX_MAX_NODE_GROUPS];
    int count = SX_MIN(sx_json_length(models), SX_MAX_NODE_GROUPS);

    for (int i = 0; i < count; i++) {
        const json_object *model = json_object_array_get_idx(models, i);
        const json_object *fits = sx_json_get(model, "fits");
        double bytes = sx_json_number(model, "mem_bytes", NAN),
               cost = sx_json_number(model, "cost", NAN);

        rows[i] = (struct gpu_model_row){.model = sx_json_string(model, "model", ""),
                                         .bytes = bytes,
                                         .cost = rows[i].cost_text.text,
                                         .fits = json_object_get_boolean(fits) ? "yes"
                                                 : fits                        ? "no"
                                                 : isnan(bytes) ? "its memory is not known"
                                                                : "not certain"};
        snprintf(rows[i].cost_text.text, sizeof(rows[i].cost_text.text),
                 isnan(cost)   ? "unknown"
                 : cost >= 100 ? "%.0f"
                               : "%.3g",
                 cost);
    }
    if (count > 0)
        sx_table_print_text(
            &(struct sx_table){
                .columns = columns, .rows = rows, .row_size = sizeof(*rows), .count = count},
            stdout);
}

void sx_gpu_print_advice(const json_object *answer)
{
    const json_object *gpu = sx_json_get(answer, "gpu");
    double busy = sx_json_number(gpu, "busy", NAN);
    const char *advice = sx_json_string(gpu, "model_advice", NULL);

    if (!gpu)
        return;
    if (isnan(busy))
        puts("\nGPU use: unknown. Its GPUs were shared, or could not be measured.");
    else
        printf("\nGPU use: %.0f%% busy. Peak GPU memory: %s.\n", 100 * busy,
               sx_units_bytes(sx_json_number(gpu, "mem_peak_bytes", NAN)).text);
    print_models(sx_json_get(gpu, "models"));
    sx_cli_print_line("Use:   ", sx_json_string(gpu, "use_advice", NULL));
    sx_cli_print_line(advice ? "Model: "
                      : json_object_get_boolean(sx_json_get(gpu, "priced"))
                          ? "Cheapest that fits: "
                          : "Smallest that fits: ",
                      advice ? advice : sx_json_string(gpu, "cheapest", NULL));
}
