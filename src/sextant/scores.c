#include "sextant/scores.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/text.h"
#include "report/table.h"

void sx_scores_emit(struct sx_emitter *emitter, const struct sx_hierarchy *model,
                    const struct sx_score *score)
{
    sx_emit_text(emitter, "class", sx_class_names[score->class]);
    sx_emit_number(emitter, "score", score->total);
    sx_emit_number(emitter, "coverage", score->coverage);
    sx_emit_open(emitter, "criteria", '{');
    for (int c = 0; c < model->count; c++) {
        if (isnan(score->value[c]))
            continue;
        sx_emit_open(emitter, model->name[c], '{');
        sx_emit_number(emitter, "value", score->value[c]);
        sx_emit_number(emitter, "weight", score->weight[c]);
        sx_emit_close(emitter, '}');
    }
    sx_emit_close(emitter, '}');
}

static double points_lost(const struct sx_score *score, int criterion)
{
    return score->weight[criterion] > 0
               ? 100 * score->weight[criterion] * (1 - score->value[criterion])
               : 0;
}

/* The criteria, the costliest first. */
static void rank_losses(const struct sx_hierarchy *model, const struct sx_score *score, int *order)
{
    for (int c = 0; c < model->count; c++) {
        int at = c;

        for (; at > 0 && points_lost(score, order[at - 1]) < points_lost(score, c); at--)
            order[at] = order[at - 1];
        order[at] = c;
    }
}

void sx_scores_emit_job(struct sx_emitter *emitter, const struct sx_scorer *scorer, int number)
{
    const struct sx_account *job = &scorer->accounts->jobs[number];
    char advice[SX_ADVICE_TEXT];
    int order[SX_MAX_CRITERIA];
    struct sx_score score;

    sx_scorer_score(scorer, number, &score);
    sx_emit_open(emitter, NULL, '{');
    sx_emit_text(emitter, "id", job->id);
    sx_emit_text(emitter, "cluster", job->cluster);
    sx_emit_text(emitter, "name", job->name);
    sx_emit_text(emitter, "user", job->user);
    sx_emit_text(emitter, "account", job->account);
    sx_emit_text(emitter, "partition", job->partition);
    sx_emit_text(emitter, "state", job->state);
    sx_emit_number(emitter, "cpus", job->cpus);
    sx_emit_number(emitter, "gpus", job->gpus);
    sx_emit_number(emitter, "elapsed_s", job->elapsed);
    sx_emit_number(emitter, "timelimit_s", job->limit);
    sx_emit_number(emitter, "cpu_s", job->cpu_seconds);
    sx_emit_number(emitter, "mem_req_bytes", round(job->memory_asked));
    sx_emit_number(emitter, "mem_peak_bytes", round(job->memory_peak));
    if (job->peak_is_floor)
        sx_emit_bool(emitter, "mem_peak_is_lower_bound", true);
    sx_emit_number(emitter, "cpu_efficiency", sx_account_cpu_efficiency(job));
    sx_emit_number(emitter, "mem_efficiency", sx_account_memory_efficiency(job));
    sx_emit_number(emitter, "time_efficiency", sx_account_time_efficiency(job));
    sx_scores_emit(emitter, &scorer->model, &score);
    sx_emit_open(emitter, "advice", '[');
    rank_losses(&scorer->model, &score, order);
    for (int i = 0; i < scorer->model.count; i++)
        if (sx_score_advice(scorer, number, &score, order[i], advice))
            sx_emit_text(emitter, NULL, advice);
    sx_emit_close(emitter, ']');
    sx_emit_close(emitter, '}');
}

void sx_scores_print_detail(const struct sx_scorer *scorer, int number)
{
    static const char *const classes[SX_CLASSES] = {"", ", CPU-bound", ", I/O-bound"};
    const struct sx_account *job = &scorer->accounts->jobs[number];
    const struct sx_hierarchy *model = &scorer->model;
    char advice[SX_ADVICE_TEXT];
    int order[SX_MAX_CRITERIA], unmeasured = 0;
    struct sx_score score;

    sx_scorer_score(scorer, number, &score);
    printf("Job %s ", job->id);
    sx_text_print(stdout, job->name ? job->name : "");
    printf("%s(%s%s): ", job->name ? " " : "", job->state ? job->state : "state unknown",
           classes[score.class]);
    if (isnan(score.total)) {
        puts(job->outcome == SX_UNFINISHED ? "no score until it has ended"
                                           : "no score, as nothing was measured");
        return;
    }
    printf("%.0f of 100\n  %-10s %6s %7s %12s\n", 100 * score.total, "criterion", "value", "weight",
           "points lost");
    rank_losses(model, &score, order);
    for (int i = 0; i < model->count; i++)
        if (!isnan(score.value[order[i]]))
            printf("  %-10s %6.2f %6.0f%% %12.1f\n", model->name[order[i]], score.value[order[i]],
                   100 * score.weight[order[i]], points_lost(&score, order[i]));
    for (int c = 0; c < model->count; c++)
        if (isnan(score.value[c]))
            printf("%s%s", unmeasured++ ? ", " : "  Not measured, and left out: ", model->name[c]);
    fputs(unmeasured ? "\n" : "", stdout);
    for (int i = 0; i < model->count; i++)
        if (sx_score_advice(scorer, number, &score, order[i], advice))
            printf("  * %s\n", advice);
}

struct line {
    const char *id, *name, *user, *state, *class, *weakest;
    double score, cpu, memory, time;
};

int sx_scores_print_table(const struct sx_scorer *scorer)
{
#define AT(member) offsetof(struct line, member)
    static const struct sx_table_column columns[] = {
        {"", "Job", SX_LOOK_TEXT, AT(id)},
        {"", "Name", SX_LOOK_TEXT, AT(name)},
        {"", "User", SX_LOOK_TEXT, AT(user)},
        {"", "State", SX_LOOK_TEXT, AT(state)},
        {"", "Class", SX_LOOK_TEXT, AT(class)},
        {"", "CPU", SX_LOOK_PERCENT, AT(cpu)},
        {"", "Memory", SX_LOOK_PERCENT, AT(memory)},
        {"", "Time", SX_LOOK_PERCENT, AT(time)},
        {"", "Score", SX_LOOK_COUNT, AT(score)},
        {"", "Lost most on", SX_LOOK_TEXT, AT(weakest)},
        {0},
    };
    struct line *lines = SX_NEW(lines, scorer->accounts->count);
    int count = 0, order[SX_MAX_CRITERIA] = {0};

    if (!lines)
        return -1;
    for (int i = 0; i < scorer->accounts->count; i++) {
        const struct sx_account *job = &scorer->accounts->jobs[i];
        struct sx_score score;

        if (job->context)
            continue;
        sx_scorer_score(scorer, i, &score);
        rank_losses(&scorer->model, &score, order);
        lines[count++] =
            (struct line){job->id,
                          job->name,
                          job->user,
                          job->state,
                          sx_class_names[score.class],
                          points_lost(&score, order[0]) >= 1 ? scorer->model.name[order[0]] : "",
                          100 * score.total,
                          sx_account_cpu_efficiency(job),
                          sx_account_memory_efficiency(job),
                          sx_account_time_efficiency(job)};
    }
    sx_table_print_text(&(struct sx_table){columns, lines, sizeof(*lines), count}, stdout);
    free(lines);
    return 0;
}
