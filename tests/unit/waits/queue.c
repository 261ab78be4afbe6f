#include "waits/queue.h"

#include "common/random.h"
#include "test.h"

#define NOW 1e6

struct test_job {
    struct sx_queued_job queued;
    struct sx_distribution runtime;
};

/* It runs for exactly so long. */
static struct sx_queued_job *job_of(struct test_job *job, double cpus, double seconds,
                                    double limit_s)
{
    job->runtime = sx_distribution_lognormal(log(seconds), 0);
    job->queued = (struct sx_queued_job){
        .cpus = cpus, .tasks = 1, .limit_s = limit_s, .runtime = &job->runtime, .mean_s = seconds};
    return &job->queued;
}

static double wait_of(const struct test_job *job)
{
    return job->queued.place.start - NOW;
}

TEST(a_job_is_backfilled_only_if_its_limit_fits_the_gap)
{
    struct sx_queue queue = {.size = 10, .fade_s = 1e6};
    struct test_job jobs[4];

    sx_queue_add_running(&queue, job_of(&jobs[0], 6, 1100, 5000), NOW - 100, NOW);
    sx_queue_add(&queue, job_of(&jobs[1], 10, 500, 600), NOW);
    sx_queue_add(&queue, job_of(&jobs[2], 4, 100, 2000), NOW);
    sx_queue_add(&queue, job_of(&jobs[3], 4, 100, 900), NOW);
    sx_queue_play(&queue, NOW);
    assert_near(wait_of(&jobs[1]), 1000, 1);
    assert_near(wait_of(&jobs[2]), 1500, 1);
    assert_near(wait_of(&jobs[3]), 0, 0);
    assert_near(jobs[3].queued.place.jobs, 2, 0);
}

TEST(a_higher_priority_goes_first_and_an_array_counts_whole)
{
    struct sx_queue queue = {.size = 4, .fade_s = 1e6};
    struct test_job jobs[2];

    sx_queue_add(&queue, job_of(&jobs[0], 1, 100, 100), NOW);
    job_of(&jobs[1], 2, 50, 60)->tasks = 10;
    jobs[1].queued.priority = 5;
    sx_queue_add(&queue, &jobs[1].queued, NOW);
    sx_queue_play(&queue, NOW);
    assert_near(wait_of(&jobs[1]), 0, 0);
    assert_near(wait_of(&jobs[0]), 250, 1e-6);
}

TEST(cpus_that_other_queues_have_come_back_later)
{
    struct sx_queue queue = {.size = 8, .lent = 6, .lent_s = 300, .fade_s = 1e6};
    struct test_job job;

    sx_queue_add(&queue, job_of(&job, 4, 100, 100), NOW);
    sx_queue_play(&queue, NOW);
    assert_near(wait_of(&job), 300, 1e-6);
}

TEST(a_size_that_is_not_stated_is_the_most_in_use_of_late)
{
    struct sx_queue queue = {.fade_s = 1000};
    struct test_job job;

    sx_queue_add_running(&queue, job_of(&job, 100, 10, 10), NOW, NOW);
    sx_queue_remove(&queue, &job.queued, NOW + 1);
    assert_near(sx_queue_size(&queue), 100, 0);
    sx_queue_play(&queue, NOW + 1001);
    assert_near(sx_queue_size(&queue), 37, 0);
}

TEST(a_running_job_ends_by_its_limit_unless_it_is_well_past_it)
{
    struct sx_distribution runtime = sx_distribution_lognormal(log(100), 0.1);

    assert_near(sx_runtime_left_s(&runtime, 1000, 900, 0.9), 100, 1e-6);
    assert_near(sx_runtime_left_s(&runtime, 1000, 1030, 0.5), 1, 0);
    assert_near(sx_runtime_left_s(&runtime, 1000, 5000, 0.5), 5000, 1e-6);
    assert_near(sx_runtime_left_s(&runtime, NAN, 0, 0.5), 100, 1);
}

/* Its steps are merged thousands of times. */
TEST(a_long_queue_drains_as_fast_as_its_work_allows)
{
    static struct test_job jobs[3000];

    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct sx_queue queue = {.size = 200, .fade_s = 1e6};
        uint64_t random = seed;
        double cpu_s = 0;

        for (int i = 0; i < SX_COUNT(jobs); i++) {
            double seconds = 100 + 900 * sx_random_unit(&random),
                   cpus = 1 + sx_random_below(&random, 4);

            sx_queue_add(&queue, job_of(&jobs[i], cpus, seconds, 1000), NOW);
            cpu_s += cpus * seconds;
        }
        sx_queue_play(&queue, NOW);
        assert_true(queue.timeline.count <= SX_TIMELINE_STEPS);
        assert_near(wait_of(&jobs[SX_COUNT(jobs) - 1]) / (cpu_s / 200), 1, 0.1);
    }
}

TEST(a_long_queue_is_not_played_for_each_new_job)
{
    static struct test_job jobs[5000];
    struct sx_queue queue = {.size = 10, .fade_s = 1e6};
    long played = 0;

    for (int i = 0; i < SX_COUNT(jobs); i++) {
        double now = NOW + 100.0 * i;

        sx_queue_add(&queue, job_of(&jobs[i], 1, 1e5, 1e5), now);
        sx_queue_play_if_due(&queue, now);
        played += queue.played_at == now ? queue.pending_count : 0;
        assert_near(jobs[i].queued.place.jobs, i, 0);
    }
    assert_in_range(played, SX_COUNT(jobs), 40L * SX_COUNT(jobs));
}
