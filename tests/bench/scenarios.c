/* Runs seeded scenarios with Sextant and without, and prints the tables of doc/benchmarks.md. */

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/stats.h"
#include "job/placement.h"
#include "sim/comparison.h"

static const char usage[] =
    "Usage: scenarios [OPTION...] FIRST_SEED [LAST_SEED]\n"
    "  --draws N         of the inputs and run times, for each scenario (10)\n"
    "  --budget SECONDS  of counted work, for the searches of one cycle (0: HEFT's plans)\n"
    "  --all-cycles      skip none of the plugin's periodic cycles\n"
    "  --loops           submit each stage as a loop of plain jobs, with no dependency\n"
    "  --trace DRAW      print the events of one draw, under stock Slurm and with Sextant\n"
    "OMP_NUM_THREADS scenarios run at once.\n";

static const char *const arm_names[] = {"stock", "Sextant", "stock, 1 s later",
                                        "stock, inputs reversed"};
static const char *const history_names[] = {"right", "stale", "wrong", "none"};

/* A range of a trait: above low, and up to high. */
static const struct bench_group {
    const char *name;
    enum bench_trait {
        LOAD,
        SPEED_RATIO,
        HISTORY,
        INVERTED,
        NODES
    } trait;
    double low, high;
} groups[] = {
    {"no other users", LOAD, -1, 0},
    {"load up to 50%", LOAD, 0, 0.5},
    {"load 50 to 80%", LOAD, 0.5, 0.8},
    {"load 80 to 95%", LOAD, 0.8, 1},
    {"like nodes", SPEED_RATIO, 0, 1},
    {"speeds up to 1.5:1", SPEED_RATIO, 1, 1.5},
    {"speeds up to 2.5:1", SPEED_RATIO, 1.5, 2.5},
    {"speeds up to 4:1", SPEED_RATIO, 2.5, 4},
    {"right history", HISTORY, -1, SX_HISTORY_RIGHT},
    {"stale history", HISTORY, SX_HISTORY_RIGHT, SX_HISTORY_STALE},
    {"wrong history", HISTORY, SX_HISTORY_STALE, SX_HISTORY_WRONG},
    {"  with inverted speeds", INVERTED, 0, 1},
    {"no history", HISTORY, SX_HISTORY_WRONG, SX_HISTORY_NONE},
    {"all but inverted speeds", INVERTED, -1, 0},
    {"3 to 10 nodes", NODES, 0, 10},
    {"11 to 100 nodes", NODES, 10, 100},
    {"101 to 500 nodes", NODES, 100, 500},
};

static bool is_in_group(const struct sx_scenario_traits *traits, const struct bench_group *group)
{
    double values[] = {traits->load, traits->speed_ratio, traits->history, traits->inverted,
                       traits->nodes};

    return !group || (values[group->trait] > group->low && values[group->trait] <= group->high);
}

static double worst_pipeline(const struct sx_comparison_result *result)
{
    double worst = 0;

    for (int p = 0; p < result->traits.pipelines; p++)
        worst = fmax(worst,
                     result->makespan_s[SX_ARM_SEXTANT][p] / result->makespan_s[SX_ARM_STOCK][p]);
    return worst;
}

static void print_scenario(long seed, const struct sx_comparison_result *result, double cpu_s)
{
    const struct sx_scenario_traits *traits = &result->traits;

    printf(
        "%7ld %5d %6.2f %4.2f %7s %5d %5d %6.0f  %c%c%c  %7.3f %7.3f %7.3f %8.3f %9.1f %9.1f %7lld "
        "%6.2f\n",
        seed, traits->nodes, traits->speed_ratio, traits->load,
        traits->inverted ? "inverse" : history_names[traits->history], traits->pipelines,
        traits->tasks, traits->task_s, traits->wide_jobs ? 'w' : '-',
        traits->maintenance ? 'm' : '-', traits->user_limits ? 'l' : '-',
        sx_comparison_ratio(result, SX_ARM_SEXTANT), worst_pipeline(result),
        sx_comparison_ratio(result, SX_ARM_SHIFTED), sx_comparison_ratio(result, SX_ARM_REVERSED),
        result->wait_s[SX_ARM_STOCK], result->wait_s[SX_ARM_SEXTANT], (long long)result->cycles,
        cpu_s);
    fflush(stdout);
}

/* Scenarios differ a hundredfold in their scale of time, so waits are pooled in units of task_s. */
static void print_row(const struct sx_comparison_result *results, int count, double *ratios,
                      enum sx_comparison_arm arm, const struct bench_group *group)
{
    static const double quantiles[] = {0, 0.1, 0.5, 0.9, 0.99, 1};
    double logs = 0, wait_logs = 0, wait = 0, stock_wait = 0;
    int members = 0, waits = 0, over_tenth = 0, over_half = 0;

    for (const struct sx_comparison_result *result = results; result < results + count; result++) {
        if (!is_in_group(&result->traits, group))
            continue;

        double ratio = ratios[members++] = sx_comparison_ratio(result, arm);

        logs += log(ratio);
        over_tenth += ratio > 1.1;
        over_half += ratio > 1.5;
        if (result->wait_s[SX_ARM_STOCK] > 0) {
            waits++;
            wait_logs += log(result->wait_s[arm] / result->wait_s[SX_ARM_STOCK]);
            wait += result->wait_s[arm] / result->traits.task_s;
            stock_wait += result->wait_s[SX_ARM_STOCK] / result->traits.task_s;
        }
    }
    if (members == 0)
        return;
    printf("%-24s %5d %6.3f", group ? group->name : arm_names[arm], members, exp(logs / members));
    for (int q = 0; q < SX_COUNT(quantiles); q++)
        printf(" %6.3f", sx_stats_quantile(ratios, members, quantiles[q]));
    printf(" %5d %5d", over_tenth, over_half);
    if (waits > 0)
        printf(" %11.3f %9.3f", wait / stock_wait, exp(wait_logs / waits));
    printf("\n");
}

static void print_summary(const struct sx_comparison_result *results, int count, double *scratch)
{
    printf("\nThe pipelines' time over stock Slurm's, and the other users' mean wait over stock's\n"
           "%-24s     n   mean    min    p10    p50    p90    p99    max  >1.1  >1.5 pooled wait "
           "mean wait\n",
           "");
    for (int arm = SX_ARM_SEXTANT; arm < SX_ARM_COUNT; arm++)
        print_row(results, count, scratch, arm, NULL);
    printf("Sextant, by scenario:\n");
    for (int g = 0; g < SX_COUNT(groups); g++)
        print_row(results, count, scratch, SX_ARM_SEXTANT, &groups[g]);
}

static const struct sx_sim_input *traced;

static void print_event(void *context, const struct sx_sim_event *event)
{
    static const char *const types[] = {"starts", "ends", "is preempted"};
    static const char *const actions[] = {"is to start", "queues", "stands by", "stands by early"};
    const struct sx_sim_job *job = &traced->jobs[event->job];

    (void)context;
    printf("%10.1f  job %d_%d (user %d, %dx%d CPUs, submitted %.0f, limit %.0f) %s on %s (%s)",
           event->time, event->job, event->task, job->user, SX_MAX(job->nodes, 1), job->cpus,
           job->submit, job->limit_s,
           event->placement ? actions[event->placement->action] : types[event->type],
           traced->nodes[event->nodes[0]].name, traced->nodes[event->nodes[0]].type_id);
    if (event->placement)
        printf(" for %d s", event->placement->seconds);
    else if (event->type == SX_SIM_STARTED)
        printf(" for %.0f s", traced->runtime(traced->context, event));
    printf("\n");
}

static struct sx_sim *run_traced(const struct sx_sim_input *input, enum sx_comparison_arm arm)
{
    struct sx_sim_input copy = *input;

    if (arm <= SX_ARM_SEXTANT) {
        printf("== %s, with %d jobs\n", arm_names[arm], input->job_count);
        copy.trace = print_event;
        traced = input;
    }
    return sx_sim_play(&copy, NULL);
}

static bool read_number(const char *text, double min, double max, double *value)
{
    char *end;

    *value = strtod(text, &end);
    return end > text && !*end && *value >= min && *value <= max;
}

static bool read_options(int argc, char **argv, struct sx_comparison_options *options,
                         double *seeds)
{
    static const struct option known[] = {
        {"draws", required_argument, NULL, 'd'}, {"budget", required_argument, NULL, 'b'},
        {"all-cycles", no_argument, NULL, 'a'},  {"loops", no_argument, NULL, 'l'},
        {"trace", required_argument, NULL, 't'}, {0}};

    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        double value = 0;

        if (option == '?' || (optarg && !read_number(optarg, option == 'd', 1e6, &value)))
            return false;
        options->draws = option == 'd' ? (int)value : options->draws;
        options->budget_s = option == 'b' ? value : options->budget_s;
        options->all_cycles |= option == 'a';
        options->loops |= option == 'l';
        if (option == 't') {
            options->first_draw = (int)value;
            options->run = run_traced;
        }
    }
    options->draws = options->run ? 1 : options->draws;
    return argc > optind && argc <= optind + (options->run ? 1 : 2) &&
           read_number(argv[optind], 0, 1e9, &seeds[0]) &&
           read_number(argv[argc - 1], seeds[0], 1e9, &seeds[1]);
}

int main(int argc, char **argv)
{
    struct sx_comparison_options options = {.draws = 10};
    double seeds[2];

    if (!read_options(argc, argv, &options, seeds)) {
        fputs(usage, stderr);
        return 2;
    }

    int count = (int)seeds[1] - (int)seeds[0] + 1;
    struct sx_comparison_result *results = SX_NEW(results, count);
    double *scratch = SX_NEW(scratch, count);
    bool ok = results && scratch;

    printf("   seed nodes speeds load history pipes tasks task_s flags Sextant   worst shifted "
           "reversed wait_s: stock, Sextant cycles  cpu_s\n");
    count = ok ? count : 0;
#pragma omp parallel for schedule(dynamic) reduction(&& : ok)
    for (int i = 0; i < count; i++) {
        long seed = (long)seeds[0] + i;
        double began = sx_clock_read(CLOCK_THREAD_CPUTIME_ID);

        if ((ok = ok && sx_comparison_run(seed, &options, &results[i]) == 0))
            print_scenario(seed, &results[i], sx_clock_read(CLOCK_THREAD_CPUTIME_ID) - began);
    }
    if (ok)
        print_summary(results, count, scratch);
    else
        fputs("scenarios: out of memory\n", stderr);
    free(results);
    free(scratch);
    return !ok;
}
