/* Simulates one trial of contrib/benchmarks/live.sh on the same inputs, to check the simulator. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/array.h"
#include "common/file.h"
#include "common/units.h"
#include "engine/engine.h"
#include "job/input_sizes.h"
#include "sim/sim.h"

static const char usage[] =
    "Usage: live_trial idle|busy|blocked SEED TRIAL_FOLDER\n"
    "Prints the mean makespans on the trial's new inputs: under stock Slurm, and with Sextant\n"
    "after a run on its old inputs.\n";

#define SECOND_RUN_S 5000.0 /* long after the first has ended */
#define SBATCH_S 0.03

enum {
    MAX_JOBS = 1000,
    MAX_STAGES = 8,
    MAX_TASKS = 64,
    PHASES = 8, /* of Slurm's timers, over which the mean is taken */
};

/* As contrib/lib/cluster-config.sh describes them. Only `blocked` has the last. */
static const struct sx_sim_node nodes[] = {
#define NODE(type_name, number, type_number, node_cpus, node_weight)                               \
    {                                                                                              \
        .name = type_name #number, .type_id = (type_name), .type = (type_number),                  \
        .cpus = (node_cpus), .weight = (node_weight)                                               \
    }
    NODE("fast", 1, 0, 2, 100), NODE("fast", 2, 0, 2, 100), NODE("mid", 1, 1, 2, 201),
    NODE("mid", 2, 1, 2, 201),  NODE("slow", 1, 2, 2, 402), NODE("slow", 2, 2, 2, 402),
    NODE("extra", 1, 2, 1, 303)};
static const double speeds[] = {1, 0.6, 0.35};
static const bool extra_node[SX_COUNT(nodes)] = {[SX_COUNT(nodes) - 1] = true};

static struct {
    struct sx_sim_job jobs[MAX_JOBS];
    struct sx_sim_dependency dependencies[MAX_JOBS][MAX_STAGES];
    double work_s[MAX_JOBS][MAX_TASKS]; /* of a pipeline's task on a fast node; others just sleep */
    char *sizes[MAX_JOBS];
    int count;
} trial;

static _Noreturn void die(const char *what)
{
    fprintf(stderr, "live_trial: %s\n", what);
    exit(EXIT_FAILURE);
}

static char *read_text(const char *path)
{
    struct sx_error err;
    char *text = sx_file_read(path, 1 << 20, &err);

    if (!text)
        die(err.text);
    return text;
}

static int add_job(struct sx_sim_job job, double seconds)
{
    if (trial.count == MAX_JOBS)
        die("there are too many jobs");
    trial.jobs[trial.count] = job;
    trial.work_s[trial.count][0] = seconds;
    return trial.count++;
}

static void read_tasks(int job, const char *folder, const char *stage, int count)
{
    struct sx_input_size items[MAX_TASKS];
    struct stat file;
    char path[4096];

    for (int t = 0; t < count; t++) {
        snprintf(path, sizeof(path), "%s/%s.%d", folder, stage, t);
        if (t == MAX_TASKS || stat(path, &file) < 0)
            die(path);
        items[t] = (struct sx_input_size){.index = t, .bytes = (double)file.st_size};
        snprintf(path, sizeof(path), "%s/%s.%d.work", folder, stage, t);

        char *text = read_text(path);

        trial.work_s[job][t] = strtod(text, NULL) / 1000;
        free(text);
    }
    trial.sizes[job] =
        sx_input_sizes_encode(&(struct sx_input_sizes){.items = items, .count = count});
}

/* contrib/benchmarks/workloads.sh describes the folder. */
static void add_pipeline(const char *trial_folder, const char *inputs, double submit)
{
    char folder[2048], path[4096], *names[MAX_STAGES];
    int first = trial.count;

    snprintf(folder, sizeof(folder), "%s/%s", trial_folder, inputs);
    snprintf(path, sizeof(path), "%s/stages", folder);

    char *text = read_text(path), *rest = text;

    for (int s = 0; s < MAX_STAGES && (names[s] = strtok_r(rest, " \n", &rest)); s++) {
        int tasks = (int)strtol(rest, &rest, 10), job = first + s;
        char *parents = strtok_r(rest, " \n", &rest);

        add_job((struct sx_sim_job){.submit = submit + SBATCH_S * (s + 1),
                                    .limit_s = 600,
                                    .cpus = 1,
                                    .array_size = tasks > 1 ? tasks : 0,
                                    .dependencies = trial.dependencies[job],
                                    .key = {.kind = s + 1,
                                            .name_hash = s + 1,
                                            .exact_hash = job + 1,
                                            .inputs = job + 1}},
                0);
        for (char *parent; parents && (parent = strsep(&parents, ","));)
            for (int p = 0; p < s; p++)
                if (!strcmp(parent, names[p]))
                    trial.dependencies[job][trial.jobs[job].dependency_count++].job = first + p;
        read_tasks(job, folder, names[s], tasks);
    }
    free(text);
}

/* Adds those of the other user's jobs that come before then. */
static void add_other_jobs(char **list, double until)
{
    for (char *end; *list; *list = end) {
        double submit = SECOND_RUN_S - 20 + strtod(*list, &end) / 1e6;

        if (end == *list || submit > until)
            return;
        add_job(
            (struct sx_sim_job){
                .submit = submit,
                .limit_s = 60,
                .user = 1,
                .cpus = 1,
                .key = {.kind = 100, .name_hash = 100, .exact_hash = MAX_JOBS + trial.count}},
            strtod(end, &end));
    }
}

static void fill_extra_node(double submit, double seconds)
{
    add_job(
        (struct sx_sim_job){.submit = submit, .limit_s = 7200, .cpus = 1, .constraint = extra_node},
        seconds);
}

static double runtime_of(void *context, const struct sx_sim_event *start)
{
    (void)context;
    return trial.work_s[start->job][start->task] /
           (trial.sizes[start->job] ? speeds[nodes[start->nodes[0]].type] : 1);
}

static double makespan_of(struct sx_sim_input input, bool with_sextant)
{
    struct sx_error err = {"out of memory"};
    double end = 0;

    if (with_sextant && !(input.engine = sx_engine_create(
                              &(struct sx_engine_options){.budget_s = 0.005, .seed = input.seed})))
        die(err.text);
    for (int j = 0; with_sextant && j < trial.count; j++)
        if (trial.sizes[j] && sx_engine_add_input_sizes(input.engine, 0, j + 1, trial.sizes[j],
                                                        SX_SIM_EPOCH, &err) < 0)
            die(err.text);

    struct sx_sim *sim = sx_sim_play(&input, &err);

    if (!sim)
        die(err.text);
    for (int j = 0; j < trial.count; j++)
        for (int t = 0; trial.sizes[j] && t < SX_MAX(trial.jobs[j].array_size, 1); t++)
            end = fmax(end, sx_sim_result(sim, j, t).end);
    sx_sim_destroy(sim);
    sx_engine_destroy(input.engine);
    return end - SECOND_RUN_S;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs(usage, stderr);
        return 2;
    }

    bool blocked = !strcmp(argv[1], "blocked");
    double blocked_from = SECOND_RUN_S - 10 * sx_units_parse_number(argv[2]), sums[2] = {0};
    char path[4096];

    snprintf(path, sizeof(path), "%s/other", argv[3]);

    char *others = strcmp(argv[1], "busy") ? NULL : read_text(path), *next = others;

    if (blocked)
        fill_extra_node(0, SECOND_RUN_S / 2);
    add_pipeline(argv[3], "old", 5);
    if (blocked) {
        fill_extra_node(blocked_from - 4, SECOND_RUN_S / 2);
        add_job((struct sx_sim_job){.submit = blocked_from,
                                    .limit_s = 60,
                                    .nodes = SX_COUNT(nodes),
                                    .cpus = 1,
                                    .exclusive = true},
                0);
    }
    add_other_jobs(&next, SECOND_RUN_S);
    add_pipeline(argv[3], "new", SECOND_RUN_S);
    add_other_jobs(&next, INFINITY);
    for (int j = 1; j < trial.count; j++)
        trial.jobs[j].submit = fmax(trial.jobs[j].submit, trial.jobs[j - 1].submit);

    struct sx_sim_input input = {.config =
                                     blocked ? sx_sim_config_default() : sx_sim_config_tuned(),
                                 .nodes = nodes,
                                 .node_count = SX_COUNT(nodes) - !blocked,
                                 .jobs = trial.jobs,
                                 .job_count = trial.count,
                                 .user_count = 2,
                                 .runtime = runtime_of};

    for (input.seed = 1; input.seed <= PHASES; input.seed++)
        for (int with_sextant = 0; with_sextant < 2; with_sextant++)
            sums[with_sextant] += makespan_of(input, with_sextant);
    printf("%.1f %.1f\n", sums[0] / PHASES, sums[1] / PHASES);
    for (int j = 0; j < trial.count; j++)
        free(trial.sizes[j]);
    free(others);
    return EXIT_SUCCESS;
}
