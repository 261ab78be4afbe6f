#include "acct/steps.h"

#include <math.h>

#include "acct/values.h"

/* So little may be only the shell, if there were few samples and the program ran between them. */
#define SHELL_BYTES (64 * 1048576.0)
#define FEW_SAMPLES_SECONDS 600
#define AT_THE_LIMIT 0.99

/* Unknown only if both are. */
static double sum(double a, double b)
{
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

void sx_steps_begin(struct sx_steps *steps, struct sx_account *job)
{
    job->memory_peak = job->io_bytes = job->gpu_use = job->gpu_memory = job->evenness = NAN;
    job->node_peak_least = job->node_peak_most = NAN;
    job->step_tasks = 1;
    job->peak_is_floor = job->ran_out_of_memory = job->step_failed = false;
    *steps = (struct sx_steps){NAN, NAN, NAN};
}

static void take_state(struct sx_steps *steps, struct sx_account *job, const struct sx_row *row)
{
    enum sx_outcome_of_job outcome = row->state < 0 ? SX_SUCCEEDED : sx_state_outcome(row->state);

    job->ran_out_of_memory |= outcome == SX_OUT_OF_MEMORY;
    if (row->external || outcome == SX_SUCCEEDED || outcome == SX_UNFINISHED)
        return;
    job->step_failed |= row->step;
    steps->killed |= outcome != SX_FAILED;
}

/* Returns the most that the step may have had on one node, or NaN. */
static double take_memory(struct sx_steps *steps, struct sx_account *job, const struct sx_row *row,
                          bool counted)
{
    double tasks = row->tasks > 0 ? row->tasks : 1;
    double total = sx_if_positive(row->used_memory > 0 ? row->used_memory : row->max_rss * tasks);
    double nodes =
        row->lone_task && !row->external ? 1 : fmax(sx_either(row->node_count, job->node_count), 1);

    if (isnan(total)) {
        steps->unsampled |= row->step && !row->external;
        steps->unmeasured |= row->step && !row->lone_task && !(row->elapsed < SX_SAMPLED_SECONDS);
        return NAN;
    }
    job->memory_peak = fmax(job->memory_peak, total);
    job->peak_is_floor |= !counted && !(row->used_memory > 0);
    job->node_peak_least = (float)fmax(job->node_peak_least, fmax(total / nodes, row->max_rss));

    /* Accounting does not say how the tasks were spread: only that each node had one. */
    double most_tasks =
        row->lone_task ? 1 : fmax(row->tasks - sx_either(row->node_count, 1) + 1, 1);

    if (!row->lone_task && isnan(row->tasks))
        return fmax(total, row->max_rss);
    return fmax(fmin(total, most_tasks * sx_if_positive(row->max_rss)), row->max_rss);
}

bool sx_steps_add(struct sx_steps *steps, struct sx_account *job, const struct sx_row *row,
                  struct sx_step_span *span)
{
    bool counted = !isnan(row->tasks) || row->lone_task || row->cpus == 1 || job->cpus == 1;
    double tasks = row->tasks > 0 ? row->tasks : 1, memory = take_memory(steps, job, row, counted);

    take_state(steps, job, row);
    job->io_bytes = sum(job->io_bytes, sum(sx_either(row->read, row->max_read * tasks),
                                           sx_either(row->written, row->max_write * tasks)));
    job->gpu_memory = (float)sum(job->gpu_memory, row->used_gpu_memory);
    steps->used_cpu = sum(steps->used_cpu, row->used_cpu);
    steps->gpu_seconds = (float)sum(steps->gpu_seconds, row->used_gpu / 100 * row->elapsed);
    if (row->tasks > 1 && !row->lone_task && row->most_cpu > 0 && row->used_cpu > 0 &&
        row->most_cpu > steps->longest_parallel) {
        steps->longest_parallel = (float)row->most_cpu;
        job->evenness = (float)fmin(row->used_cpu / tasks / row->most_cpu, 1);
    }
    if (!row->step) {
        job->node_peak_most = (float)memory;
        job->step_tasks = (float)tasks;
        return false;
    }
    steps->total_cpu =
        sum(steps->total_cpu, sx_either(row->total_cpu, row->user_cpu + row->system_cpu));
    if (row->lone_task) {
        steps->lone_memory += (float)fmax(memory, 0);
        return false;
    }
    if (!counted || tasks > job->step_tasks)
        job->step_tasks = counted ? (float)tasks : NAN;
    span->start = sx_either(row->start, row->end - row->elapsed);
    span->end = sx_either(row->end, row->start + row->elapsed);
    span->memory = (float)fmax(memory, 0);
    span->tasks = (float)tasks;
    return true;
}

static void settle_memory(const struct sx_steps *steps, struct sx_account *job,
                          const struct sx_overlap *overlap)
{
    double nodes = fmax(job->node_count, 1);
    double most = fmax(job->node_peak_most, steps->lone_memory + overlap->memory);
    bool too_brief = (steps->unsampled || job->elapsed < FEW_SAMPLES_SECONDS) && most < SHELL_BYTES;
    /* Without srun, as when MPI starts its ranks by ssh, only the first node is measured. */
    bool nodes_unseen = nodes > 1 && overlap->tasks == 0 && isnan(job->node_peak_most);

    if (nodes == 1 && overlap->timed_memory > job->node_peak_least)
        job->node_peak_least = (float)overlap->timed_memory;
    job->node_peak_most = job->peak_is_floor || steps->unmeasured || too_brief || nodes_unseen
                              ? NAN
                              : (float)sx_if_positive(most);
    /* Under OverMemoryKill, a job that is killed for memory ends as FAILED. */
    job->ran_out_of_memory |= job->outcome == SX_FAILED &&
                              job->node_peak_least >= AT_THE_LIMIT * job->memory_held / nodes;
}

int sx_steps_finish(const struct sx_steps *steps, struct sx_account *job,
                    const struct sx_step_span *spans, int count)
{
    struct sx_overlap overlap = {0};

    if (count > 0 && sx_overlap_of(spans, count, &overlap) < 0)
        return -1;
    settle_memory(steps, job, &overlap);
    if (overlap.tasks > job->step_tasks)
        job->step_tasks = NAN;
    job->cpu_seconds =
        sx_either(job->cpu_seconds, sx_either(sx_if_positive(steps->total_cpu), steps->used_cpu));
    /* TotalCPU leaves out the children of a step that was killed. */
    if (steps->killed)
        job->cpu_seconds = fmax(job->cpu_seconds, steps->used_cpu);
    /* Slurm cannot measure the use of a MIG device, and writes 0. */
    if (job->gpus > 0 && job->elapsed > 0 && !isnan(steps->gpu_seconds) && !job->on_mig)
        job->gpu_use = (float)fmin(steps->gpu_seconds / job->elapsed, job->gpus);
    return 0;
}
