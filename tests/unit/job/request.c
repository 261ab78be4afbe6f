#include "job/request.h"

#include "test.h"

TEST(what_a_request_does_not_give_is_nan_also_after_a_message)
{
    struct sx_job_request request = sx_job_request_empty();
    json_object *object = json_object_new_object();

    request.resources.gpus = 0;
    request.resources.cpus = 1e30;
    request.resources.nodes = -3;
    request.constraint = "a&b";
    sx_job_request_write(&request, object);
    request = sx_job_request_read(object);
    assert_true(isnan(request.resources.nodes) && isnan(request.resources.time_limit_s) &&
                isnan(request.signal_lead_s) &&
                isnan(sx_resources_memory_units(&request.resources)));
    assert_near(request.resources.gpus, 0, 0);
    assert_near(request.resources.cpus, SX_MAX_RESOURCE_COUNT, 0);
    assert_string_equal(request.constraint, "a&b");
    assert_string_equal(request.partitions, "");
    json_object_put(object);
}

TEST(gres_reads_in_the_forms_of_sbatch_and_of_each_slurm_release)
{
    static const struct {
        const char *text, *model;
        int gpus; /* -1 if it is more than GPUs */
    } cases[] = {{"gpu", "", 1},
                 {"gpu:2", "", 2},
                 {"gres:gpu:t4:3", "t4", 3},
                 {"gres/gpu:a100=2", "a100", 2},
                 {"gpux:1", "", -1},
                 {"gpu:1,nic:1", "", -1}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_job_request request = sx_job_request_empty();
        char model[16];
        bool only_gpus = sx_job_request_parse_gres(&request, cases[i].text, model, sizeof(model));

        assert_near(only_gpus ? request.resources.gpus : -1, cases[i].gpus, 0);
        assert_string_equal(request.gpu_model, cases[i].model);
    }
}

TEST(the_largest_input_is_among_the_tasks_that_are_asked_for)
{
    static const struct {
        const char *indexes;
        bool relative;
        double bytes;
    } cases[] = {{"0,2", false, 20}, {"8,7", true, 30}, {"", true, 10}, {"5-9999", false, 30}};
    struct sx_input_size items[] = {{0, 10}, {1, 30}, {2, 20}};
    struct sx_input_sizes sizes = {.items = items, .count = SX_COUNT(items)};
    struct sx_job_request request = sx_job_request_empty();

    for (int i = 0; i < SX_COUNT(cases); i++) {
        request.indexes = cases[i].indexes;
        sizes.relative = cases[i].relative;
        assert_near(sx_job_request_largest_input(&request, &sizes), cases[i].bytes, 0);
    }
}
