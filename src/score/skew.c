#include "score/skew.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

/* As factors on the run time. */
#define SLOW_NODE_FACTOR 1.35
#define HEAVY_TASK_FACTOR 2.0
#define SURELY_HEAVY_FACTOR 3.0
#define MORE_DATA_FACTOR 1.5

#define MIN_DIFFERENCE_S 2.0 /* Slurm's clock makes up smaller differences */
#define SIGMAS 3.2
#define SAME_TYPE_LOG_GAP 0.15 /* as a logarithm: slow nodes this close may be one type */

const char *const sx_skew_cause_names[] = {"none", "data", "node", "both", "unknown"};

/* All levels are logarithms of run times. */
struct skew_node {
    struct sx_skew_task *tasks;
    int count, type;
    double level, lower_quartile; /* its median, and its lower quartile */
    double base;                  /* what is normal for its type */
    bool slow;
};

struct skew_analysis {
    struct sx_skew *skew;
    struct skew_node *nodes;
    int node_count;
    double *scratch, sigma;
    double io, memory; /* the tasks' medians */
};

static double log_time(const struct sx_skew_task *task)
{
    return log(fmax(task->job->elapsed_s, 0.5));
}

static int by_node(const void *left, const void *right)
{
    const struct sx_acct_job *a = ((const struct sx_skew_task *)left)->job,
                             *b = ((const struct sx_skew_task *)right)->job;
    int order =
        a->nodes == b->nodes ? 0 : strverscmp(a->nodes ? a->nodes : "", b->nodes ? b->nodes : "");

    return order ? order : a->task - b->task;
}

/* With no better word, a type is a partition and a name without its closing numbers. */
static int type_of(struct sx_strtab *types, const struct sx_acct_job *task,
                   const struct sx_skew_node_types *node_types)
{
    const char *name = task->nodes ? task->nodes : "",
               *known = node_types ? node_types->type_of(node_types->context, name) : NULL;
    size_t whole = strlen(name), length = strcspn(name, "[,");
    char key[256];

    while (length > 0 && strchr("0123456789-_", name[length - 1]))
        length--;
    snprintf(key, sizeof(key), "%.*s %s", length == whole ? 0 : (int)length, name,
             task->partition ? task->partition : "");
    return sx_strtab_add(types, known ? known : key);
}

static int nodes_by_type(const void *left, const void *right)
{
    const struct skew_node *a = left, *b = right;

    return a->type != b->type ? a->type - b->type : (a->level > b->level) - (a->level < b->level);
}

static int list_nodes(struct skew_analysis *analysis, const struct sx_skew_node_types *node_types)
{
    struct sx_skew_task *tasks = analysis->skew->tasks;
    struct sx_strtab types = {0};
    int rc = 0;

    for (int i = 0, count; rc >= 0 && i < analysis->skew->count; i += count) {
        for (count = 0; i + count < analysis->skew->count &&
                        tasks[i + count].job->nodes == tasks[i].job->nodes;
             count++)
            analysis->scratch[count] = log_time(&tasks[i + count]);

        double level = sx_array_quantile(analysis->scratch, count, 0.5),
               low = analysis->scratch[(count - 1) / 4];

        rc = type_of(&types, tasks[i].job, node_types);
        /* Of two tasks, one may be heavy. */
        analysis->nodes[analysis->node_count++] =
            (struct skew_node){&tasks[i], count, rc, count == 2 ? low : level, low};
    }
    sx_strtab_clear(&types);
    sx_array_sort(analysis->nodes, analysis->node_count, sizeof(*analysis->nodes), nodes_by_type);
    return rc < 0 ? -1 : 0;
}

/* Sets what is normal for the nodes of one type, which are sorted by level: their median, or of
 * two the faster. A large group of nodes that are slow alike is a type of its own. */
static void set_bases(struct skew_node *nodes, int count)
{
    int split = count;

    for (int i = count - 1; i > 0; i--) {
        int slower = count - i;
        bool large_group = slower >= 2 && 3 * slower >= count,
             several_tasks = nodes[i].count > 1 && nodes[i + (slower > 1)].count > 1;

        if (large_group && several_tasks &&
            nodes[i].level - nodes[i - 1].level >
                fmax(SAME_TYPE_LOG_GAP, nodes[i + (slower - 1) / 2].level - nodes[i].level))
            split = i;
    }
    for (int i = 0; i < split; i++)
        nodes[i].base = split % 2 || split == 2
                            ? nodes[(split - 1) / 2].level
                            : (nodes[split / 2 - 1].level + nodes[split / 2].level) / 2;
    if (split < count)
        set_bases(nodes + split, count - split);
}

/* The tasks' scatter, from the median deviation, which heavy tasks do not move. */
static double robust_sd(const struct skew_analysis *analysis)
{
    int count = 0;

    for (const struct skew_node *node = analysis->nodes;
         node < analysis->nodes + analysis->node_count; node++)
        for (int i = 0; i < node->count; i++)
            analysis->scratch[count++] = node->count < 3
                                             ? fabs(log_time(&node->tasks[i]) - node->base)
                                             : fabs(log_time(&node->tasks[i]) - node->level) *
                                                   sqrt(node->count / (node->count - 1.5));
    return 1.4826 * sx_array_quantile(analysis->scratch, count, 0.5);
}

static double median_of(const struct skew_analysis *analysis, size_t member)
{
    int count = 0;

    for (int i = 0; i < analysis->skew->count; i++) {
        double value = *(const double *)((const char *)analysis->skew->tasks[i].job + member);

        if (!isnan(value))
            analysis->scratch[count++] = value;
    }
    return sx_array_quantile(analysis->scratch, count, 0.5);
}

static bool moved_more_data(const struct skew_analysis *analysis, const struct sx_acct_job *task)
{
    return task->io_bytes > MORE_DATA_FACTOR * analysis->io + 1e6 ||
           task->peak_memory_bytes > MORE_DATA_FACTOR * analysis->memory + 1e7;
}

static void classify_node(const struct skew_analysis *analysis, struct skew_node *node)
{
    double gap = node->level - node->base,
           heavy = fmax(log(HEAVY_TASK_FACTOR),
                        fmin(SIGMAS * analysis->sigma, log(SURELY_HEAVY_FACTOR)));
    int with_more_data = 0;

    for (int i = 0; i < node->count; i++)
        with_more_data += moved_more_data(analysis, node->tasks[i].job);
    node->slow =
        node->tasks->job->nodes && node->count > 1 && 2 * with_more_data <= node->count &&
        gap > fmax(log(SLOW_NODE_FACTOR), SIGMAS * 1.25 * analysis->sigma / sqrt(node->count)) &&
        node->lower_quartile - node->base > log(SLOW_NODE_FACTOR) / 2 &&
        exp(node->level) - exp(node->base) >= MIN_DIFFERENCE_S;
    for (struct sx_skew_task *task = node->tasks; task < node->tasks + node->count; task++) {
        double factor = node->slow ? exp(gap) : 1, elapsed = task->job->elapsed_s,
               expected = factor * exp(node->base);
        bool lengthy =
            log_time(task) - log(expected) > heavy && elapsed - expected >= MIN_DIFFERENCE_S;
        /* It is the task's doing if its node ran others at the usual pace, or if it moved more
         * data. */
        bool node_ran_others = task->job->nodes && node->count > 1 &&
                               (node->slow || node->lower_quartile - node->base < heavy / 2);
        task->heavy = lengthy && (node_ran_others || moved_more_data(analysis, task->job));
        task->unexplained = lengthy && !task->heavy;
        task->on_slow_node = node->slow;
        task->node_factor = factor;
        task->normal_s = lengthy ? exp(node->base) : elapsed / factor;
    }
}

static void conclude(const struct skew_analysis *analysis)
{
    struct sx_skew *skew = analysis->skew;
    bool data = false, slow = false, unexplained = false;
    /* One task has none to be compared with, and one that timed out might have gone on for long. */
    bool inconclusive = skew->count == 1;
    double normal = 0, worst = 1;

    for (const struct skew_node *node = analysis->nodes;
         node < analysis->nodes + analysis->node_count; node++) {
        for (const struct sx_skew_task *task = node->tasks; task < node->tasks + node->count;
             task++) {
            double elapsed = task->job->elapsed_s;

            data |= task->heavy;
            slow |= task->on_slow_node;
            unexplained |= task->unexplained;
            inconclusive |= task->job->outcome == SX_TIMED_OUT;
            normal = fmax(normal, task->normal_s);
            worst = fmax(worst, elapsed / task->normal_s);
            skew->longest_s = fmax(skew->longest_s, elapsed);
            skew->excess_cpu_s += (elapsed - task->normal_s) * task->job->cpus;
        }
    }
    skew->cause = data || slow ? (data ? SX_SKEW_DATA : 0) | (slow ? SX_SKEW_NODE : 0)
                  : unexplained || inconclusive ? SX_SKEW_UNKNOWN
                                                : SX_SKEW_NONE;
    skew->cost_s = skew->longest_s - normal;
    skew->evenness = 1 / worst;
}

int sx_skew_diagnose(struct sx_skew *skew, const struct sx_acct_job *const *tasks, int count,
                     const struct sx_skew_node_types *node_types)
{
    struct skew_analysis analysis = {skew};
    int rc = -1;

    *skew = (struct sx_skew){SX_SKEW_UNKNOWN, .median_s = NAN, .longest_s = NAN, .cost_s = NAN,
                             .evenness = NAN};
    if (!SX_NEW(skew->tasks, count) || !SX_NEW(analysis.nodes, count) ||
        !SX_NEW(analysis.scratch, count))
        goto done;
    for (int i = 0; i < count; i++)
        if (tasks[i]->elapsed_s >= 0 &&
            (tasks[i]->outcome == SX_SUCCEEDED || tasks[i]->outcome == SX_TIMED_OUT ||
             (!tasks[i]->state && tasks[i]->outcome != SX_UNFINISHED)))
            skew->tasks[skew->count++].job = tasks[i];
    sx_array_sort(skew->tasks, skew->count, sizeof(*skew->tasks), by_node);
    if ((rc = list_nodes(&analysis, node_types)) < 0 || skew->count == 0) {
        skew->excess_cpu_s = NAN;
        goto done;
    }
    for (int i = 0, same; i < analysis.node_count; i += same) {
        for (same = 1; i + same < analysis.node_count &&
                       analysis.nodes[i + same].type == analysis.nodes[i].type;)
            same++;
        set_bases(&analysis.nodes[i], same);
    }
    analysis.sigma = robust_sd(&analysis);
    skew->median_s = median_of(&analysis, offsetof(struct sx_acct_job, elapsed_s));
    analysis.io = median_of(&analysis, offsetof(struct sx_acct_job, io_bytes));
    analysis.memory = median_of(&analysis, offsetof(struct sx_acct_job, peak_memory_bytes));

    for (int i = 0; i < analysis.node_count; i++)
        classify_node(&analysis, &analysis.nodes[i]);
    conclude(&analysis);
done:
    free(analysis.nodes);
    free(analysis.scratch);
    return rc;
}

static int by_array(const void *left, const void *right)
{
    const struct sx_acct_job *a = *(const struct sx_acct_job *const *)left,
                             *b = *(const struct sx_acct_job *const *)right;

    if (a->cluster != b->cluster)
        return strcmp(a->cluster ? a->cluster : "", b->cluster ? b->cluster : "");
    return a->base_id != b->base_id ? (a->base_id < b->base_id ? -1 : 1) : a->task - b->task;
}

int sx_skew_each_array(const struct sx_acct_jobs *jobs,
                       int (*visit)(const struct sx_acct_job *const *tasks, int count,
                                    void *context),
                       void *context)
{
    const struct sx_acct_job **tasks = sx_array_create(jobs->count, sizeof(struct sx_acct_job *));
    int count = 0, rc = tasks ? 0 : -1;

    for (int i = 0; tasks && i < jobs->count; i++)
        if (jobs->items[i].task >= 0)
            tasks[count++] = &jobs->items[i];
    sx_array_sort(tasks, count, sizeof(struct sx_acct_job *), by_array);
    for (int i = 0, same; rc >= 0 && i < count; i += same) {
        for (same = 1; i + same < count && tasks[i + same]->base_id == tasks[i]->base_id &&
                       tasks[i + same]->cluster == tasks[i]->cluster;)
            same++;
        rc = visit(tasks + i, same, context);
    }
    free(tasks);
    return rc < 0 ? -1 : 0;
}
