#include "predict/knn_features.h"

#include <math.h>

#define WIDE_SCALE 3.0F /* of a logarithm that spans many e-folds, so that all are of order 1 */
#define MAX_DISTANCE 8.0F
#define LOG_SHORT 4.1F /* a minute: a crash, a test, or a rerun with nothing to do */
#define LOG_TOLERANCE 0.05F

static float differs(float a, float b)
{
    return a == b || (isnan(a) && isnan(b)) ? 0 : 1;
}

/* By how much a is above b; 0 if it is not, or either is unknown. */
static float excess(float a, float b)
{
    return a - b > MAX_DISTANCE ? MAX_DISTANCE : a > b ? a - b : 0;
}

static float distance(float a, float b)
{
    return excess(a, b) + excess(b, a);
}

static float age(double seconds)
{
    return seconds > 0 ? logf(1 + (float)seconds / 60) / WIDE_SCALE : 0;
}

static struct sx_knn_neighbour compare(const struct sx_knn_job *job, const struct sx_knn_job *other,
                                       float log_value)
{
    return (struct sx_knn_neighbour){
        .log_value = log_value,
        .log_limit = other->log_limit,
        .features = {
            [SX_KNN_BIAS] = 1,
            [SX_KNN_OTHER_WORK] = job->exact_hash != other->exact_hash ? 1 : 0,
            [SX_KNN_OTHER_KIND] = job->kind != other->kind ? 1 : 0,
            [SX_KNN_OTHER_NAME] = job->name_hash != other->name_hash ? 1 : 0,
            [SX_KNN_INPUT_DISTANCE] = distance(job->log_input, other->log_input),
            [SX_KNN_OTHER_REQUEST] = job->request_hash != other->request_hash ? 1 : 0,
            [SX_KNN_OTHER_LIMIT] = differs(job->log_limit, other->log_limit),
            [SX_KNN_LIMIT_DISTANCE] = distance(job->log_limit, other->log_limit),
            [SX_KNN_LIMIT_BELOW] = excess(job->log_limit, other->log_limit),
            [SX_KNN_OTHER_CPUS] = differs(job->log_cpus, other->log_cpus),
            [SX_KNN_CPU_DISTANCE] = distance(job->log_cpus, other->log_cpus),
            [SX_KNN_OTHER_NODES] = differs(job->log_nodes, other->log_nodes),
            [SX_KNN_OTHER_GPUS] = differs(job->log_gpus, other->log_gpus),
            [SX_KNN_OTHER_PARTITION] = job->partition != other->partition ? 1 : 0,
            [SX_KNN_OTHER_SECOND_LIMIT] = differs(job->log_other_limit, other->log_other_limit),
            [SX_KNN_SUBMIT_AGE] = age(fabs(job->submit - other->submit)),
            [SX_KNN_GAP_DISTANCE] = distance(job->log_gap, other->log_gap) / WIDE_SCALE,
            [SX_KNN_PLACE_DISTANCE] = distance(job->log_place, other->log_place),
            [SX_KNN_SAME_PLACE] = job->log_place > 0 && job->log_place == other->log_place ? 1 : 0,
            [SX_KNN_SHORT] = log_value < LOG_SHORT ? 1 : 0,
            [SX_KNN_SHARE_OF_LIMIT] = -excess(job->log_limit, log_value) / WIDE_SCALE,
            [SX_KNN_OVER_LIMIT] = log_value > job->log_limit + LOG_TOLERANCE ? 1 : 0,
        }};
}

struct sx_knn_neighbour sx_knn_neighbour_past(const struct sx_knn_job *job,
                                              struct sx_knn_past_neighbour past, double now)
{
    struct sx_knn_neighbour neighbour = compare(job, &past.run->job, past.run->log_value);

    neighbour.features[SX_KNN_RANK] = logf((float)(1 + past.rank));
    neighbour.features[SX_KNN_LIKE_RANK] = logf((float)(1 + past.like_rank));
    neighbour.features[SX_KNN_END_AGE] = age(now - past.run->end);
    neighbour.features[SX_KNN_FAILED] = past.run->failed;
    neighbour.features[SX_KNN_HIT_LIMIT] = past.run->hit_limit;
    return neighbour;
}

struct sx_knn_neighbour sx_knn_neighbour_running(const struct sx_knn_job *job,
                                                 const struct sx_knn_job *running, double elapsed_s,
                                                 double multiplicity)
{
    struct sx_knn_neighbour neighbour = compare(job, running, logf((float)fmax(elapsed_s, 1)));

    neighbour.running = true;
    neighbour.features[SX_KNN_MULTIPLICITY] = logf((float)multiplicity);
    return neighbour;
}
