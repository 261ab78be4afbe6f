#include "plugins/job_submit/group.h"

#include <pthread.h>

#include "common/clock.h"
#include "common/hash.h"
#include "job/grouping.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct sx_grouper grouper;

double sx_group_submission(const job_desc_msg_t *job, struct sx_job_key *key)
{
    uint64_t partition = sx_hash_text(SX_HASH_START, job->partition);
    struct sx_grouper_job facts = {
        .uid = job->user_id,
        .queue = sx_hash_text(sx_hash_text(partition, job->qos), job->account),
        .independent = !job->array_inx && !job->dependency,
    };

    if (xstrstr(job->submit_line, " --test-only"))
        return 0;
    pthread_mutex_lock(&mutex);

    double next_job_s = sx_grouper_add(&grouper, &facts, sx_clock_steady(), key);

    pthread_mutex_unlock(&mutex);
    return next_job_s;
}
