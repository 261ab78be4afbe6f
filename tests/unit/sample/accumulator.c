#include "sample/accumulator.h"
#include "test.h"

static struct sx_accumulator two_cpus(void)
{
    return (struct sx_accumulator){.usage.cpus = 2, .node_bytes = 1e9, .net_bytes = NAN};
}

TEST(counters_become_rates_and_shares)
{
    struct sx_accumulator accumulator = two_cpus();
    struct sx_usage_point points[SX_USAGE_MAX_POINTS];

    sx_accumulator_add(&accumulator, 1,
                       &(struct sx_proc_sample){
                           .cpu_seconds = 2, .runnable = 2, .net_bytes = 7e6, .peak_bytes = 5e8});
    sx_accumulator_add(&accumulator, 2,
                       &(struct sx_proc_sample){
                           .cpu_seconds = 3, .disk_bytes = 8e6, .net_bytes = 9e6, .blocked = 1});
    require(sx_downsampler_points(&accumulator.downsampler, points) == 2);
    assert_near(points[0].value[SX_CHANNEL_CPU], 1, 0);
    assert_near(points[0].value[SX_CHANNEL_MEM], 0.5, 0);
    assert_true(isnan(points[0].value[SX_CHANNEL_NET]));
    assert_near(points[1].value[SX_CHANNEL_CPU], 0.25, 0);
    assert_near(points[1].value[SX_CHANNEL_IOWAIT], 0.5, 0);
    assert_near(points[1].value[SX_CHANNEL_DISK], 4, 0);
    assert_near(points[1].value[SX_CHANNEL_NET], 1, 0);
    assert_near(accumulator.usage.wait_seconds, 2, 0);
    assert_near(accumulator.usage.peak_bytes, 5e8, 0);
}

TEST(a_brief_dip_is_not_counted_twice_and_a_lasting_fall_loses_nothing)
{
    static const struct {
        double sums[4], total;
    } cases[] = {{{2, 1, 3, 4}, 4}, {{2, 0, 0, 1}, 3}};

    for (int c = 0; c < SX_COUNT(cases); c++) {
        struct sx_accumulator accumulator = two_cpus();

        for (int i = 0; i < SX_COUNT(cases[c].sums); i++)
            sx_accumulator_add(&accumulator, 1,
                               &(struct sx_proc_sample){.cpu_seconds = cases[c].sums[i]});
        assert_near(accumulator.usage.cpu_seconds, cases[c].total, 0);
    }
}
