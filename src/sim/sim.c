#include "sim/sim.h"

#include <math.h>
#include <stdlib.h>

#include "common/error.h"
#include "common/random.h"
#include "sim/plugin.h"
#include "sim/queue.h"
#include "sim/running.h"
#include "sim/schedulers.h"
#include "sim/select.h"

#define PRIORITY_CALC_PERIOD_S 300.0

/* Snapshots have backfill's expected starts for at least so many records. */
enum {
    EXPECTED_STARTS = 64
};

struct sx_sim_config sx_sim_config_default(void)
{
    return (struct sx_sim_config){.tick_s = 1,
                                  .batch_sched_delay_s = 3,
                                  .sched_interval_s = 60,
                                  .default_queue_depth = 100,
                                  .bf_interval_s = 30,
                                  .bf_resolution_s = 60,
                                  .bf_window_s = 86400,
                                  .bf_max_job_test = 500,
                                  .bf_max_job_array_resv = 20,
                                  .priority_max_age_s = 7 * 86400,
                                  .launch_s = 0.1,
                                  .cleanup_s = 0.05};
}

struct sx_sim_config sx_sim_config_tuned(void)
{
    struct sx_sim_config config = sx_sim_config_default();

    config.batch_sched_delay_s = 0;
    config.sched_interval_s = config.bf_interval_s = config.bf_resolution_s = 1;
    return config;
}

struct sx_sim_config sx_sim_config_instant(void)
{
    struct sx_sim_config config = sx_sim_config_default();

    config.tick_s = config.batch_sched_delay_s = config.sched_interval_s = 0;
    config.bf_interval_s = config.bf_resolution_s = config.launch_s = config.cleanup_s = 0;
    return config;
}

struct sx_sim_config sx_sim_config_easy(void)
{
    struct sx_sim_config config = sx_sim_config_instant();

    config.bf_easy = true;
    return config;
}

static int check_jobs(const struct sx_sim_input *input, struct sx_error *err)
{
    for (int j = 0; j < input->job_count; j++) {
        const struct sx_sim_job *job = &input->jobs[j];

        if (!(job->submit >= (j > 0 ? job[-1].submit : 0)))
            return sx_fail(err, EINVAL, "job %d is submitted out of order", j);
        if (job->user < 0 || job->user >= input->user_count)
            return sx_fail(err, EINVAL, "job %d has an unknown user", j);
        for (int d = 0; d < job->dependency_count; d++)
            if (job->dependencies[d].job < 0 || job->dependencies[d].job >= j)
                return sx_fail(err, EINVAL, "job %d depends on one that is not before it", j);
    }
    return 0;
}

static bool init_jobs(struct sx_sim *sim)
{
    const struct sx_sim_input *input = &sim->input;
    size_t count = 0;

    for (int j = 0; j < input->job_count; j++)
        count += input->jobs[j].array_size + 1;
    if (!SX_NEW(sim->progress, input->job_count) || !SX_NEW(sim->records, count))
        return false;

    struct sx_sim_record *record = sim->records;

    for (int j = 0; j < input->job_count; j++) {
        int size = input->jobs[j].array_size;

        sim->progress[j] = (struct sx_sim_progress){.tasks = record,
                                                    .shared = size > 0 ? record + size : NULL,
                                                    .unsplit = size,
                                                    .unfinished = SX_MAX(size, 1)};
        for (int t = 0; t <= size; t++)
            *record++ = (struct sx_sim_record){
                .job = &input->jobs[j],
                .progress = &sim->progress[j],
                .task = size > 0 && t == size ? -1 : t,
                .required_node = -1,
                .result = {.eligible = NAN, .start = NAN, .end = NAN, .node = -1}};
    }
    return true;
}

static int by_weight(const void *left, const void *right, void *context)
{
    const struct sx_sim_node *nodes = ((const struct sx_sim *)context)->input.nodes;
    int a = *(const int *)left, b = *(const int *)right;

    return nodes[a].weight != nodes[b].weight ? (nodes[a].weight < nodes[b].weight ? -1 : 1)
                                              : a - b;
}

static bool init_nodes(struct sx_sim *sim)
{
    const struct sx_sim_input *input = &sim->input;
    size_t count = input->node_count;

    if (!SX_NEW(sim->nodes, count) || !SX_NEW(sim->by_weight, count) ||
        !SX_NEW(sim->selected, count) || !SX_NEW(sim->earliest, 2 * count))
        return false;
    for (int n = 0; n < input->node_count; n++) {
        const struct sx_sim_node *node = &input->nodes[n];

        sim->by_weight[n] = n;
        sim->nodes[n].free = (struct sx_sim_resources){
            .cpus = node->cpus, .gpus = node->gpus, .memory = node->memory};
        for (int m = 0; m < input->maintenance_count; m++)
            if (sx_sim_in_mask(input->maintenance[m].nodes, n))
                sx_sim_select_reserve(
                    sim, n,
                    (struct sx_sim_reservation){.start = input->maintenance[m].start,
                                                .end = input->maintenance[m].end,
                                                .maintenance = true});
    }
    qsort_r(sim->by_weight, count, sizeof(int), by_weight, sim);
    return !sim->failed;
}

static bool init_users(struct sx_sim *sim)
{
    if (!SX_NEW(sim->users, sim->input.user_count))
        return false;
    for (int u = 0; sim->input.users && u < sim->input.user_count; u++)
        sim->users[u].usage = sim->input.users[u].usage;
    sx_sim_queue_prioritize(sim);
    return true;
}

static void init_timers(struct sx_sim *sim)
{
    const struct sx_sim_config *config = &sim->input.config;
    uint64_t random = sim->input.seed;
    double tick = config->tick_s * sx_random_unit(&random);

    sim->timers = (struct sx_sim_timers){.tick_phase = tick,
                                         .last_sched = -INFINITY,
                                         .last_full_sched = -INFINITY,
                                         .last_backfill = -INFINITY};
    sim->timers.sched_phase = tick + floor(config->sched_interval_s * sx_random_unit(&random));
    sim->timers.backfill_phase = config->bf_interval_s * sx_random_unit(&random);
}

struct sx_sim *sx_sim_create(const struct sx_sim_input *input, struct sx_error *err)
{
    if (check_jobs(input, err) < 0)
        return NULL;

    struct sx_sim *sim = calloc(1, sizeof(*sim));

    if (sim) {
        sim->input = *input;
        init_timers(sim);
    }
    if (!sim || !init_jobs(sim) || !init_nodes(sim) || !init_users(sim) ||
        (input->engine && !sx_sim_plugin_create(sim))) {
        sx_sim_destroy(sim);
        (void)sx_fail_memory(err);
        return NULL;
    }
    return sim;
}

void sx_sim_destroy(struct sx_sim *sim)
{
    if (!sim)
        return;
    for (int j = 0; j < sim->submitted; j++)
        free(sim->progress[j].nodes);
    for (int n = 0; sim->nodes && n < sim->input.node_count; n++) {
        free(sim->nodes[n].running);
        free(sim->nodes[n].reservations);
    }
    sx_sim_plugin_destroy(sim->plugin);
    free(sim->progress);
    free(sim->records);
    free(sim->nodes);
    free(sim->users);
    free(sim->by_weight);
    free(sim->selected);
    free(sim->earliest);
    free(sim->queue);
    free(sim->running);
    free(sim);
}

/* The first firing of a periodic timer that is neither past, nor within gap of its last. */
static double next_firing(double now, double phase, double period, double last, double gap)
{
    double from = fmax(now, last + fmax(gap, period) - period / 2);

    return period > 0 ? fmax(phase + period * ceil((from - phase) / period), now) : from;
}

/* What can happen next. Of those that are due together, the first listed goes first. */
enum sim_step {
    STEP_TASK,
    STEP_SUBMIT,
    STEP_BEGIN,
    STEP_PRIORITIES,
    STEP_PLUGIN,
    STEP_FULL_SCHEDULE,
    STEP_SCHEDULE,
    STEP_BACKFILL,
    STEP_COUNT
};

/* A scheduler's timer is skipped while a cycle would find the cluster as the last one left it. */
static void find_due_times(const struct sx_sim *sim, double *due)
{
    const struct sx_sim_config *config = &sim->input.config;
    const struct sx_sim_timers *timers = &sim->timers;

    for (int step = 0; step < STEP_COUNT; step++)
        due[step] = INFINITY;
    if (sim->running_count > 0)
        due[STEP_TASK] = sim->running[0]->due;
    if (sim->submitted < sim->input.job_count)
        due[STEP_SUBMIT] = sim->input.jobs[sim->submitted].submit;
    due[STEP_BEGIN] = timers->next_begin;
    if (sim->plugin)
        due[STEP_PLUGIN] = sx_sim_plugin_due(sim);
    if (config->priority_weight_age + config->priority_weight_fairshare > 0 &&
        isfinite(fmin(due[STEP_TASK], due[STEP_SUBMIT])))
        due[STEP_PRIORITIES] = fmax(timers->next_priorities, sim->now);
    if (sim->queue_count == 0)
        return;
    if (timers->sched_stale)
        due[STEP_FULL_SCHEDULE] = next_firing(sim->now, timers->sched_phase,
                                              config->sched_interval_s, timers->last_full_sched, 0);
    if (timers->immediate || timers->requested)
        due[STEP_SCHEDULE] = timers->immediate
                                 ? sim->now
                                 : next_firing(sim->now, timers->tick_phase, config->tick_s,
                                               timers->last_sched, config->batch_sched_delay_s);
    if (timers->backfill_stale && config->bf_interval_s >= 0)
        due[STEP_BACKFILL] = next_firing(sim->now, timers->backfill_phase, config->bf_interval_s,
                                         timers->last_backfill, 0);
}

/* Leaves only the step that EASY takes next; see sx_sim_config_easy(). It has no main scheduler. */
static void order_as_easy(double *due)
{
    due[STEP_FULL_SCHEDULE] = due[STEP_SCHEDULE] = INFINITY;
    if (isfinite(due[STEP_BACKFILL]))
        due[STEP_TASK] = due[STEP_SUBMIT] = INFINITY;
    else if (due[STEP_SUBMIT] <= due[STEP_TASK])
        due[STEP_TASK] = INFINITY;
}

/* The next cycle of a scheduler finds the jobs' begin times. */
static void pass_begin_time(struct sx_sim *sim)
{
    sim->timers.next_begin = INFINITY;
    for (int m = 0; m < sim->input.maintenance_count; m++)
        if (sim->input.maintenance[m].end > sim->now)
            sim->timers.next_begin = fmin(sim->timers.next_begin, sim->input.maintenance[m].end);
    sim->timers.requested = true;
    sx_sim_changed(sim);
}

static void run_main_scheduler(struct sx_sim *sim, bool full)
{
    struct sx_sim_timers *timers = &sim->timers;

    if (full) {
        timers->last_full_sched = sim->now;
        timers->sched_stale = false;
    }
    if (full || !timers->immediate) {
        timers->last_sched = sim->now;
        timers->requested = false;
    }
    timers->immediate = false;
    sx_sim_schedule(sim, full);
}

static void submit(struct sx_sim *sim)
{
    struct sx_sim_record *record = sx_sim_queue_submit(sim);

    if (sim->plugin)
        sx_sim_plugin_submitted(sim, record);
    sim->timers.requested = true;
}

static void take_step(struct sx_sim *sim, enum sim_step step)
{
    switch (step) {
    case STEP_TASK:
        sx_sim_running_advance(sim);
        break;
    case STEP_SUBMIT:
        submit(sim);
        break;
    case STEP_PLUGIN:
        sx_sim_plugin_wake(sim);
        break;
    case STEP_BEGIN:
        pass_begin_time(sim);
        break;
    case STEP_PRIORITIES:
        sim->timers.next_priorities = sim->now + PRIORITY_CALC_PERIOD_S;
        sx_sim_queue_prioritize(sim);
        break;
    case STEP_BACKFILL:
        sim->timers.last_backfill = sim->now;
        sim->timers.backfill_stale = false;
        sx_sim_backfill(sim, sim->plugin && sim->pipeline_records > 0 ? EXPECTED_STARTS : 0);
        break;
    default:
        run_main_scheduler(sim, step == STEP_FULL_SCHEDULE);
    }
}

int sx_sim_run(struct sx_sim *sim, struct sx_error *err)
{
    while (!sim->failed) {
        double due[STEP_COUNT];
        enum sim_step first = 0;

        find_due_times(sim, due);
        if (sim->input.config.bf_easy)
            order_as_easy(due);
        for (enum sim_step step = 1; step < STEP_COUNT; step++)
            first = due[step] < due[first] ? step : first;
        if (isinf(due[first]))
            return 0;
        sim->now = due[first];
        if (sim->queue_count == 0)
            sim->timers.immediate = false;
        take_step(sim, first);
    }
    return sx_fail_memory(err);
}

struct sx_sim *sx_sim_play(const struct sx_sim_input *input, struct sx_error *err)
{
    struct sx_sim *sim = sx_sim_create(input, err);

    if (sim && sx_sim_run(sim, err) == 0)
        return sim;
    sx_sim_destroy(sim);
    return NULL;
}

struct sx_sim_result sx_sim_result(const struct sx_sim *sim, int job, int task)
{
    return sim->progress[job].tasks[task].result;
}
