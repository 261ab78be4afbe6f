#include <math.h>
#include <stdlib.h>

#include "common/text.h"
#include "score/metrics.h"
#include "sextant/commands.h"
#include "sextant/scores.h"
#include "sextant/source.h"

enum {
    MODEL = 0x100,
    METRICS,
    SHOW_MODEL,
    DETAIL,
    JSON
};
enum {
    MOST_IN_DETAIL = 4,
    BATCH = 1024, /* jobs that a thread formats at a time */
};

static const struct argp_option options[] = {
    {"model", MODEL, "NAME|FILE", 0, "The AHP model: default, spark, or a file"},
    {"metrics", METRICS, "FILE", 0, "Score a CSV file of criteria's values, and not accounting"},
    {"show-model", SHOW_MODEL, NULL, 0,
     "Print the model's weights and, if it is built in, its file"},
    {"detail", DETAIL, NULL, 0, "Explain every job, however many there are"},
    {"json", JSON, NULL, 0, "Print one JSON object"},
    {0},
};

struct request {
    struct sx_source source;
    const char *model, *metrics;
    bool show_model, detail, json;
    struct sx_scorer scorer;
    struct sx_emitter emitter;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;

    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &request->source;
    else if (key == MODEL || key == METRICS)
        *(key == MODEL ? &request->model : &request->metrics) = text;
    else if (key == SHOW_MODEL || key == DETAIL || key == JSON)
        *(key == JSON     ? &request->json
          : key == DETAIL ? &request->detail
                          : &request->show_model) = true;
    else if (key == ARGP_KEY_END && request->metrics &&
             (request->source.file || request->source.ids || request->source.filters))
        argp_error(state, "--metrics takes the place of jobs, filters and --sacct");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int show_model(struct request *request, struct sx_error *err)
{
    const struct sx_hierarchy *model = &request->scorer.model;
    const char *text = sx_hierarchy_builtin(request->model);

    if (sx_hierarchy_load(&request->scorer.model, request->model, err) < 0)
        return -1;
    printf("%s%s# %-20s %9s %9s %9s\n", text ? text : "", text ? "\n" : "", "This weighs, for",
           "any job", "CPU-bound", "I/O-bound");
    for (int c = 0; c < model->count; c++) {
        fputs("# ", stdout);
        sx_text_print_column(stdout, model->name[c], 20);
        for (int class = 0; class < SX_CLASSES; class ++)
            printf(" %9.3f", model->weight[class][c]);
        putchar('\n');
    }
    return 0;
}

static void print_metrics(const struct sx_metrics *row, void *context)
{
    struct request *request = context;
    const struct sx_hierarchy *model = &request->scorer.model;
    struct sx_emitter *emitter = &request->emitter;
    struct sx_score score = {row->class};

    for (int c = 0; c < model->count; c++)
        score.value[c] = row->value[c];
    score.total = sx_hierarchy_score(model, row->class, score.value, score.weight, &score.coverage);
    if (!request->json) {
        sx_text_print_column(emitter->out, row->id, SX_CRITERION_NAME / 2);
        fprintf(emitter->out, isnan(score.total) ? " unknown\n" : " %.3f\n", score.total);
        return;
    }
    sx_emit_open(emitter, NULL, '{');
    sx_emit_text(emitter, "id", row->id);
    sx_scores_emit(emitter, model, &score);
    sx_emit_open(emitter, "advice", '[');
    sx_emit_close(emitter, ']');
    sx_emit_close(emitter, '}');
}

/* The output is held back, so that a bad row leaves none. */
static int score_metrics(struct request *request, struct sx_error *err)
{
    char *text = NULL;
    size_t size;

    if (sx_hierarchy_load(&request->scorer.model, request->model, err) < 0)
        return -1;
    if (!(request->emitter.out = open_memstream(&text, &size)))
        return sx_fail_memory(err);

    struct sx_stream *stream = sx_stream_open(request->metrics, err);
    int rc =
        stream ? sx_metrics_read(stream, &request->scorer.model, print_metrics, request, err) : -1;

    sx_stream_close(stream);
    fclose(request->emitter.out);
    if (rc == 0)
        printf(request->json ? "{\"jobs\":[%s]}\n" : "%s", text);
    free(text);
    return rc < 0 ? sx_fail(err, EINVAL, "%s: %s", request->metrics, err->text) : 0;
}

/* Wording the advice takes longer than reading the jobs, so threads share it. */
static int emit_jobs(const struct sx_scorer *scorer, struct sx_error *err)
{
    const struct sx_accounts *accounts = scorer->accounts;
    bool ok = true, follows = false;

    fputs("{\"jobs\":[", stdout);
#pragma omp parallel for ordered schedule(dynamic) if (accounts->count > BATCH)
    for (int first = 0; first < accounts->count; first += BATCH) {
        char *text = NULL;
        size_t size = 0;
        struct sx_emitter emitter = {open_memstream(&text, &size)};

        for (int i = first; emitter.out && i < accounts->count && i < first + BATCH; i++)
            if (!accounts->jobs[i].context)
                sx_scores_emit_job(&emitter, scorer, i);

        bool whole = emitter.out && !ferror(emitter.out);

        whole = emitter.out && fclose(emitter.out) == 0 && whole;
#pragma omp ordered
        if ((ok = ok && whole) && size > 0) {
            fputs(follows ? "," : "", stdout);
            fwrite(text, 1, size, stdout);
            follows = true;
        }
        free(text);
    }
    fputs(ok ? "]}\n" : "", stdout);
    return ok ? 0 : sx_fail_memory(err);
}

static int print_jobs(struct request *request, struct sx_error *err)
{
    const struct sx_accounts *accounts = request->scorer.accounts;
    int shown = 0;

    if (request->json)
        return emit_jobs(&request->scorer, err);

    for (int i = 0; i < accounts->count; i++)
        shown += !accounts->jobs[i].context;
    if (shown == 0)
        puts("There are no such jobs.");
    if (!request->detail && shown > MOST_IN_DETAIL) {
        if (sx_scores_print_table(&request->scorer) < 0)
            return sx_fail_memory(err);
        puts("\nCPU, memory and time are use over request; - is unknown. Name a job to see where "
             "its points went.");
        return 0;
    }

    for (int i = 0; i < accounts->count; i++) {
        if (accounts->jobs[i].context)
            continue;
        sx_scores_print_detail(&request->scorer, i);
        fputs(--shown ? "\n" : "", stdout);
    }
    return 0;
}

static int score_jobs(struct request *request, struct sx_error *err)
{
    struct sx_accounts accounts = {0};
    bool ok = sx_source_read(&request->source, true, &accounts, err) == 0 &&
              sx_scorer_init(&request->scorer, request->model, err) == 0 &&
              sx_scorer_take(&request->scorer, &accounts, NULL, err) == 0 &&
              print_jobs(request, err) == 0;

    sx_scorer_clear(&request->scorer);
    sx_accounts_clear(&accounts);
    return ok ? 0 : -1;
}

int sx_command_score(int argc, char **argv)
{
    static const struct argp parser = {options, parse_option, "[JOBID...]",
                                       "Says how good jobs were, why, and what to change.",
                                       sx_source_options};
    static struct request request = {.source.reading.submit_lines = true};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &request);
    request.model = request.model ? request.model : sx_cli_site_model();
    if ((request.show_model ? show_model
         : request.metrics  ? score_metrics
                            : score_jobs)(&request, &err) < 0)
        return sx_cli_refuse(&err);
    return EXIT_SUCCESS;
}
