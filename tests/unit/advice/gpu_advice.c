#include "advice/gpu_advice.h"
#include "fixture.h"

#define GIB SX_GIBIBYTE

static char said[SX_MAX_GPU_ADVICE];

/* The fast type has A100s of 80 GiB. The slow one has T4s of 16, at a tenth of the price. The job
 * asks for an A100, on which it has completed once. */
static struct sx_gpu_usage *begin_on_a100(double peak_gib)
{
    begin(1);
    job.groups[FAST].type.gres = "gpu:a100:2(S:0-1)";
    job.groups[FAST].type.price = 10;
    job.groups[FAST].gpu_bytes = 80 * GIB;
    job.groups[SLOW].type.gres = "gpu:t4:2";
    job.groups[SLOW].type.price = 1;
    job.groups[SLOW].gpu_bytes = 16 * GIB;
    job.estimates[SLOW].measured = false;
    job.estimates[SLOW].runs = 0;
    job.request.resources.gpus = 1;
    job.request.gpu_model = "a100";
    job.runs->run.gpu = (struct sx_gpu_usage){.count = 1,
                                              .used = 1,
                                              .needed = 1,
                                              .busy = 0.9,
                                              .peak_bytes = peak_gib * GIB,
                                              .size_bytes = 80 * GIB};
    return &job.runs->run.gpu;
}

static const char *say(void)
{
    ask();
    return sx_gpu_advice_message(&job.ranking, said) ? said : "";
}

TEST(the_cheapest_model_that_fits_is_named)
{
    begin_on_a100(9);
    assert_string_equal(
        say(), "t4 is the cheapest GPU that fits its 9.0 GiB (untried, so allow more time)");
    assert_non_null(strstr(strchr(job.message, '\n'), said));
    assert_ptr_equal(strchr(job.message, '\n'), strrchr(job.message, '\n'));
    job.groups[SLOW].type.price = 3; /* it takes four times as long */
    assert_string_equal(say(), "");
    job.groups[SLOW].type.price = NAN;
    assert_non_null(strstr(say(), "t4 is the smallest GPU"));
    job.request.resources.time_limit_s = 100;
    assert_string_equal(say(), "");
}

TEST(a_model_that_may_not_fit_is_never_named)
{
    begin_on_a100(15);
    assert_string_equal(say(), "");
    begin_on_a100(9);
    job.groups[SLOW].gpu_bytes = NAN;
    assert_string_equal(say(), "");
    begin_on_a100(NAN);
    assert_string_equal(say(), "");

    begin_on_a100(9);
    summarize(0); /* other arguments */
    rank();
    assert_false(sx_gpu_advice_message(&job.ranking, said));

    begin_on_a100(9);
    add_run(2, -1, SX_STATE_COMPLETED, 40)->gpu = sx_gpu_usage_unknown(1);
    assert_string_equal(say(), "");

    struct sx_gpu_usage on_t4 = *begin_on_a100(9);

    on_t4.size_bytes = 16 * GIB;
    add_run(2, -1, SX_STATE_FAILED, 5)->gpu = on_t4;
    assert_string_equal(say(), "");
    add_run(3, -1, SX_STATE_COMPLETED, 40)->gpu = on_t4;
    assert_non_null(strstr(say(), "t4 is the cheapest"));
}

TEST(a_job_that_takes_any_model_is_warned_of_a_small_one_and_not_sent_there)
{
    begin_on_a100(30);
    job.request.gpu_model = "";
    job.aim = SX_AIM_CHEAPEST;
    assert_string_equal(say(), "it took 30 GiB of GPU memory, which may not fit t4; a100 is the "
                               "cheapest GPU that fits it");
    assert_ptr_equal(job.ranking.best->group, &job.groups[FAST]);
    job.groups[SLOW].gpu_bytes = NAN;
    assert_string_equal(say(), "");
    assert_ptr_equal(job.ranking.best->group, &job.groups[FAST]);
    job.groups[SLOW].gpu_bytes = 48 * GIB;
    say();
    assert_ptr_equal(job.ranking.best->group, &job.groups[SLOW]);
}

TEST(one_name_for_gpus_of_two_sizes_stands_for_the_smaller)
{
    begin_on_a100(50);
    job.groups[SLOW].type.gres = "gpu:a100:2";
    job.groups[SLOW].gpu_bytes = 40 * GIB;
    assert_string_equal(say(), "it took 50 GiB of GPU memory, which may not fit a100");
}

TEST(unused_and_starved_gpus_are_told_and_unknown_ones_are_not)
{
    static const struct {
        int count;
        double used, needed, busy;
        const char *said;
    } cases[] = {{2, 1, 1, 0.9, "it used only 1 of its 2 GPUs"},
                 {2, 1, 2, 0.9, "it used 1 of its 2 GPUs, and kept data on 2"},
                 {1, 1, 1, 0.12, "it starved its GPU (12% busy)"},
                 {1, 0, 0, 0, "it left its GPU idle"},
                 {2, NAN, NAN, 0.2, "it kept its 2 GPUs 20% busy"},
                 {2, 2, 2, 0.8, ""},
                 {2, NAN, NAN, NAN, ""}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_gpu_usage *gpu = begin_on_a100(70);

        job.request.resources.gpus = gpu->count = cases[i].count;
        gpu->used = cases[i].used;
        gpu->needed = cases[i].needed;
        gpu->busy = cases[i].busy;
        assert_string_equal(say(), cases[i].said);
    }
}

TEST(whatever_the_history_a_gpu_that_fits_holds_each_peak)
{
    uint64_t random = 1;
    int fitting = 0;

    for (int draw = 0; draw < 2000; draw++) {
        double size = 80 * GIB * sx_random_unit(&random), peak = 0;

        begin(0);
        for (int i = 0; i <= draw % 6; i++) {
            struct sx_run *run =
                add_run(i + 1, -1,
                        sx_random_unit(&random) < 0.8 ? SX_STATE_COMPLETED : SX_STATE_FAILED, 40);

            run->gpu = sx_gpu_usage_unknown(1);
            run->gpu.size_bytes = 80 * GIB * sx_random_unit(&random);
            run->gpu.peak_bytes = run->gpu.size_bytes * sx_random_unit(&random);
            peak = fmax(peak, run->gpu.peak_bytes);
        }
        summarize(1);
        if (sx_gpu_profile_fit(&job.profile.gpu, size) != SX_GPU_FITS)
            continue;
        fitting++;
        assert_true(size >= peak);
        assert_true(job.runs->run.state == SX_STATE_COMPLETED ||
                    size > job.runs->run.gpu.size_bytes);
    }
    assert_true(fitting > 200);
}
