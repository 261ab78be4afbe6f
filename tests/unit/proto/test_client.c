#include "test.h"

#include "proto/client.h"

TEST(a_job_id_is_read_from_each_form_that_slurm_prints)
{
    static const struct {
        const char *text;
        int64_t id;
    } cases[] = {
        {"12", 12},       {"12_3", 12},       {"12_[1-5]", 12}, {"12+0", 12},
        {"12.batch", 12}, {"12;cluster", 12}, {"", 0},          {"0", 0},
        {"-12", 0},       {" 12", 0},         {"12x", 0},       {"4294967296", 0},
    };

    for (int i = 0; i < SX_COUNT(cases); i++)
        assert_int_equal(sx_client_job_id(cases[i].text), cases[i].id);
}
