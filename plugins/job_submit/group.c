#include "plugins/job_submit/group.h"

#include <pthread.h>

#include "common/clock.h"
#include "common/hash.h"
#include "job/grouping.h"
#include "job/step.h"
#include "plugins/common/job_tag.h"
#include "plugins/job_submit/prefer.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct sx_grouper grouper;

double sx_group_submission(job_desc_msg_t *job, struct sx_job_key *key)
{
    struct sx_workflow_step step =
        sx_workflow_step_of(job->name, job->comment, job->script, job->work_dir);
    uint64_t partition = sx_hash_text(SX_HASH_START, job->partition);
    struct sx_grouper_job facts = {
        .uid = job->user_id,
        .queue = sx_hash_text(sx_hash_text(partition, job->qos), job->account),
        .run = step.run,
        .run_has_id = step.run_has_id,
        .independent = !job->array_inx && !job->dependency,
    };

    if (xstrstr(job->submit_line, " --test-only"))
        return 0;
    pthread_mutex_lock(&mutex);

    double next_job_s = sx_grouper_add(&grouper, &facts, sx_clock_steady(), key);

    pthread_mutex_unlock(&mutex);
    if (sx_job_key_is_of_workflow(key))
        sx_prefer_attach(job, xstrdup_printf(SX_STEP_TAG "=%s", step.name));
    return next_job_s;
}
