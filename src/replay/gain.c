#include "replay/gain.h"

#include "common/array.h"
#include "common/random.h"
#include "replay/pipeline_sim.h"

enum {
    MAX_SIMULATED = 200
};

static void add_work(struct sx_work_share *work, const struct sx_logged_job *job)
{
    work->jobs++;
    work->cpu_hours += fmax(job->cpus, 1) * job->seconds / 3600;
}

static void set_shares(struct sx_work_share *work, const struct sx_work_share *all)
{
    work->job_share = sx_share(work->jobs, all->jobs);
    work->cpu_share = sx_share(work->cpu_hours, all->cpu_hours);
}

static void tally(const struct sx_job_log *log, const uint8_t *selection, const uint8_t *planning,
                  struct sx_replay_gain *gain)
{
    struct sx_work_share all = {0};

    for (int i = 0; i < log->count; i++) {
        if (selection[i] != SX_COUNTED)
            continue;
        add_work(&all, &log->jobs[i]);
        add_work(&gain->by_reason[planning[i]], &log->jobs[i]);
        if (planning[i] < SX_PLANNING_FIRST_UNPLANNED)
            add_work(planning[i] < SX_PLANNING_FIRST_UNKNOWN ? &gain->planned : &gain->unknown,
                     &log->jobs[i]);
    }
    for (int reason = 0; reason < SX_PLANNING_COUNT; reason++)
        set_shares(&gain->by_reason[reason], &all);
    set_shares(&gain->planned, &all);
    set_shares(&gain->unknown, &all);
}

static double speed_ratio(const struct sx_node_families *families)
{
    double least = NAN, most = NAN;

    for (int f = 1; f < families->count; f++) {
        least = fmin(least, families->items[f].log_slowdown);
        most = fmax(most, families->items[f].log_slowdown);
    }
    return exp(most - least);
}

static void keep_counted(struct sx_logged_pipelines *pipelines, const uint8_t *selection)
{
    int kept = 0;

    for (int p = 0; p < pipelines->count; p++)
        if (selection[pipelines->items[p].jobs[0]] == SX_COUNTED)
            pipelines->items[kept++] = pipelines->items[p];
    pipelines->count = kept;
}

/* Draws the pipelines without replacement, so that any first few are a fair sample. The mean
 * is geometric, so that good and bad luck in placing a long task cancel out. */
static int simulate(const struct sx_job_log *jobs, const struct sx_node_families *families,
                    struct sx_logged_pipelines *pipelines,
                    const struct sx_replay_gain_options *options, struct sx_replay_gain *gain)
{
    double began = options->cpu_timer ? options->cpu_timer() : 0, by_history = 0, by_sizes = 0;
    int wanted = SX_MIN(pipelines->count, MAX_SIMULATED), done = 0;
    uint64_t random = options->seed;

    for (; done < wanted; done++) {
        int drawn = done + sx_random_below(&random, pipelines->count - done);
        double makespan_s[SX_PIPELINE_ARM_COUNT];

        if (options->cpu_timer && options->cpu_timer() - began >= options->budget_s)
            break;
        if (sx_pipeline_sim_run(jobs, families, &pipelines->items[drawn], sx_random_next(&random),
                                makespan_s) < 0)
            return -1;
        pipelines->items[drawn] = pipelines->items[done];
        by_history += log(makespan_s[SX_PIPELINE_BY_HISTORY] / makespan_s[SX_PIPELINE_STOCK]);
        by_sizes += log(makespan_s[SX_PIPELINE_BY_SIZES] / makespan_s[SX_PIPELINE_STOCK]);
        if (options->progress)
            options->progress((double)done / wanted);
    }
    gain->pipelines = pipelines->count;
    gain->simulated = done;
    gain->cut_short = done < wanted;
    gain->by_history = 1 - exp(sx_share(by_history, done));
    gain->by_sizes = 1 - exp(sx_share(by_sizes, done));
    return 0;
}

int sx_replay_gain_estimate(const struct sx_job_log *log, const uint8_t *selection,
                            const struct sx_replay_gain_options *options,
                            struct sx_replay_gain *gain)
{
    struct sx_logged_pipelines pipelines;
    struct sx_node_families families = {0};
    int rc = sx_logged_pipelines_find(&pipelines, log);

    *gain = (struct sx_replay_gain){0};
    if (rc == 0)
        rc = sx_node_families_find(&families, log, &pipelines);
    if (rc == 0) {
        tally(log, selection, pipelines.planning, gain);
        gain->speed_ratio = speed_ratio(&families);
        keep_counted(&pipelines, selection);
        rc = simulate(log, &families, &pipelines, options, gain);
    }
    sx_node_families_clear(&families);
    sx_logged_pipelines_clear(&pipelines);
    return rc;
}
