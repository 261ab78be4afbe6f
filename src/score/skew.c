#include "score/skew.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

/* As factors on the run time. */
#define SLOW_NODE 1.35
#define HEAVY_TASK 2.0
#define SURELY_HEAVY 3.0
#define MORE_DATA 1.5

#define LEAST_SECONDS 2.0 /* Slurm's clock makes up smaller differences */
#define SIGMAS 3.2
#define ALIKE 0.15 /* as a logarithm: slow nodes this close may be one type */

const char *const sx_cause_names[] = {"none", "data", "node", "both", "unknown"};

/* All levels are logarithms of run times. */
struct node {
    struct sx_finding *tasks;
    int count, type;
    double level, floor; /* its median, and its lower quartile */
    double base;         /* what is normal for its type */
    bool slow;
};

struct study {
    struct sx_diagnosis *diagnosis;
    struct node *nodes;
    int node_count;
    double *scratch, sigma;
    double io, memory; /* the tasks' medians */
};

static double log_time(const struct sx_finding *finding)
{
    return log(fmax(finding->task->elapsed, 0.5));
}

static int by_node(const void *left, const void *right)
{
    const struct sx_account *a = ((const struct sx_finding *)left)->task,
                            *b = ((const struct sx_finding *)right)->task;
    int order =
        a->nodes == b->nodes ? 0 : strverscmp(a->nodes ? a->nodes : "", b->nodes ? b->nodes : "");

    return order ? order : a->task - b->task;
}

/* With no better word, a type is a partition and a name without its closing numbers. */
static int type_of(struct sx_names *types, const struct sx_account *task,
                   const struct sx_typing *typing)
{
    const char *name = task->nodes ? task->nodes : "",
               *known = typing ? typing->type_of(typing->context, name) : NULL;
    size_t whole = strlen(name), length = strcspn(name, "[,");
    char key[256];

    while (length > 0 && strchr("0123456789-_", name[length - 1]))
        length--;
    snprintf(key, sizeof(key), "%.*s %s", length == whole ? 0 : (int)length, name,
             task->partition ? task->partition : "");
    return sx_names_add(types, known ? known : key);
}

static int nodes_by_type(const void *left, const void *right)
{
    const struct node *a = left, *b = right;

    return a->type != b->type ? a->type - b->type : (a->level > b->level) - (a->level < b->level);
}

static int list_nodes(struct study *study, const struct sx_typing *typing)
{
    struct sx_finding *findings = study->diagnosis->findings;
    struct sx_names types = {0};
    int rc = 0;

    for (int i = 0, count; rc >= 0 && i < study->diagnosis->count; i += count) {
        for (count = 0; i + count < study->diagnosis->count &&
                        findings[i + count].task->nodes == findings[i].task->nodes;
             count++)
            study->scratch[count] = log_time(&findings[i + count]);

        double level = sx_array_quantile(study->scratch, count, 0.5),
               low = study->scratch[(count - 1) / 4];

        rc = type_of(&types, findings[i].task, typing);
        /* Of two tasks, one may be heavy. */
        study->nodes[study->node_count++] =
            (struct node){&findings[i], count, rc, count == 2 ? low : level, low};
    }
    sx_names_clear(&types);
    sx_array_sort(study->nodes, study->node_count, sizeof(*study->nodes), nodes_by_type);
    return rc < 0 ? -1 : 0;
}

/* Sets what is normal for the nodes of one type, which are sorted by level: their median, or of
 * two the faster. A large group of nodes that are slow alike is a type of its own. */
static void set_bases(struct node *nodes, int count)
{
    int split = count;

    for (int i = count - 1; i > 0; i--) {
        int slower = count - i;
        bool crowd = slower >= 2 && 3 * slower >= count,
             settled = nodes[i].count > 1 && nodes[i + (slower > 1)].count > 1;

        if (crowd && settled &&
            nodes[i].level - nodes[i - 1].level >
                fmax(ALIKE, nodes[i + (slower - 1) / 2].level - nodes[i].level))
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
static double scatter(const struct study *study)
{
    int count = 0;

    for (const struct node *node = study->nodes; node < study->nodes + study->node_count; node++)
        for (int i = 0; i < node->count; i++)
            study->scratch[count++] = node->count < 3
                                          ? fabs(log_time(&node->tasks[i]) - node->base)
                                          : fabs(log_time(&node->tasks[i]) - node->level) *
                                                sqrt(node->count / (node->count - 1.5));
    return 1.4826 * sx_array_quantile(study->scratch, count, 0.5);
}

static double median_of(const struct study *study, size_t member)
{
    int count = 0;

    for (int i = 0; i < study->diagnosis->count; i++) {
        double value = *(const double *)((const char *)study->diagnosis->findings[i].task + member);

        if (!isnan(value))
            study->scratch[count++] = value;
    }
    return sx_array_quantile(study->scratch, count, 0.5);
}

static bool moved_more_data(const struct study *study, const struct sx_account *task)
{
    return task->io_bytes > MORE_DATA * study->io + 1e6 ||
           task->memory_peak > MORE_DATA * study->memory + 1e7;
}

static void judge_node(const struct study *study, struct node *node)
{
    double gap = node->level - node->base,
           heavy = fmax(log(HEAVY_TASK), fmin(SIGMAS * study->sigma, log(SURELY_HEAVY)));
    int with_more_data = 0;

    for (int i = 0; i < node->count; i++)
        with_more_data += moved_more_data(study, node->tasks[i].task);
    node->slow = node->tasks->task->nodes && node->count > 1 && 2 * with_more_data <= node->count &&
                 gap > fmax(log(SLOW_NODE), SIGMAS * 1.25 * study->sigma / sqrt(node->count)) &&
                 node->floor - node->base > log(SLOW_NODE) / 2 &&
                 exp(node->level) - exp(node->base) >= LEAST_SECONDS;
    for (struct sx_finding *finding = node->tasks; finding < node->tasks + node->count; finding++) {
        double factor = node->slow ? exp(gap) : 1, elapsed = finding->task->elapsed,
               expected = factor * exp(node->base);
        bool lengthy =
            log_time(finding) - log(expected) > heavy && elapsed - expected >= LEAST_SECONDS;
        /* It is the task's doing if its node ran others at the usual pace, or if it moved more
         * data. */
        bool witnessed = finding->task->nodes && node->count > 1 &&
                         (node->slow || node->floor - node->base < heavy / 2);
        finding->heavy = lengthy && (witnessed || moved_more_data(study, finding->task));
        finding->unexplained = lengthy && !finding->heavy;
        finding->on_slow_node = node->slow;
        finding->node_factor = factor;
        finding->normal = lengthy ? exp(node->base) : elapsed / factor;
    }
}

static void conclude(const struct study *study)
{
    struct sx_diagnosis *diagnosis = study->diagnosis;
    bool data = false, slow = false, unexplained = false;
    /* One task has none to be compared with, and one that timed out might have gone on for long. */
    bool open = diagnosis->count == 1;
    double normal = 0, worst = 1;

    for (const struct node *node = study->nodes; node < study->nodes + study->node_count; node++) {
        for (const struct sx_finding *finding = node->tasks; finding < node->tasks + node->count;
             finding++) {
            double elapsed = finding->task->elapsed;

            data |= finding->heavy;
            slow |= finding->on_slow_node;
            unexplained |= finding->unexplained;
            open |= finding->task->outcome == SX_TIMED_OUT;
            normal = fmax(normal, finding->normal);
            worst = fmax(worst, elapsed / finding->normal);
            diagnosis->longest = fmax(diagnosis->longest, elapsed);
            diagnosis->excess_cpu += (elapsed - finding->normal) * finding->task->cpus;
        }
    }
    diagnosis->cause = data || slow ? (data ? SX_CAUSE_DATA : 0) | (slow ? SX_CAUSE_NODE : 0)
                       : unexplained || open ? SX_CAUSE_UNKNOWN
                                             : SX_CAUSE_NONE;
    diagnosis->cost = diagnosis->longest - normal;
    diagnosis->evenness = 1 / worst;
}

int sx_skew_diagnose(struct sx_diagnosis *diagnosis, const struct sx_account *const *tasks,
                     int count, const struct sx_typing *typing)
{
    struct study study = {diagnosis};
    int rc = -1;

    *diagnosis = (struct sx_diagnosis){SX_CAUSE_UNKNOWN, .median = NAN, .longest = NAN, .cost = NAN,
                                       .evenness = NAN};
    if (!SX_NEW(diagnosis->findings, count) || !SX_NEW(study.nodes, count) ||
        !SX_NEW(study.scratch, count))
        goto done;
    for (int i = 0; i < count; i++)
        if (tasks[i]->elapsed >= 0 &&
            (tasks[i]->outcome == SX_SUCCEEDED || tasks[i]->outcome == SX_TIMED_OUT ||
             (!tasks[i]->state && tasks[i]->outcome != SX_UNFINISHED)))
            diagnosis->findings[diagnosis->count++].task = tasks[i];
    sx_array_sort(diagnosis->findings, diagnosis->count, sizeof(*diagnosis->findings), by_node);
    if ((rc = list_nodes(&study, typing)) < 0 || diagnosis->count == 0) {
        diagnosis->excess_cpu = NAN;
        goto done;
    }
    for (int i = 0, same; i < study.node_count; i += same) {
        for (same = 1;
             i + same < study.node_count && study.nodes[i + same].type == study.nodes[i].type;)
            same++;
        set_bases(&study.nodes[i], same);
    }
    study.sigma = scatter(&study);
    diagnosis->median = median_of(&study, offsetof(struct sx_account, elapsed));
    study.io = median_of(&study, offsetof(struct sx_account, io_bytes));
    study.memory = median_of(&study, offsetof(struct sx_account, memory_peak));

    for (int i = 0; i < study.node_count; i++)
        judge_node(&study, &study.nodes[i]);
    conclude(&study);
done:
    free(study.nodes);
    free(study.scratch);
    return rc;
}

static int by_array(const void *left, const void *right)
{
    const struct sx_account *a = *(const struct sx_account *const *)left,
                            *b = *(const struct sx_account *const *)right;

    if (a->cluster != b->cluster)
        return strcmp(a->cluster ? a->cluster : "", b->cluster ? b->cluster : "");
    return a->number != b->number ? (a->number < b->number ? -1 : 1) : a->task - b->task;
}

int sx_skew_each_array(const struct sx_accounts *accounts,
                       int (*visit)(const struct sx_account *const *tasks, int count,
                                    void *context),
                       void *context)
{
    const struct sx_account **tasks = sx_array_create(accounts->count, sizeof(struct sx_account *));
    int count = 0, rc = tasks ? 0 : -1;

    for (int i = 0; tasks && i < accounts->count; i++)
        if (accounts->jobs[i].task >= 0)
            tasks[count++] = &accounts->jobs[i];
    sx_array_sort(tasks, count, sizeof(struct sx_account *), by_array);
    for (int i = 0, same; rc >= 0 && i < count; i += same) {
        for (same = 1; i + same < count && tasks[i + same]->number == tasks[i]->number &&
                       tasks[i + same]->cluster == tasks[i]->cluster;)
            same++;
        rc = visit(tasks + i, same, context);
    }
    free(tasks);
    return rc < 0 ? -1 : 0;
}
