#include <stddef.h>

#include "plugins/loader/loader.h"

const char plugin_name[] = "Sextant job submission plugin";
const char plugin_type[] = "job_submit/sextant";

typedef int submit_function(void *job, uint32_t uid, char **message);
/* Before 23.02 nobody passes or reads the last argument. */
typedef int modify_function(void *change, void *job, uint32_t uid, char **message);

int init(void);
int fini(void);
submit_function job_submit;
modify_function job_modify;

static void *real;
static submit_function *submit;
static modify_function *modify;

int init(void)
{
    real = sx_loader_open("job_submit_sextant.so");
    submit = sx_loader_find(real, "job_submit");
    modify = sx_loader_find(real, "job_modify");
    return 0;
}

int fini(void)
{
    sx_loader_close(real);
    real = NULL;
    submit = NULL;
    modify = NULL;
    return 0;
}

int job_submit(void *job, uint32_t uid, char **message)
{
    return submit ? submit(job, uid, message) : 0;
}

int job_modify(void *change, void *job, uint32_t uid, char **message)
{
    return modify ? modify(change, job, uid, message) : 0;
}
