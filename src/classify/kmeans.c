#include "classify/kmeans.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>

#include "common/array.h"

enum {
    MAX_ITERATIONS = 100
};

struct kmeans_clusters {
    struct sx_kmeans_point centre[SX_JOB_CLASS_IO + 1]; /* by class */
    struct sx_kmeans_point scale;                       /* the points' standard deviations */
};

static enum sx_job_class nearer(const struct kmeans_clusters *clusters,
                                struct sx_kmeans_point point)
{
    double distance[SX_JOB_CLASS_IO + 1];

    for (int c = SX_JOB_CLASS_CPU; c <= SX_JOB_CLASS_IO; c++) {
        double dx = (point.idle - clusters->centre[c].idle) / clusters->scale.idle;
        double dy = (point.iowait - clusters->centre[c].iowait) / clusters->scale.iowait;

        distance[c] = dx * dx + dy * dy;
    }
    return distance[SX_JOB_CLASS_IO] < distance[SX_JOB_CLASS_CPU] ? SX_JOB_CLASS_IO
                                                                  : SX_JOB_CLASS_CPU;
}

static struct kmeans_clusters initial_clusters(const struct sx_kmeans_point *points, int count)
{
    struct kmeans_clusters clusters = {
        .centre = {[SX_JOB_CLASS_CPU] = points[0], [SX_JOB_CLASS_IO] = points[0]}};
    struct sx_kmeans_point mean = {0}, squares = {0};

    for (const struct sx_kmeans_point *point = points; point < points + count; point++) {
        if (point->iowait < clusters.centre[SX_JOB_CLASS_CPU].iowait)
            clusters.centre[SX_JOB_CLASS_CPU] = *point;
        if (point->iowait > clusters.centre[SX_JOB_CLASS_IO].iowait)
            clusters.centre[SX_JOB_CLASS_IO] = *point;
        mean = (struct sx_kmeans_point){mean.idle + point->idle / count,
                                        mean.iowait + point->iowait / count};
        squares.idle += point->idle * point->idle / count;
        squares.iowait += point->iowait * point->iowait / count;
    }
    clusters.scale = (struct sx_kmeans_point){sqrt(squares.idle - mean.idle * mean.idle),
                                              sqrt(squares.iowait - mean.iowait * mean.iowait)};
    return clusters;
}

/* Lloyd's algorithm, from the points of least and most I/O wait. */
static struct kmeans_clusters lloyd(const struct sx_kmeans_point *points, int count)
{
    struct kmeans_clusters clusters = initial_clusters(points, count);
    bool moved = true;

    for (int iteration = 0; moved && iteration < MAX_ITERATIONS; iteration++) {
        struct sx_kmeans_point sum[SX_JOB_CLASS_IO + 1] = {{0}};
        int members[SX_JOB_CLASS_IO + 1] = {0};

        for (int i = 0; i < count; i++) {
            enum sx_job_class c = nearer(&clusters, points[i]);

            sum[c] = (struct sx_kmeans_point){sum[c].idle + points[i].idle,
                                              sum[c].iowait + points[i].iowait};
            members[c]++;
        }
        moved = false;
        for (int c = SX_JOB_CLASS_CPU; c <= SX_JOB_CLASS_IO && members[c] > 0; c++) {
            struct sx_kmeans_point centre = {sum[c].idle / members[c], sum[c].iowait / members[c]};

            moved |= centre.idle != clusters.centre[c].idle ||
                     centre.iowait != clusters.centre[c].iowait;
            clusters.centre[c] = centre;
        }
    }
    return clusters;
}

static struct kmeans_clusters reference;

static void cluster_reference(void)
{
    static const struct sx_kmeans_point published[] = {
        {4.699, 0.018}, {4.312, 0.020}, {1.662, 0.001}, {1.662, 0.001},
        {1.834, 0.003}, {1.519, 0.002}, {1.598, 0.002}, {1.941, 0.001},
    };

    reference = lloyd(published, SX_COUNT(published));
}

static const struct kmeans_clusters *reference_clusters(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, cluster_reference);
    return &reference;
}

enum sx_job_class sx_kmeans_class(struct sx_kmeans_point point)
{
    const struct kmeans_clusters *clusters = reference_clusters();
    const struct sx_kmeans_point *io = &clusters->centre[SX_JOB_CLASS_IO];

    if (isnan(point.idle))
        return SX_JOB_CLASS_UNKNOWN;
    point.idle = fmin(point.idle, io->idle);
    /* Where I/O is unknown, only a job that is too busy to be I/O-bound has a class. */
    if (isnan(point.iowait))
        return nearer(clusters, (struct sx_kmeans_point){point.idle, io->iowait}) ==
                       SX_JOB_CLASS_CPU
                   ? SX_JOB_CLASS_CPU
                   : SX_JOB_CLASS_UNKNOWN;
    return nearer(clusters, (struct sx_kmeans_point){point.idle, fmin(point.iowait, io->iowait)});
}

struct sx_kmeans_point sx_kmeans_ratios(double idle, double io_wait)
{
    const struct sx_kmeans_point *io = &reference_clusters()->centre[SX_JOB_CLASS_IO];
    double busy = fmax(1 - idle, 0.01);

    /* With almost no work, any I/O is a large ratio. So it must also make up as much of the idle
     * time as it does at the I/O centre. */
    if (io_wait < idle * io->iowait / io->idle)
        io_wait = 0;
    return (struct sx_kmeans_point){idle / busy, io_wait / busy};
}
