#include "sample/gpu_meter.h"
#include "test.h"

#define GIB (1ULL << 30)

enum {
    STEP_PID = 10,
    JOB_PID,
    OTHER_PID,
    UNSEEN_PID
};

struct sx_nvml_device {
    unsigned minor, busy, mig, pid, display_pid;
    unsigned long long used;
    bool denied, failing;
};

static struct sx_nvml_device gpus[4];
static unsigned gpu_count;
static struct sx_gpu_meter meter;

static int get_count(unsigned *count)
{
    *count = gpu_count;
    return SX_NVML_SUCCESS;
}

static int get_device(unsigned index, struct sx_nvml_device **device)
{
    *device = &gpus[index];
    return gpus[index].denied ? SX_NVML_NO_PERMISSION : SX_NVML_SUCCESS;
}

static int get_utilization(struct sx_nvml_device *gpu, struct sx_nvml_utilization *utilization)
{
    utilization->gpu = gpu->busy;
    return gpu->failing ? SX_NVML_NOT_SUPPORTED : SX_NVML_SUCCESS;
}

static int get_memory(struct sx_nvml_device *gpu, struct sx_nvml_memory *memory)
{
    *memory = (struct sx_nvml_memory){.total = 16 * GIB, .used = gpu->used};
    return SX_NVML_SUCCESS;
}

static int get_compute(struct sx_nvml_device *gpu, unsigned *count, struct sx_nvml_process *list)
{
    *count = gpu->pid != 0;
    *list = (struct sx_nvml_process){.pid = gpu->pid, .bytes = gpu->used};
    return SX_NVML_SUCCESS;
}

static int get_graphics(struct sx_nvml_device *gpu, unsigned *count, struct sx_nvml_process *list)
{
    *count = gpu->display_pid != 0;
    *list = (struct sx_nvml_process){.pid = gpu->display_pid, .bytes = 4 << 20};
    return SX_NVML_SUCCESS;
}

static int get_minor(struct sx_nvml_device *gpu, unsigned *minor)
{
    *minor = gpu->minor;
    return SX_NVML_SUCCESS;
}

static int get_mig(struct sx_nvml_device *gpu, unsigned *current, unsigned *pending)
{
    *current = *pending = gpu->mig;
    return SX_NVML_SUCCESS;
}

static enum sx_process_owner owner_of(int pid, void *unused)
{
    (void)unused;
    return pid - STEP_PID;
}

static int four_idle_gpus(void **state)
{
    (void)state;
    gpu_count = SX_COUNT(gpus);
    for (unsigned i = 0; i < gpu_count; i++)
        gpus[i] = (struct sx_nvml_device){.minor = i};
    return 0;
}

static int open_meter(const char *given)
{
    static const struct sx_nvml nvml = {.count = get_count,
                                        .device = get_device,
                                        .utilization = get_utilization,
                                        .memory = get_memory,
                                        .compute_processes = get_compute,
                                        .graphics_processes = get_graphics,
                                        .minor_number = get_minor,
                                        .mig_mode = get_mig};

    meter = (struct sx_gpu_meter){.nvml = &nvml, .owner_of = owner_of};
    return sx_gpu_meter_open(&meter, given, NULL);
}

static struct sx_gpu_usage sample(double seconds)
{
    sx_gpu_meter_sample(&meter, seconds);
    return meter.reading.usage;
}

static void assert_unknown(struct sx_gpu_usage usage, bool shared)
{
    assert_true(usage.count > 0 && isnan(usage.used) && isnan(usage.busy) &&
                isnan(usage.peak_bytes));
    assert_int_equal(usage.shared, shared);
}

TEST_WITH(only_the_steps_own_gpus_count, four_idle_gpus, NULL)
{
    gpus[0] = (struct sx_nvml_device){.busy = 100, .used = 15 * GIB, .pid = OTHER_PID};
    gpus[1] = (struct sx_nvml_device){.minor = 1, .busy = 80, .used = 5 * GIB, .pid = STEP_PID};
    gpus[2] = (struct sx_nvml_device){.minor = 2, .used = 2 * GIB, .pid = JOB_PID};
    gpus[3].display_pid = OTHER_PID;
    assert_int_equal(open_meter("1,2,3"), 0);
    sample(3);
    gpus[1].busy = 40;
    gpus[1].used = GIB;

    struct sx_gpu_usage usage = sample(1);

    assert_true(usage.count == 3 && usage.used == 1 && usage.needed == 2);
    assert_true(usage.peak_bytes == 5.0 * GIB && usage.size_bytes == 16.0 * GIB);
    assert_near(usage.busy, 0.7, 1e-9);
    assert_near(meter.reading.busiest, 0.4, 1e-9);
}

TEST_WITH(gpus_are_found_where_a_cgroup_hides_others, four_idle_gpus, NULL)
{
    gpus[0].denied = gpus[1].denied = true;
    gpus[3].busy = 50;
    assert_int_equal(open_meter("3"), 0);
    assert_near(sample(1).busy, 0.5, 1e-9);
    assert_int_equal(open_meter("1"), -1);

    /* NVML numbers from 0 the two that are left. */
    gpu_count = 2;
    gpus[0] = (struct sx_nvml_device){.minor = 1, .busy = 10};
    gpus[1] = (struct sx_nvml_device){.minor = 3, .busy = 90};
    assert_int_equal(open_meter("1"), 0);
    assert_near(sample(1).busy, 0.1, 1e-9);
    assert_int_equal(open_meter("6,7"), 0);
    assert_near(sample(1).busy, 0.5, 1e-9);
    assert_int_equal(open_meter("0"), -1);
    assert_int_equal(open_meter(""), -1);
    assert_int_equal(open_meter("0-999999999"), -1);
}

TEST_WITH(a_step_that_works_on_another_gpu_is_unknown_and_not_idle, four_idle_gpus, NULL)
{
    gpus[2].pid = JOB_PID;
    assert_int_equal(open_meter("0"), 0);
    assert_true(sample(1).used == 0);
    gpus[2].pid = STEP_PID;
    assert_unknown(sample(1), false);
}

TEST_WITH(anothers_process_makes_the_whole_step_unknown, four_idle_gpus, NULL)
{
    gpus[0].busy = 100;
    assert_int_equal(open_meter("0"), 0);
    assert_true(sample(1).busy == 1);
    gpus[0].pid = OTHER_PID;
    assert_unknown(sample(1), true);
    gpus[0].pid = STEP_PID;
    assert_unknown(sample(1), true);
}

TEST_WITH(mig_is_unknown, four_idle_gpus, NULL)
{
    gpus[0].mig = 1;
    for (int i = 0; i < 3; i++) {
        assert_int_equal(open_meter((const char *[]){"0", "2", "9"}[i]), 0);
        assert_unknown(sample(1), true);
    }
}

TEST_WITH(a_sample_that_cannot_be_trusted_stands_for_no_time, four_idle_gpus, NULL)
{
    assert_int_equal(open_meter("0"), 0);
    gpus[0].failing = true;
    assert_unknown(sample(1), false);
    gpus[0] = (struct sx_nvml_device){.busy = 100, .pid = UNSEEN_PID};
    assert_unknown(sample(1), false);
    gpus[0] = (struct sx_nvml_device){.busy = 20, .pid = STEP_PID};
    assert_near(sample(2).busy, 0.2, 1e-9);
    assert_near(meter.reading.seconds, 2, 0);
}
