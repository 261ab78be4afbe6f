#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/text.h"
#include "common/units.h"
#include "report/emit.h"
#include "score/skew.h"
#include "sextant/commands.h"
#include "sextant/source.h"

enum {
    JSON = 0x100
};
enum {
    MOST_NAMED = 12
};

struct request {
    struct sx_source source;
    bool json;
    struct sx_emitter emitter;
    int arrays;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;

    (void)text;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &request->source;
    else if (key == JSON)
        request->json = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int by_index(const void *left, const void *right)
{
    return ((const struct sx_finding *)left)->task->task -
           ((const struct sx_finding *)right)->task->task;
}

/* Whether this is the first finding of a slow node. They are in the order of their nodes. */
static bool opens_slow_node(const struct sx_diagnosis *diagnosis, const struct sx_finding *finding)
{
    return finding->on_slow_node &&
           (finding == diagnosis->findings || finding[-1].task->nodes != finding->task->nodes);
}

struct line {
    char text[96];
};

static struct line line_for(struct sx_remedy remedy)
{
    struct line line;

    snprintf(line.text, sizeof(line.text),
             "sbatch --array=0-%d --wrap 'sextant balance --items parts.txt -- ./reduce {}'",
             remedy.workers - 1);
    return line;
}

static void emit(struct sx_emitter *emitter, const struct sx_account *first, int tasks,
                 struct sx_diagnosis *diagnosis, struct sx_remedy remedy)
{
    struct sx_finding *end = diagnosis->findings + diagnosis->count;
    char id[16];

    snprintf(id, sizeof(id), "%u", first->number);
    sx_emit_open(emitter, NULL, '{');
    sx_emit_text(emitter, "id", id);
    sx_emit_text(emitter, "cluster", first->cluster);
    sx_emit_text(emitter, "name", first->name);
    sx_emit_number(emitter, "tasks", tasks);
    sx_emit_number(emitter, "timed_tasks", diagnosis->count);
    sx_emit_number(emitter, "skew", diagnosis->longest / diagnosis->median);
    sx_emit_text(emitter, "cause", sx_cause_names[diagnosis->cause]);
    sx_emit_number(emitter, "median_s", diagnosis->median);
    sx_emit_number(emitter, "longest_s", diagnosis->longest);
    sx_emit_number(emitter, "cost_s", diagnosis->cost);
    sx_emit_number(emitter, "excess_cpu_s", diagnosis->excess_cpu);
    sx_emit_number(emitter, "balance_gain_s", diagnosis->longest - remedy.seconds);
    sx_emit_text(emitter, "balance_line", isnan(remedy.seconds) ? NULL : line_for(remedy).text);
    sx_emit_open(emitter, "slow_nodes", '[');
    for (const struct sx_finding *finding = diagnosis->findings; finding < end; finding++)
        if (opens_slow_node(diagnosis, finding))
            sx_emit_text(emitter, NULL, finding->task->nodes);
    sx_emit_close(emitter, ']');
    sx_array_sort(diagnosis->findings, diagnosis->count, sizeof(*end), by_index);
    for (int heavy = 1; heavy >= 0; heavy--) {
        sx_emit_open(emitter, heavy ? "heavy_tasks" : "unexplained_tasks", '[');
        for (const struct sx_finding *finding = diagnosis->findings; finding < end; finding++)
            if (heavy ? finding->heavy : finding->unexplained)
                sx_emit_number(emitter, NULL, finding->task->task);
        sx_emit_close(emitter, ']');
    }
    sx_emit_close(emitter, '}');
}

static void print_tasks(const struct sx_diagnosis *diagnosis, bool heavy, const char *heading)
{
    int named = 0;

    for (const struct sx_finding *finding = diagnosis->findings;
         finding < diagnosis->findings + diagnosis->count; finding++)
        if ((heavy ? finding->heavy : finding->unexplained) && named++ < MOST_NAMED)
            printf("%s%d (%.1fx)", named > 1 ? ", " : heading, finding->task->task,
                   finding->task->elapsed / finding->node_factor / finding->normal);
    if (named > MOST_NAMED)
        printf(" and %d more", named - MOST_NAMED);
    fputs(named ? "\n" : "", stdout);
}

static void print(const struct sx_account *first, int tasks, struct sx_diagnosis *diagnosis,
                  struct sx_remedy remedy)
{
    static const char *const verdicts[] = {"nothing is wrong", "heavy inputs", "a slow node",
                                           "heavy inputs and a slow node",
                                           "the records cannot tell why"};

    printf("Array %u ", first->number);
    sx_text_print(stdout, first->name ? first->name : "");
    if (diagnosis->count == 0) {
        printf(": none of its %d tasks has a run time to judge\n", tasks);
        return;
    }
    if (diagnosis->count == 1) {
        printf(": only one task has a run time, %s, so there is nothing to compare\n",
               sx_units_duration(diagnosis->longest).text);
        return;
    }
    printf(": %d tasks, median %s, longest %s; %s\n", tasks,
           sx_units_duration(diagnosis->median).text, sx_units_duration(diagnosis->longest).text,
           verdicts[diagnosis->cause]);
    for (const struct sx_finding *finding = diagnosis->findings;
         finding < diagnosis->findings + diagnosis->count; finding++) {
        if (opens_slow_node(diagnosis, finding)) {
            printf("  Tasks took %.1f times as long on one node as on its like. To avoid it: "
                   "--exclude=",
                   finding->node_factor);
            sx_text_print(stdout, finding->task->nodes);
            putchar('\n');
        }
    }
    sx_array_sort(diagnosis->findings, diagnosis->count, sizeof(*diagnosis->findings), by_index);
    print_tasks(diagnosis, true, "  Heavy tasks, to split or to start first: ");
    print_tasks(diagnosis, false, "  Long tasks, whose input or node may be the cause: ");
    if (diagnosis->cause == SX_CAUSE_NONE || diagnosis->evenness == 1)
        return;
    printf("  The cost: its longest task took %s more", sx_units_duration(diagnosis->cost).text);
    if (!isnan(diagnosis->excess_cpu))
        printf(", and all held %s more of CPU time", sx_units_duration(diagnosis->excess_cpu).text);
    puts(".");
    if (!isnan(remedy.seconds))
        printf(
            "  If its work can be cut into smaller items, all could end after about %s, which is "
            "%s sooner:\n    %s\n",
            sx_units_duration(remedy.seconds).text,
            sx_units_duration(diagnosis->longest - remedy.seconds).text, line_for(remedy).text);
}

static int diagnose(const struct sx_account *const *tasks, int count, void *context)
{
    struct request *request = context;
    struct sx_diagnosis diagnosis;
    struct sx_remedy remedy;
    bool asked = false;

    for (int i = 0; i < count; i++)
        asked |= !tasks[i]->context;
    if (!asked)
        return 0;

    int rc = sx_skew_diagnose(&diagnosis, tasks, count, NULL);

    rc = rc < 0 ? -1 : sx_skew_remedy(&diagnosis, &remedy);
    request->arrays++;
    if (rc == 0 && request->json)
        emit(&request->emitter, tasks[0], count, &diagnosis, remedy);
    else if (rc == 0)
        print(tasks[0], count, &diagnosis, remedy);
    free(diagnosis.findings);
    return rc;
}

int sx_command_skew(int argc, char **argv)
{
    static const struct argp_option options[] = {{"json", JSON, NULL, 0, "Print one JSON object"},
                                                 {0}};
    static const struct argp parser = {
        options, parse_option, "[JOBID...]",
        "Says why some of an array's tasks took longer than the rest.", sx_source_options};
    struct request request = {.emitter = {stdout}};
    struct sx_accounts accounts = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &request);

    int rc = sx_source_read(&request.source, true, &accounts, &err);

    if (rc == 0) {
        fputs(request.json ? "{\"arrays\":[" : "", stdout);
        if (sx_skew_each_array(&accounts, diagnose, &request) < 0)
            rc = sx_fail_memory(&err);
        fputs(request.json     ? "]}\n"
              : request.arrays ? ""
                               : "There are no arrays among these jobs.\n",
              stdout);
    }
    sx_accounts_clear(&accounts);
    return rc < 0 ? sx_cli_refuse(&err) : EXIT_SUCCESS;
}
