#include "classify/step_totals.h"
#include "test.h"

static struct sx_step_totals totals;

static void add(int step, double seconds, double cpu_seconds, struct sx_gpu_usage gpu)
{
    struct sx_usage_point point = {
        0, {cpu_seconds / seconds, 0, NAN, NAN, NAN, 0, gpu.count ? gpu.busy : NAN}};
    struct sx_step record = {
        .usage = {
            .step = step, .cpus = 1, .seconds = seconds, .cpu_seconds = cpu_seconds, .gpu = gpu}};

    record.class = sx_classify_step(
        &record.usage, &(struct sx_curves){.points = &point, .count = 1}, SX_METRIC_AUTO);
    sx_step_totals_add(&totals, &record);
}

static struct sx_run finish(struct sx_run run)
{
    sx_step_totals_apply(&totals, &run);
    totals = (struct sx_step_totals){0};
    return run;
}

static struct sx_gpu_usage gpus(int count, double used, double busy)
{
    return (struct sx_gpu_usage){
        .count = count, .used = used, .needed = used, .busy = busy, .peak_bytes = 1e9};
}

static const struct sx_gpu_usage none;
static const struct sx_run one_node = {.nodes = 1};

TEST(a_run_is_idle_only_if_its_steps_together_did_next_to_nothing)
{
    add(SX_BATCH_STEP, 100, 0.01, none);
    assert_int_equal(finish((struct sx_run){.class = SX_JOB_CLASS_CPU}).class, SX_JOB_CLASS_IDLE);
    add(SX_BATCH_STEP, 100, 0.01, none);
    add(0, 99, 98, none);
    assert_int_equal(finish(one_node).class, SX_JOB_CLASS_CPU);
    add(SX_BATCH_STEP, 100, 0.01, none);
    add(0, 1, 1, none);
    assert_int_equal(finish(one_node).class, SX_JOB_CLASS_IDLE);
    for (int i = 0; i < 100; i++)
        add(i, 0.1, 0.1, none);
    assert_int_equal(finish(one_node).class, SX_JOB_CLASS_CPU);
    for (int i = 0; i < 100; i++)
        add(0, 100, 0.5, none);
    assert_int_equal(finish(one_node).class, SX_JOB_CLASS_IDLE);
}

TEST(waiting_for_a_program_to_load_is_not_io)
{
    struct sx_step step = {.usage = {.seconds = 4, .cpu_seconds = 0.01, .wait_seconds = 1}};

    sx_step_totals_add(&totals, &step);
    assert_int_equal(finish(one_node).class, SX_JOB_CLASS_IDLE);
    step.usage.wait_seconds = 3;
    sx_step_totals_add(&totals, &step);
    assert_int_equal(finish(one_node).class, SX_JOB_CLASS_IO);
}

TEST(a_run_is_gpu_bound_if_its_gpus_work_more_than_they_wait)
{
    static const struct {
        double cpu_seconds, busy;
        enum sx_job_class class;
    } cases[] = {{100, 0.9, SX_JOB_CLASS_GPU},   {100, 0.2, SX_JOB_CLASS_CPU},
                 {1, 0.2, SX_JOB_CLASS_GPU},     {1, 0, SX_JOB_CLASS_IDLE},
                 {1, NAN, SX_JOB_CLASS_UNKNOWN}, {100, NAN, SX_JOB_CLASS_UNKNOWN}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        add(SX_BATCH_STEP, 100, cases[i].cpu_seconds, gpus(4, 1, cases[i].busy));
        assert_int_equal(finish(one_node).class, cases[i].class);
    }
}

TEST(steps_on_the_batch_steps_gpus_count_once)
{
    add(SX_BATCH_STEP, 100, 0, gpus(2, 2, 0.4));
    add(0, 50, 50, gpus(1, 1, 0.8));
    add(1, 50, 50, gpus(1, 1, 0.8));

    struct sx_gpu_usage gpu = finish(one_node).gpu;

    assert_true(gpu.count == 2 && gpu.used == 2);
    assert_near(gpu.busy, 0.4, 1e-9);
    add(SX_BATCH_STEP, 100, 0, gpus(1, 1, 0.2));
    add(0, 100, 100, gpus(1, 1, 0.2));
    add(0, 100, 100, gpus(1, 1, 1));
    add(1, 0.1, 0, sx_gpu_usage_unknown(1));
    assert_near(finish((struct sx_run){.nodes = 2}).gpu.busy, 0.6, 1e-9);
}

TEST(accounting_stands_in_for_nvml_but_not_on_a_shared_gpu)
{
    const struct sx_run accounted = {.nodes = 1, .gpu = gpus(1, NAN, 0.9)};
    struct sx_gpu_usage shared = sx_gpu_usage_unknown(1);

    add(SX_BATCH_STEP, 100, 100, sx_gpu_usage_unknown(1));
    assert_int_equal(finish(accounted).class, SX_JOB_CLASS_GPU);
    shared.shared = true;
    add(SX_BATCH_STEP, 100, 100, shared);
    assert_true(isnan(finish(accounted).gpu.busy));
}
