#include "waits/model.h"

#include "common/random.h"
#include "test.h"

#define NOW 1e9

static struct sx_distribution runtime;

static struct sx_wait_request request_of(int64_t uid, double cpus, double now)
{
    runtime = sx_distribution_lognormal(log(600), 0.05);
    return (struct sx_wait_request){
        .uid = uid, .cpus = cpus, .tasks = 1, .limit_s = 700, .eligible = now, .runtime = &runtime};
}

static struct sx_wait_model *create_model(void)
{
    struct sx_wait_model *model = sx_wait_model_create();

    require(model);
    sx_wait_model_set_machine(model, 10);
    return model;
}

static struct sx_wait_job *add(struct sx_wait_model *model, struct sx_wait_request request)
{
    struct sx_wait_job *job = sx_wait_model_add(model, &request, request.eligible);

    require(job);
    return job;
}

/* A job is alone on the machine, and yet waits so long. Returns what was said of it. */
static struct sx_wait pass_through(struct sx_wait_model *model, int64_t uid, double wait_s,
                                   double *now)
{
    struct sx_wait_job *job = add(model, request_of(uid, 1, *now));
    struct sx_wait said = sx_wait_model_study(model, job, *now);

    *now += wait_s;
    sx_wait_model_start(model, job, true, *now, *now);
    sx_wait_model_remove(model, job, *now += 600);
    return said;
}

TEST(with_nothing_learned_the_wait_is_that_of_the_played_queue)
{
    struct sx_wait_model *model = create_model();
    struct sx_wait_job *jobs[3];

    for (int i = 0; i < SX_COUNT(jobs); i++) {
        jobs[i] = add(model, request_of(i, 10, NOW));

        struct sx_wait wait = sx_wait_model_estimate(model, jobs[i], 0, NOW);

        assert_near(wait.p50_s, 600 * i, 200 * i + 1);
        assert_true(wait.p90_s > wait.p50_s);
        assert_int_equal(wait.basis, SX_WAIT_BY_QUEUE);
        for (int k = 1; k < SX_WAIT_POINTS; k++)
            assert_true(wait.seconds[k] >= wait.seconds[k - 1]);
    }
    assert_near(sx_wait_model_estimate(model, jobs[0], 5000, NOW).p50_s, 5000, 100);
    for (int i = 0; i < SX_COUNT(jobs); i++)
        sx_wait_model_remove(model, jobs[i], NOW);
    assert_int_equal(sx_wait_model_count(model), 0);
    sx_wait_model_destroy(model);
}

TEST(waits_that_the_queue_does_not_explain_are_learned_and_their_quantiles_hold)
{
    struct sx_wait_model *model = create_model();
    struct sx_wait said[2];
    uint64_t random = 1;
    double now = NOW, under_p50 = 0, under_p90 = 0;

    for (int i = 0; i < 1500; i++) {
        double wait_s = round((i % 2 ? 20000 : 500) * exp(0.5 * sx_random_normal(&random)));

        said[i % 2] = pass_through(model, i % 2, wait_s, &now);
        under_p50 += i >= 500 && wait_s <= said[i % 2].p50_s;
        under_p90 += i >= 500 && wait_s <= said[i % 2].p90_s;
    }
    assert_near(log(said[0].p50_s / 500), 0, 0.5);
    assert_near(log(said[1].p50_s / 20000), 0, 0.5);
    assert_int_not_equal(said[1].basis, SX_WAIT_BY_QUEUE);
    assert_near(under_p50 / 1000, 0.5, 0.06);
    assert_near(under_p90 / 1000, 0.9, 0.05);
    sx_wait_model_destroy(model);
}

TEST(jobs_that_never_start_teach_that_waits_are_long)
{
    struct sx_wait_model *model = create_model();
    struct sx_wait said;

    for (int i = 0; i < 400; i++) {
        double now = NOW + 4000.0 * i;
        struct sx_wait_job *job = add(model, request_of(1, 1, now));

        said = sx_wait_model_study(model, job, now);
        sx_wait_model_remove(model, job, now + 3600);
    }
    assert_true(said.p50_s > 3600);
    assert_int_equal(sx_wait_model_count(model), 0);
    sx_wait_model_destroy(model);
}

TEST(jobs_that_are_not_seen_count_as_ahead)
{
    struct sx_wait_model *model = create_model();
    struct sx_wait_request request = request_of(1, 10, NOW);
    struct sx_wait_job *seen = add(model, request_of(2, 10, NOW));
    struct sx_wait wait;

    require(sx_wait_model_estimate_last(
                model, &request, (struct sx_unseen_jobs){.all = 99, .own = 50}, NOW, &wait) == 0);
    assert_near(wait.p50_s, 100 * 600, 10000);
    sx_wait_model_remove(model, seen, NOW);
    sx_wait_model_destroy(model);
}

TEST(traffic_is_what_others_submit_to_the_same_queue)
{
    struct sx_wait_model *model = create_model();
    double now = NOW;

    for (int i = 0; i < 100; i++) {
        now += 120;
        sx_wait_model_remove(model, add(model, request_of(1, 1, now)), now);
    }

    struct sx_wait_request request = request_of(2, 1, now);
    struct sx_traffic traffic = sx_wait_model_traffic(model, &request, 2000, now);

    assert_near(traffic.load, 0.5, 0.03);
    assert_near(traffic.runtime_s, 600, 5);
    request.uid = 1;
    assert_near(sx_wait_model_traffic(model, &request, 2000, now).load, 0, 0);
    request = request_of(2, 1, now);
    request.gpus = 1;
    assert_near(sx_wait_model_traffic(model, &request, 2000, now).load, 0, 0);
    sx_wait_model_destroy(model);
}

TEST(any_order_of_events_and_any_request_gives_sound_quantiles)
{
    static const double sizes[] = {NAN, 0, 1, 7, 1e7}, limits[] = {NAN, 1, 600, 4e9};
    struct sx_wait_model *model = create_model();
    struct sx_wait_job *jobs[64] = {0};
    uint64_t random = 2;
    double now = 0;

    for (int i = 0; i < 3000; i++) {
        struct sx_wait_job **job = &jobs[sx_random_below(&random, SX_COUNT(jobs))];
        struct sx_wait_request request =
            request_of(i % 5, sizes[sx_random_below(&random, SX_COUNT(sizes))], now);

        request.gpus = sizes[sx_random_below(&random, SX_COUNT(sizes))];
        request.limit_s = limits[sx_random_below(&random, SX_COUNT(limits))];
        request.partition = i % 3;
        request.priority = sx_random_below(&random, 3);
        request.tasks = sx_random_below(&random, 3) * 1000;
        if (!*job) {
            struct sx_wait wait = sx_wait_model_study(model, *job = add(model, request), now);

            assert_true(0 <= wait.p50_s && wait.p50_s <= wait.p90_s && wait.p90_s <= 1e7);
        } else if (i % 2) {
            sx_wait_model_start(model, *job, i % 7, now, now);
        } else {
            sx_wait_model_remove(model, *job, now);
            *job = NULL;
        }
        now += i % 4 ? 0 : floor(exp(14 * sx_random_unit(&random)));
    }
    for (int i = 0; i < SX_COUNT(jobs); i++)
        sx_wait_model_remove(model, jobs[i], now);
    sx_wait_model_destroy(model);
}
